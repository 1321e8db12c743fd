package budget

import "context"

const (
	// cyclesPerYield is about a third of a millisecond.
	cyclesPerYield = 1 << 20
	// cyclesPerCell is generous for a pass over a table or some rows.
	cyclesPerCell = 64
)

// Pacer yields for one goroutine whose steps are too short, or too unequal, to
// yield after each. The zero value is ready.
type Pacer struct{ cycles int }

// Spend notes some work, in about processor cycles, and calls Yield when that is due.
func (p *Pacer) Spend(ctx context.Context, cycles int) error {
	p.cycles += cycles
	if p.cycles < cyclesPerYield {
		return nil
	}
	p.cycles = 0
	return Yield(ctx)
}

// Visit is Spend for a little work on each of so many cells.
func (p *Pacer) Visit(ctx context.Context, cells int) error { return p.Spend(ctx, cyclesPerCell*cells) }

// YieldEvery is for a loop of equal steps, counted from 0. It skips so many steps before each Yield.
func YieldEvery(ctx context.Context, step, skipped int) error {
	if step%(skipped+1) != skipped {
		return nil
	}
	return Yield(ctx)
}
