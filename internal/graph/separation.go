package graph

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// MarkovBlanket returns a node's parents, its children and their other parents, rising.
func MarkovBlanket(n *model.Network, node int) []int {
	blanket := slices.Concat(n.Nodes[node].Parents, n.Children[node])
	for _, child := range n.Children[node] {
		blanket = append(blanket, n.Nodes[child].Parents...)
	}
	slices.Sort(blanket)
	return slices.DeleteFunc(slices.Compact(blanket), func(member int) bool { return member == node })
}

// Separated reports whether given d-separates the nodes a from the nodes b, by
// Bayes-ball (Shachter, 1998). A given node is separated from every node, and no
// other node is separated from itself.
func Separated(n *model.Network, a, b, given []int) bool {
	size := len(n.Nodes)
	observed, reached, wentUp, wentDown := NewSet(size), NewSet(size), NewSet(size), NewSet(size)
	for _, node := range given {
		observed.Add(node)
	}
	var visit func(node int, fromChild bool)
	visit = func(node int, fromChild bool) {
		reached.Add(node)
		if fromChild != observed.Has(node) && !wentUp.Has(node) {
			wentUp.Add(node)
			for _, parent := range n.Nodes[node].Parents {
				visit(parent, true)
			}
		}
		if !observed.Has(node) && !wentDown.Has(node) {
			wentDown.Add(node)
			for _, child := range n.Children[node] {
				visit(child, false)
			}
		}
	}
	for _, node := range a {
		visit(node, true)
	}
	return !slices.ContainsFunc(b, func(node int) bool { return reached.Has(node) && !observed.Has(node) })
}
