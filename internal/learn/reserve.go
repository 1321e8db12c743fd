package learn

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
)

// ReserveTables has a request reserve, up to so many bytes, what the tables that are not yet derived may take,
// unless that is little or another request has. Each version has tables of its own, so questions beside a stream
// of changes would otherwise derive any number of sets at once. The request's context must end with it.
func (p *Posterior) ReserveTables(ctx context.Context, most int64) error {
	const fewCells = 4 << 20
	if p.Network.Cells() <= fewCells {
		return nil
	}
	cells := -p.derivedCells.Load()
	for node := range p.Priors {
		if p.Priors[node].Learns() {
			cells += int64(p.Network.TableSize(node))
		}
	}
	if cells <= fewCells || !p.reserved.CompareAndSwap(false, true) {
		return nil
	}
	context.AfterFunc(ctx, func() { p.reserved.Store(false) })
	_, err := budget.Reserve(ctx, min(8*cells, most))
	return err
}
