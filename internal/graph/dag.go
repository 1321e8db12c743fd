// Package graph answers questions about arrows alone: orders, d-separation,
// equivalence classes and identifiability.
package graph

import (
	"math/rand/v2"
	"slices"
)

// Edge is an arrow between two nodes.
type Edge struct{ From, To int }

// DAG lists each node's parents, rising. The lists are shared and never changed in place.
type DAG [][]int

// Toggled returns a copy of a rising list with node added, or removed if it is there.
func Toggled(nodes []int, node int) []int {
	at, found := slices.BinarySearch(nodes, node)
	if found {
		return slices.Concat(nodes[:at], nodes[at+1:])
	}
	return slices.Concat(nodes[:at], []int{node}, nodes[at:])
}

// Has reports whether the graph has an arrow.
func (g DAG) Has(e Edge) bool { return slices.Contains(g[e.To], e.From) }

// Edges returns the arrows, by child and then by parent.
func (g DAG) Edges() (edges []Edge) {
	for child, parents := range g {
		for _, parent := range parents {
			edges = append(edges, Edge{parent, child})
		}
	}
	return edges
}

// Children returns each node's children, rising.
func (g DAG) Children() Children {
	children := make(Children, len(g))
	for child, parents := range g {
		for _, parent := range parents {
			children[parent] = append(children[parent], child)
		}
	}
	return children
}

// RandomOrder returns the nodes with parents before children. It falls short of all nodes if there is a cycle.
func (g DAG) RandomOrder(rng *rand.Rand) []int {
	children, waiting := g.Children(), make([]int, len(g))
	order := make([]int, 0, len(g))
	for node, parents := range g {
		waiting[node] = len(parents)
		if len(parents) == 0 {
			order = append(order, node)
		}
	}
	for placed := 0; placed < len(order); placed++ {
		pick := placed + rng.IntN(len(order)-placed)
		order[placed], order[pick] = order[pick], order[placed]
		for _, child := range children[order[placed]] {
			waiting[child]--
			if waiting[child] == 0 {
				order = append(order, child)
			}
		}
	}
	return order
}

// FindAncestors fills a set per node with the node and its ancestors.
func (g DAG) FindAncestors(ancestors []Set) {
	for _, set := range ancestors {
		clear(set)
	}
	var visit func(node int)
	visit = func(node int) {
		set := ancestors[node]
		if set.Has(node) {
			return
		}
		set.Add(node)
		for _, parent := range g[node] {
			visit(parent)
			set.AddAll(ancestors[parent])
		}
	}
	for node := range g {
		visit(node)
	}
}

// Children lists each node's children, for a graph that changes.
type Children [][]int

// Move follows a change of one node's parents.
func (c Children) Move(child int, from, to []int) {
	for _, parent := range from {
		at := slices.Index(c[parent], child)
		c[parent] = slices.Delete(c[parent], at, at+1)
	}
	for _, parent := range to {
		c[parent] = append(c[parent], child)
	}
}

// FindDescendants fills a set with a node and its descendants, without
// the arrows into cut, which may be −1. It lists them too, reusing list.
func (c Children) FindDescendants(set Set, list []int, node, cut int) []int {
	clear(set)
	set.Add(node)
	list = append(list[:0], node)
	for i := 0; i < len(list); i++ {
		for _, child := range c[list[i]] {
			if child != cut && !set.Has(child) {
				set.Add(child)
				list = append(list, child)
			}
		}
	}
	return list
}
