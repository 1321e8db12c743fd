// Package exact finds the best graph of all, and the probability of each arrow,
// by dynamic programming over sets of nodes.
package exact

import (
	"context"
	"math/bits"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// Work bounds the work of Search without edge probabilities, in about processor cycles.
func Work(p *score.Problem) int { return (8*p.Rows + 4*p.Nodes*p.Nodes) << p.Nodes }

// Search returns the best graph (Silander and Myllymäki, 2006) and, if they are
// asked for, the probabilities of the arrows, by parent and then by child.
func Search(
	ctx context.Context, p *score.Problem, withProbabilities bool, report work.Progress,
) (dag graph.DAG, probabilities [][]float64, err error) {
	counting, bytesPerSet := 0.9, 8
	if withProbabilities {
		counting, bytesPerSet = 0.5, 8*p.Nodes+120
	}
	if err := p.Memory.Grow(ctx, bytesPerSet<<p.Nodes); err != nil {
		return nil, nil, err
	}
	scores, err := p.AllFamilies(ctx, report.Part(0, counting))
	if err != nil {
		return nil, nil, err
	}
	best := slices.Clone(scores)
	err = parallel.Each(ctx, p.Nodes, func(ctx context.Context, _, node int) error {
		if withProbabilities {
			best[node].Values = slices.Clone(best[node].Values)
		}
		return best[node].Accumulate(ctx, func(a, b float64) float64 { return max(a, b) })
	})
	if err != nil {
		return nil, nil, err
	}
	sums, err := bestOrders(ctx, best)
	if err != nil {
		return nil, nil, err
	}
	dag = bestGraph(best, sums, p.Tolerance)
	if withProbabilities {
		probabilities, err = edgeProbabilities(ctx, scores, report.Part(counting, 1))
	}
	return dag, probabilities, err
}

// bestOrders returns, for each set of nodes, the greatest sum over its orders of each node's entry for the nodes
// before it.
func bestOrders(ctx context.Context, tables []score.SetTable) ([]float64, error) {
	var pacer budget.Pacer
	sums := make([]float64, 1<<len(tables))
	for set := 1; set < len(sums); set++ {
		if err := pacer.Spend(ctx, 200); err != nil {
			return nil, err
		}
		sums[set] = score.Impossible
		for rest := set; rest != 0; rest &= rest - 1 {
			last := bits.TrailingZeros(uint(rest))
			sums[set] = max(sums[set], sums[set^1<<last]+*tables[last].At(set ^ 1<<last))
		}
	}
	return sums, nil
}

// bestGraph takes each node's best score with parents within each set. Among
// equally good graphs it prefers fewer arrows, and arrows from earlier columns.
func bestGraph(best []score.SetTable, sums []float64, tolerance float64) graph.DAG {
	dag := make(graph.DAG, len(best))
	for set := len(sums) - 1; set != 0; {
		for _, last := range slices.Backward(score.NodesOfMask(set)) {
			before := set ^ 1<<last
			if own := *best[last].At(before); sums[before]+own >= sums[set]-tolerance {
				parents := before
				for _, node := range score.NodesOfMask(before) {
					if *best[last].At(parents ^ 1<<node) >= own-tolerance {
						parents ^= 1 << node
					}
				}
				dag[last], set = score.NodesOfMask(parents), before
				break
			}
		}
	}
	return dag
}
