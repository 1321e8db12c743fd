package edit

import (
	"math"

	"github.com/bayesd/bayesd/internal/model"
)

// checkBins refuses cuts under which numbers that have been counted might belong to another state.
func checkBins(current *model.Model, m *mapping) error {
	for node, source := range m.sources[:len(m.to.Step().Nodes)] {
		if source == added {
			continue
		}
		before, after := &m.from.Nodes[source], &m.to.Nodes[node]
		if len(before.Cuts) == 0 || len(after.Cuts) == 0 {
			continue
		}
		var used []bool
		for former, state := range m.states[node] {
			low, high := binEnds(before.Cuts, former)
			newLow, newHigh := binEnds(after.Cuts, int(state))
			if newLow <= low && high <= newHigh {
				continue
			}
			if used == nil {
				used = usedStates(current, source)
			}
			if used[former] {
				return model.NodeErrorf(model.Conflict, after.Name,
					"the state %s has counted numbers from %v to %v, and would now hold those from %v to %v; no numbers "+
						"are kept, so a bin with rows can only widen, unless the rows are forgotten and sent again",
					model.Quote(before.States[former]), low, high, newLow, newHigh)
			}
		}
	}
	return nil
}

func binEnds(cuts []float64, state int) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if state > 0 {
		low = cuts[state-1]
	}
	if state < len(cuts) {
		high = cuts[state]
	}
	return low, high
}

// usedStates marks the states of a node that any count or incomplete row has.
func usedStates(m *model.Model, node int) []bool {
	network := m.Network
	used := make([]bool, network.Arity(node))
	counts := m.Counts.Delta()
	row := make([]model.State, len(network.Nodes))
	mark := func(owner, member int) {
		for cell := range tableIn(network, counts, owner).All() {
			network.FamilyStates(row, owner, cell-network.Offset(owner))
			used[row[member]] = true
		}
	}
	members := []int{node}
	if dynamics := network.Dynamics; dynamics != nil {
		members = append(members, dynamics.Initial[node], max(dynamics.Before[node], node))
	}
	for _, member := range members {
		mark(member, member)
		for _, child := range network.Children[member] {
			mark(child, member)
		}
	}
	for state := range statesOf(network, m.Incomplete, node) {
		used[state] = true
	}
	return used
}
