package uncertainty

import (
	"context"
	"math"
	"runtime"
	"sync"
	"weak"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
)

// completions has the counts of the fit's rows for each of many ways to
// fill their gaps. Given one, the posterior is Dirichlet.
type completions struct {
	part    *gaps.Part
	counts  []model.Delta // by the network's cell, in the part's tables
	mean    model.Delta   // of those
	varying []uint32      // the cells whose counts are not the same in all, rising
	unmixed bool          // one chain could not cross the posterior, so they come from many
}

// chainSlot has the chain of one model version, finished or not.
type chainSlot struct {
	turn  chan struct{} // holds a token while a request advances the chain
	cache learn.Cache[chain]
}

// chainSlots maps a weak.Pointer[learn.Posterior] to its *chainSlot, until the version is collected.
var chainSlots sync.Map

func slotOf(p *learn.Posterior) *chainSlot {
	key := weak.Make(p)
	found, existed := chainSlots.LoadOrStore(key, &chainSlot{turn: make(chan struct{}, 1)})
	slot := found.(*chainSlot)
	if !existed {
		runtime.AddCleanup(p, func(slot *chainSlot) {
			chainSlots.Delete(key)
			slot.cache.Clear()
		}, slot)
	}
	return slot
}

// completionsOf runs a version's chain, from where an earlier request left it.
func completionsOf(ctx context.Context, engine *infer.Engine, p *learn.Posterior) (*completions, error) {
	slot := slotOf(p)
	select {
	case slot.turn <- struct{}{}:
	default:
		budget.Idle(ctx)
		select {
		case slot.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	defer func() { <-slot.turn }()
	c := slot.cache.Get()
	if c != nil && c.result != nil {
		return c.result, nil
	}
	if err := budget.Admit(ctx); err != nil {
		return nil, err
	}
	var err error
	if c == nil {
		if c, err = newChain(ctx, engine, p); err != nil {
			return nil, err
		}
	}
	slot.cache.Clear() // while it runs, it is the request's memory
	err = c.run(ctx, engine)
	slot.cache.Put(ctx, c, c.bytes())
	return c.result, err
}

// newCompletions takes counts by the part's cell.
func newCompletions(ctx context.Context, part *gaps.Part, counts []model.Delta, unmixed bool) (*completions, error) {
	first, now := infer.NewFlatTables(part.Network), infer.NewFlatTables(part.Network)
	varying, mean := infer.NewFlatTables(part.Network), infer.NewFlatTables(part.Network)
	counts[0].AddTo(first.Cells, 0)
	c := &completions{part: part, unmixed: unmixed}
	var pacer budget.Pacer
	for _, completion := range counts {
		if err := pacer.Visit(ctx, len(now.Cells)); err != nil {
			return nil, err
		}
		clear(now.Cells)
		completion.AddTo(now.Cells, 0)
		for cell, count := range now.Cells {
			mean.Cells[cell] += count / float64(len(counts))
			if math.Abs(count-first.Cells[cell]) > 1e-13*count { // sums in another order do not count
				varying.Cells[cell] = 1
			}
		}
		c.counts = append(c.counts, part.Scatter(now))
	}
	c.varying, c.mean = part.Scatter(varying).Cells, part.Scatter(mean)
	return c, nil
}
