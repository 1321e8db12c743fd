package prune

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// CutTails makes irrelevant, and appends to Tails, the barren nodes whose marginals follow from that of
// one parent: those with no other parent that is unobserved, and only such nodes below them.
func (p *Pruner) CutTails() {
	const needed = entered // by a table below; no group has been gathered yet
	g, roles := p.Graph, p.Roles
	for _, node := range slices.Backward(g.Order) {
		role := roles[node]
		roles[node] &^= needed
		if role&(Relevant|Forced) != Relevant {
			continue
		}
		parents := g.Families[node][1:]
		if role&(Asked|Observed|Soft|needed) == Asked && p.haveOneMarginal(parents) {
			roles[node] &^= Relevant
			p.Tails = append(p.Tails, int32(node))
			continue
		}
		for _, axis := range parents {
			roles[axis.Node] |= needed
		}
	}
}

// haveOneMarginal reports whether all of some nodes are observed, but for one that is asked.
func (p *Pruner) haveOneMarginal(axes []Axis) bool {
	variables := 0
	for _, axis := range axes {
		switch p.Roles[axis.Node] & (Observed | Asked) {
		case 0:
			return false
		case Asked:
			variables++
		}
	}
	return variables <= 1
}

// FollowTails adds the marginals of the Tails to zeros, given those of all other asked nodes. Each
// is the mean of its table's rows under its parent's marginal, which costs a tenth of a bucket.
func (p *Pruner) FollowTails(ctx context.Context, tables Tables, marginalOf func(node int32) []float64) error {
	var pacer budget.Pacer
	certain := []float64{1}
	for _, node := range slices.Backward(p.Tails) {
		table, marginal := tables.Table(int(node)), marginalOf(node)
		weights, stride := certain, 0
		for _, parent := range p.Graph.Families[node][1:] {
			if p.Is(int(parent.Node), Observed) {
				table = table[int32(p.States[parent.Node])*parent.Stride:]
			} else {
				weights, stride = marginalOf(parent.Node), int(parent.Stride)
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
		if err := pacer.Visit(ctx, len(weights)*len(marginal)); err != nil {
			return err
		}
	}
	return nil
}
