package structure

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

const (
	chains           = 4
	stretches        = 240  // at the end of each, a chain reports and cools
	burnIn           = 0.25 // the share of a chain's work before it is counted
	startTemperature = 4    // from which a chain cools to 1, over half of its burn-in
)

// mcmc samples graphs under a uniform prior. The chains start from the best graph
// that a search finds, and drift apart while they are hot. Where one then cools into
// a mode of no weight, it is put back before it is counted.
func mcmc(ctx context.Context, p *score.Problem, seed uint64, report work.Progress) (finding, error) {
	search := newOrderSearch(p, seed)
	start, err := search.run(ctx, report.Part(0, 0.2))
	if err != nil {
		return finding{}, err
	}
	if err := p.Memory.Grow(ctx, 8*p.Nodes*p.Nodes); err != nil {
		return finding{}, err
	}
	all, step := make([]*chain, chains), report.Part(0.2, 1).Counting(chains*stretches)
	err = parallel.Each(ctx, chains, func(ctx context.Context, _, i int) error {
		all[i] = newChain(search.candidates, start, rand.New(rand.NewPCG(seed, uint64(i+1))))
		return all[i].anneal(ctx, start, step)
	})
	if err != nil {
		return finding{}, err
	}
	found := summarize(all)
	best := slices.MaxFunc(all, func(a, b *chain) int { return cmp.Compare(a.bestGain, b.bestGain) })
	found.dag, err = climb(ctx, best.Cache, best.best, greedy, work.Silent)
	return found, err
}

// anneal runs a chain from its start to its last sample, and calls step after each stretch.
func (c *chain) anneal(ctx context.Context, start graph.DAG, step func()) error {
	cycles := min(3e6*c.Nodes*c.Nodes, 1e10) / stretches
	for stretch := range stretches {
		done := float64(stretch) / stretches
		c.inverseTemperature = min(1, 1.0/startTemperature+(1-1.0/startTemperature)*done/(burnIn/2))
		if stretch == stretches*burnIn*2/3 {
			if err := c.rescue(ctx, start); err != nil {
				return err
			}
		}
		for until := c.Work + cycles; c.Work < until; {
			if err := c.sweep(ctx); err != nil {
				return err
			}
			c.record(done >= burnIn)
		}
		step()
	}
	return nil
}

func summarize(all []*chain) finding {
	nodes := all[0].Nodes
	found := finding{disagreement: new(0.0)}
	found.probabilities = slices.Collect(slices.Chunk(make([]float64, nodes*nodes), nodes))
	arrows := map[graph.Edge]bool{}
	for _, c := range all {
		for e := range c.seen {
			arrows[e] = true
		}
	}
	shares := make([]float64, len(all))
	for e := range arrows {
		for i, c := range all {
			shares[i] = float64(c.seen[e]) / float64(c.samples)
			found.probabilities[e.From][e.To] += shares[i] / float64(len(all))
		}
		*found.disagreement = max(*found.disagreement, slices.Max(shares)-slices.Min(shares))
	}
	return found
}
