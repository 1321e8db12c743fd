package infer

import (
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// startCompleter reports whether the workspace's completer is the quicker way to show that the rows are possible.
func (q *rowQuestion) startCompleter(w *workspace, rows []run.Row) (bool, error) {
	const samples = 3
	supports, kept := w.runner.Tables.(Supports)
	if !kept || !q.byColumn(w) || q.needed != prune.NeedPossibility || len(rows) < prune.CompletedRows {
		return false, nil
	}
	unasked := 0
	for i := range samples {
		q.markRow(w, rows[i*len(rows)/samples].Index)
		w.pruner.Prune(supports, prune.NeedNoMore)
		unasked += w.pruner.CountUngathered()
	}
	return w.completer.Start(w.ctx, w.graph, supports, float64(unasked)/samples)
}

// eachDoubtfulGroup visits the groups of a marked row that have a target or that the completer leaves in
// doubt, and lists as constants the tables that make it impossible. It must go through all rows of a block in turn.
func (q *rowQuestion) eachDoubtfulGroup(w *workspace, row, rows int, visit func()) error {
	p, grid := &w.pruner, &w.runner.Grid
	if row%prune.CompletedRows == 0 {
		column := func(node int) []model.State { return grid.Cells[node*grid.NodeStep:][row:rows] }
		if err := w.completer.Complete(w.ctx, column); err != nil {
			return err
		}
	}
	w.direct.Completer, w.direct.Row = &w.completer, row%prune.CompletedRows
	defer func() { w.direct.Completer = nil }()
	for _, node := range q.targets {
		p.VisitGroup(int32(node), w.runner.Tables, visit)
	}
	for node := range w.completer.Doubts(w.direct.Row) {
		if p.Is(int(node), prune.Observed) {
			p.Constants = append(p.Constants, node)
		} else {
			p.VisitGroup(node, w.runner.Tables, visit)
		}
	}
	return nil
}
