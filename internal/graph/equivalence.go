package graph

import (
	"cmp"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// EquivalenceClass splits a network's arrows into those that every graph with
// the same independences shares, and those that one of them has reversed
// (Chickering, 1995). Both lists are sorted by parent, then child.
func EquivalenceClass(n *model.Network) (compelled, reversible []Edge) {
	position := make([]int, len(n.Nodes))
	for at, node := range n.Order {
		position[node] = at
	}
	forced := make([][]int, len(n.Nodes))
	for _, child := range n.Order {
		forced[child] = compelledParents(n, child, position, forced)
		for _, parent := range n.Nodes[child].Parents {
			if slices.Contains(forced[child], parent) {
				compelled = append(compelled, Edge{parent, child})
			} else {
				reversible = append(reversible, Edge{parent, child})
			}
		}
	}
	byParent := func(a, b Edge) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) }
	slices.SortFunc(compelled, byParent)
	slices.SortFunc(reversible, byParent)
	return compelled, reversible
}

// compelledParents needs forced to hold its answers for all earlier nodes.
func compelledParents(n *model.Network, child int, position []int, forced [][]int) []int {
	parents := n.Nodes[child].Parents
	if len(parents) == 0 {
		return nil
	}
	last := slices.MaxFunc(parents, func(a, b int) int { return cmp.Compare(position[a], position[b]) })
	chained := slices.ContainsFunc(forced[last], func(node int) bool { return !slices.Contains(parents, node) })
	collides := slices.ContainsFunc(parents, func(node int) bool {
		return node != last && !slices.Contains(n.Nodes[last].Parents, node)
	})
	if chained || collides {
		return parents
	}
	return forced[last]
}
