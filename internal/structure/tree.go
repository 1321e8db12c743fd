package structure

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// tree gives each node one parent besides the class, if there is one, so that
// the likelihood is greatest (Chow and Liu, 1968; Friedman, Geiger and
// Goldszmidt, 1997). The gain of a parent is its mutual information with the child.
func tree(ctx context.Context, p *score.Problem, class int, report work.Progress) (graph.DAG, error) {
	families, err := score.NewCache(p.Likelihood()).FamiliesOf(ctx, p.Required, report)
	if err != nil {
		return nil, err
	}
	root := p.Nodes
	weights := make([][]float64, p.Nodes)
	for child, f := range families {
		weights[child] = slices.Repeat([]float64{score.Impossible}, p.Nodes+1)
		required := slices.IndexFunc(f.Parents, func(parent int) bool { return parent != class })
		switch {
		case child == class:
			weights[child][root] = 0
		case required >= 0:
			weights[child][f.Parents[required]] = 0
		default:
			copy(weights[child], f.Gains)
			// Having no parent is a little worse than a useless one, and least so for the first column.
			weights[child][root] = -p.Tolerance * float64(child+1)
		}
	}
	parents, err := arborescence(ctx, weights)
	dag := slices.Clone(p.Required)
	for child, parent := range parents {
		if parent != root && !p.IsRequired(parent, child) {
			dag[child] = graph.Toggled(dag[child], parent)
		}
	}
	return dag, err
}

// cluster is a node, or a cycle of clusters, in the search for an arborescence.
type cluster struct {
	weights []float64 // by node outside: of its best arrow into the cluster
	targets []int32   // where that arrow ends
	source  int       // of the best of them all
	target  int
	within  *cluster // the cycle that took it in
	settled bool
}

// arborescence returns each node's parent in the heaviest tree that leads from a
// root to all nodes, in quadratic time (Edmonds, 1967; Tarjan, 1977). Weights are
// by child and parent, the root being one past the nodes, and are overwritten.
// Directed weights let one direction of an arrow be forbidden or required.
func arborescence(ctx context.Context, weights [][]float64) ([]int, error) {
	n := len(weights)
	clusters := make([]*cluster, n)
	for node := range clusters {
		clusters[node] = &cluster{weights: weights[node], targets: slices.Repeat([]int32{int32(node)}, n+1)}
	}
	outermost := append(slices.Clone(clusters), &cluster{settled: true}) // by node
	for start := range n {
		var path []*cluster
		for at := outermost[start]; !at.settled; at = outermost[at.source] {
			if err := budget.Yield(ctx); err != nil {
				return nil, err
			}
			if first := slices.Index(path, at); first >= 0 {
				at = contract(path[first:], outermost)
				path, clusters = path[:first], append(clusters, at)
			}
			at.source = slices.Index(at.weights, slices.Max(at.weights))
			at.target, path = int(at.targets[at.source]), append(path, at)
		}
		for _, c := range path {
			c.settled = true
		}
	}
	parents, overruled := make([]int, n), map[*cluster]bool{}
	for _, c := range slices.Backward(clusters) {
		if !overruled[c] {
			parents[c.target] = c.source
			for inner := clusters[c.target]; inner != c; inner = inner.within {
				overruled[inner] = true
			}
		}
	}
	return parents, nil
}

// contract joins a cycle into one cluster. An arrow into it weighs what it gains over the arrow that it replaces.
func contract(cycle, outermost []*cluster) *cluster {
	joined := &cluster{
		weights: slices.Repeat([]float64{score.Impossible}, len(outermost)),
		targets: make([]int32, len(outermost)),
	}
	for _, c := range cycle {
		for source, weight := range c.weights {
			if gain := weight - c.weights[c.source]; gain > joined.weights[source] {
				joined.weights[source], joined.targets[source] = gain, c.targets[source]
			}
		}
		c.within, c.weights, c.targets = joined, nil, nil
	}
	for node, c := range outermost {
		if c.within == joined {
			outermost[node], joined.weights[node] = joined, score.Impossible
		}
	}
	return joined
}
