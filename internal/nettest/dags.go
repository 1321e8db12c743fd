package nettest

import (
	"fmt"
	"slices"
)

// IsAcyclic reports whether a graph, given as each node's parents, has no cycle.
func IsAcyclic(parents [][]int) bool {
	placed := make([]bool, len(parents))
	for range parents {
		for node := range parents {
			placed[node] = !slices.ContainsFunc(parents[node], func(parent int) bool { return !placed[parent] })
		}
	}
	return !slices.Contains(placed, false)
}

// AllDAGs returns every acyclic graph on so many nodes, as each node's parents.
func AllDAGs[G ~[][]int](nodes int) (all []G) {
	graph := make(G, nodes)
	var choose func(child int)
	choose = func(child int) {
		if child == nodes {
			all = append(all, slices.Clone(graph))
			return
		}
		for set := range 1 << nodes {
			graph[child] = nil
			for parent := range nodes {
				if set>>parent&1 == 1 {
					graph[child] = append(graph[child], parent)
				}
			}
			if IsAcyclic(graph) {
				choose(child + 1)
			}
		}
		graph[child] = nil
	}
	choose(0)
	return all
}

// Pattern spells a graph's skeleton and unshielded colliders, which equivalent
// graphs share (Verma and Pearl, 1990).
func Pattern(parents [][]int) string {
	var marks [][]int
	for child := range parents {
		for _, parent := range parents[child] {
			marks = append(marks, []int{min(parent, child), max(parent, child)})
			for _, other := range parents[child] {
				if other > parent && !slices.Contains(parents[other], parent) && !slices.Contains(parents[parent], other) {
					marks = append(marks, []int{parent, child, other})
				}
			}
		}
	}
	slices.SortFunc(marks, slices.Compare)
	return fmt.Sprint(marks)
}
