package edit

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// outgrowsTuning reports whether the node has a tuning that no longer serves, as when the model becomes dynamic.
func (g givenMove) outgrowsTuning() bool {
	prior := g.definition.Prior
	return prior != nil && prior.Tuning != nil && !g.to.MayBeTuned(g.node)
}

// moveTuning returns nil, which leaves the plain learned prior, unless the node has the parents that it had.
func (g givenMove) moveTuning(tuning *model.Tuning) *model.Tuning {
	former, parents := g.from.Nodes[g.sources[g.node]].Parents, g.to.Nodes[g.node].Parents
	if len(parents) != len(former) || len(g.gainedParents(g.node)) > 0 || !g.to.MayBeTuned(g.node) {
		return nil
	}
	moved := *tuning
	moved.Levels = slices.Clone(tuning.Levels)
	for i, level := range tuning.Levels {
		moved.Levels[i].Parent = slices.IndexFunc(parents, func(p int) bool { return g.sources[p] == former[level.Parent] })
	}
	if tuning.Offsets != nil {
		moved.Offsets, moved.Ratios = g.moveMeans(tuning.Offsets), g.moveMeans(tuning.Ratios)
	}
	return &moved
}

// moveMeans gives each cell the mean of those that have become it, and a new one 0.
func (g givenMove) moveMeans(table model.Table) model.Table {
	source := g.sources[g.node]
	axes := family(g.to, g.node)
	means, terms := make([]float64, g.to.TableSize(g.node)), make([]float64, g.to.TableSize(g.node))
	states := make([]model.State, len(g.from.Nodes))
	for formerCell, number := range slices.Concat(table...) {
		g.from.FamilyStates(states, source, formerCell)
		cell := 0
		for _, node := range axes {
			cell = cell*g.to.Arity(node) + int(g.states[node][states[g.sources[node]]])
		}
		terms[cell]++
		means[cell] += (number - means[cell]) / terms[cell]
	}
	return model.TableOf(means, g.to.Arity(g.node))
}
