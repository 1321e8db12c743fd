package structure

import (
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/structure/score"
)

// scoredGraph is a graph with the score of each family.
type scoredGraph struct {
	parents graph.DAG
	scores  []float64
}

func graphOf(families []*score.Family) scoredGraph {
	var g scoredGraph
	for _, f := range families {
		g.parents, g.scores = append(g.parents, f.Parents), append(g.scores, f.Score)
	}
	return g
}

// adopt takes over each region in which other differs and is better by more than
// a margin. If one of them would close a cycle, it tries the whole of other.
func (g *scoredGraph) adopt(other scoredGraph, margin float64, rng *rand.Rand) {
	try := func(region []int) (blocked bool) {
		gain := 0.0
		for _, node := range region {
			gain += other.scores[node] - g.scores[node]
		}
		if gain <= margin {
			return false
		}
		mixed := scoredGraph{slices.Clone(g.parents), slices.Clone(g.scores)}
		for _, node := range region {
			mixed.parents[node], mixed.scores[node] = other.parents[node], other.scores[node]
		}
		if len(mixed.parents.RandomOrder(rng)) < len(mixed.parents) {
			return true
		}
		*g = mixed
		return false
	}
	regions, blocked := differences(g.parents, other.parents), false
	for _, region := range regions {
		blocked = try(region) || blocked
	}
	if blocked {
		try(slices.Concat(regions...))
	}
}

// differences returns the nodes whose parents differ in two graphs, in groups that are joined by differing arrows.
func differences(g, other graph.DAG) (regions [][]int) {
	links := make([][]int, len(g))
	open := make([]bool, len(g))
	for node := range g {
		open[node] = !slices.Equal(g[node], other[node])
	}
	for node := range g {
		if !open[node] {
			continue
		}
		for _, parent := range slices.Concat(g[node], other[node]) {
			if open[parent] && slices.Contains(g[node], parent) != slices.Contains(other[node], parent) {
				links[node], links[parent] = append(links[node], parent), append(links[parent], node)
			}
		}
	}
	for start := range g {
		var region []int
		for reached := []int{start}; len(reached) > 0; reached = reached[1:] {
			if node := reached[0]; open[node] {
				open[node] = false
				region = append(region, node)
				reached = append(reached, links[node]...)
			}
		}
		if region != nil {
			regions = append(regions, region)
		}
	}
	return regions
}
