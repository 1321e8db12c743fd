package discover

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
)

const rowsPerYield = 1 << 15

// paced yields a column's rows, and shares the processor meanwhile. One pass is
// short enough to finish after a failure, which the caller's next Yield reports.
func paced[Cell any](ctx context.Context, cells []Cell) iter.Seq2[int, Cell] {
	return func(yield func(int, Cell) bool) {
		for row, cell := range cells {
			if row%rowsPerYield == rowsPerYield-1 {
				_ = budget.Yield(ctx)
			}
			if !yield(row, cell) {
				return
			}
		}
	}
}

// sortByValue shares the processor too. After a failure it ends soon, and leaves the values in any order.
func sortByValue(ctx context.Context, values []weightedValue) (err error) {
	var pacer budget.Pacer
	slices.SortFunc(values, func(a, b weightedValue) int {
		if err != nil {
			return 0
		}
		err = pacer.Visit(ctx, 1)
		return cmp.Compare(a.value, b.value)
	})
	return err
}
