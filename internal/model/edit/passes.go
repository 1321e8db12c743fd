package edit

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// passes lets a patch share the processors while it goes over stored rows.
// Once err is set they yield no more rows, and what was made of those must be dropped.
type passes struct {
	ctx   context.Context
	pacer budget.Pacer
	err   error
}

// over yields the rows of a set.
func (p *passes) over(set model.RowSet) weightedRows {
	return func(yield func([]model.State, float64) bool) {
		for row, weight := range set.All() {
			if p.err == nil {
				p.err = p.pacer.Visit(p.ctx, len(row))
			}
			if p.err != nil || !yield(row, weight) {
				return
			}
		}
	}
}

// parted returns the rows for which something holds, and the others.
func parted(rows weightedRows, holds func(row []model.State) bool) (those, others weightedRows) {
	where := func(wanted bool) weightedRows {
		return func(yield func([]model.State, float64) bool) {
			for row, weight := range rows {
				if holds(row) == wanted && !yield(row, weight) {
					return
				}
			}
		}
	}
	return where(true), where(false)
}

// setOf merges rows into a new set.
func setOf(parts ...weightedRows) model.RowSet {
	var merger model.RowMerger
	for _, rows := range parts {
		for row, weight := range rows {
			merger.Add(row, weight)
		}
	}
	return merger.Set()
}
