package dataset

import (
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// checkDecisions refuses the first of the block's next rows that does not show every decision.
// A decision has no distribution by which a gap in it could be summed out.
func (w *worker) checkDecisions(rows int) error {
	columns := &w.reading.columns
	if columns.network == nil || len(columns.network.Decisions) == 0 {
		return nil
	}
	isGap := func(state model.State) bool {
		return state == model.Missing || state == unknownState && columns.options.UnknownMissing
	}
	lacking := none
	for _, decision := range columns.network.Decisions {
		if row := slices.IndexFunc(w.states(decision, rows), isGap); row >= 0 {
			lacking, rows = decision, row
		}
	}
	if lacking == none {
		return nil
	}
	w.pieceRows += int64(rows)
	return table.InRow(model.NodeErrorf(model.Invalid, columns.nodeName(lacking),
		"it is a decision, and every row must show how it was taken; give its state, or leave the row out"), 0)
}
