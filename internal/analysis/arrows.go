package analysis

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// ArrowInformation returns, by child and then in the order of its parents, the mutual information of each
// arrow's ends given the child's other parents. It is nil for a child whose distribution waits on a decision.
func ArrowInformation(ctx context.Context, engine *infer.Engine, p *learn.Posterior) ([][]float64, error) {
	network := p.Network
	s, err := newSituation(network, model.Evidence{})
	if err != nil {
		return nil, err
	}
	children := slices.DeleteFunc(slices.Clone(network.Order), func(node int) bool {
		return s.waitsOn[node] >= 0 || len(network.Nodes[node].Parents) == 0
	})
	information := make([][]float64, len(network.Nodes))
	err = inParts(children, func(part []int) error {
		question := infer.Question{Targets: part, Families: true, Possible: true, HeldTables: 1}
		query, err := engine.Prepare(ctx, network, p, question)
		if err != nil {
			return err
		}
		defer query.Close()
		families := query.NewTables()
		if err := query.Families(p, families); err != nil {
			return err
		}
		for _, child := range part {
			information[child] = make([]float64, len(network.Nodes[child].Parents))
			if network.Arity(child) == 1 {
				continue
			}
			if err := fillArrows(ctx, information[child], p, child, families.Table(child)); err != nil {
				return err
			}
		}
		return nil
	})
	return information, err
}

// fillArrows uses I(parent; child | others) = H(child | others) − H(child | all parents).
func fillArrows(ctx context.Context, information []float64, p *learn.Posterior, child int, family []float64) error {
	width := p.Network.Arity(child)
	givenAll, stride := 0.0, width
	for row := range slices.Chunk(family, width) {
		givenAll += weightedEntropy(row)
	}
	merged := make([]float64, width)
	for i, parent := range slices.Backward(p.Network.Nodes[child].Parents) {
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		givenOthers, span := 0.0, stride*p.Network.Arity(parent)
		for block := range slices.Chunk(family, span) {
			for first := 0; first < stride; first += width {
				clear(merged)
				for at := first; at < span; at += stride {
					for state, probability := range block[at:][:width] {
						merged[state] += probability
					}
				}
				givenOthers += weightedEntropy(merged)
			}
		}
		information[i], stride = max(difference(givenOthers, givenAll, givenAll), 0), span
	}
	return nil
}

// weightedEntropy returns the sum of the weights times the entropy of their shares.
func weightedEntropy(weights []float64) (entropy float64) {
	total := model.Sum(weights)
	for _, weight := range weights {
		if weight > 0 {
			entropy -= weight * math.Log(weight/total)
		}
	}
	return entropy
}
