package learn

import (
	"context"
	"math/rand/v2"
	"sync"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

const (
	keptCompletions, fewestCompletions = 500, 50
	mostCompletionCells                = 16 << 20
	// The chain is thinned until the counts of neighbouring completions have a good
	// correlation, or after the usual work a tolerable one, or until a bound is reached.
	goodCorrelation, tolerableCorrelation = 0.5, 0.9
	usualSweptCells, mostSweptCells       = 5e8, 4e9
	mostThinning                          = 64
	// cachedChains is the number of model versions whose completions stay in memory.
	cachedChains = 8
)

// completions has the counts of the incomplete rows, by the network's cell, for
// each of many ways to fill their gaps. Given one, the posterior is Dirichlet.
type completions struct {
	counts  []model.Delta
	unmixed bool // they resemble each other too much to show the whole posterior
}

// chain is the completions of one model version, once they are computed.
type chain struct {
	turn *semaphore.Weighted
	completions
}

var chains = sync.OnceValue(func() *lru.Cache[weak.Pointer[Posterior], *chain] {
	cache, _ := lru.New[weak.Pointer[Posterior], *chain](cachedChains) // fails only for a size ≤ 0
	return cache
})

// completions returns none unless a fit has taken in some incomplete rows.
func (p *Posterior) completions(ctx context.Context, engine *infer.Engine) (completions, error) {
	if p.Model.Fit == nil || p.Incomplete.Len() == 0 {
		return completions{}, nil
	}
	c := &chain{turn: semaphore.NewWeighted(1)}
	if earlier, found, _ := chains().PeekOrAdd(weak.Make(p), c); found {
		c = earlier
	}
	err := c.turn.Acquire(ctx, 1)
	if err != nil {
		return completions{}, err
	}
	defer c.turn.Release(1)
	if c.counts == nil {
		c.completions, err = p.runChain(ctx, engine)
	}
	return c.completions, err
}

// runChain is data augmentation (Tanner and Wong, 1987): it draws the gaps given
// the tables and the tables given the gaps, in turn, starting from the fit.
func (p *Posterior) runChain(ctx context.Context, engine *infer.Engine) (completions, error) {
	rows := p.Incomplete.Rows()
	options := infer.ExpectationOptions{Collapse: true, Reproducible: true}
	expectation, err := engine.NewExpectation(ctx, p.Network, rows, options)
	if err != nil {
		return completions{}, err
	}
	tables, counts := infer.NewFlatTables(p.Network), infer.NewFlatTables(p.Network)
	for node := range p.Priors {
		copy(tables.Table(node), p.Table(node))
	}
	random := rand.New(rand.NewPCG(1, 1))
	wanted := keptCompletions
	var kept []model.Delta
	for sweep, thinning := -wanted/10, 1; ; sweep++ {
		if err := expectation.Draw(ctx, tables, counts, random.Uint64()); err != nil {
			return completions{}, err
		}
		for node := range p.Priors {
			p.withCounts(tables, counts, node)
			p.drawFrom(random, tables.Table(node), node, 0)
		}
		if sweep >= 0 && sweep%thinning == 0 {
			kept = append(kept, model.DeltaOf(counts.Cells))
			wanted = max(fewestCompletions, min(keptCompletions, mostCompletionCells/(1+len(kept[0].Cells))))
		}
		if len(kept) < wanted {
			continue
		}
		work, correlation := 2*float64(sweep)*float64(len(rows.Cells)+len(counts.Cells)), worstCorrelation(kept, len(counts.Cells))
		tolerable := correlation <= tolerableCorrelation
		if correlation <= goodCorrelation || tolerable && work > usualSweptCells || work > mostSweptCells || thinning == mostThinning {
			return completions{kept, !tolerable}, nil
		}
		for i := range wanted / 2 {
			kept[i] = kept[2*i]
		}
		kept, thinning = kept[:wanted/2], 2*thinning
	}
}

// withCounts sets a node's table to its prior plus the complete rows plus counts.
func (p *Posterior) withCounts(tables, counts infer.FlatTables, node int) {
	table := tables.Table(node)
	p.completeCounts(table, node, 0)
	for cell, count := range counts.Table(node) {
		table[cell] += count
	}
}

// worstCorrelation returns the largest correlation of a cell between neighbouring draws.
func worstCorrelation(draws []model.Delta, cells int) (worst float64) {
	count, first, before, now := float64(len(draws)), make([]float64, cells), make([]float64, cells), make([]float64, cells)
	sums, squares, steps := make([]float64, cells), make([]float64, cells), make([]float64, cells)
	draws[0].AddTo(first, 0)
	copy(before, first)
	for _, draw := range draws[1:] {
		clear(now)
		draw.AddTo(now, 0)
		for cell, x := range now {
			shifted, step := x-first[cell], x-before[cell]
			sums[cell], squares[cell], steps[cell] = sums[cell]+shifted, squares[cell]+shifted*shifted, steps[cell]+step*step
		}
		before, now = now, before
	}
	for cell, total := range sums {
		// A count that hardly ever moves by one observation does not move its table.
		if spread := squares[cell] - total*total/count; spread > count/4 {
			worst = max(worst, 1-steps[cell]/(2*spread))
		}
	}
	return worst
}
