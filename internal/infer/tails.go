package infer

import (
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// followTails writes the marginals of the pruner's Tails, after readMarginals has written the others.
// Each is the mean of its table's rows under its parent's marginal, which costs a tenth of a bucket.
func (w *workspace) followTails(tables Tables, marginals [][]float64) error {
	var pacer budget.Pacer
	certain := []float64{1}
	for _, node := range slices.Backward(w.pruner.Tails) {
		table, marginal := tables.Table(int(node)), marginals[w.position[node]]
		weights, stride := certain, 0
		for _, parent := range w.graph.Families[node][1:] {
			if w.pruner.Is(int(parent.Node), prune.Observed) {
				table = table[int32(w.pruner.States[parent.Node])*parent.Stride:]
			} else {
				weights, stride = marginals[w.position[parent.Node]], int(parent.Stride)
			}
		}
		for state, weight := range weights {
			if weight == 0 {
				continue
			}
			for i, entry := range table[state*stride:][:len(marginal)] {
				marginal[i] += weight * entry
			}
		}
		model.Normalise(marginal, marginal)
		if err := pacer.Visit(w.ctx, len(weights)*len(marginal)); err != nil {
			return err
		}
	}
	return nil
}
