package infer

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

type (
	// Draw is one of many sets of tables, known by its Index.
	Draw = run.Row
	// A TableSampler writes what DrawnQuery.Reads lists of a node's table, at place × len(draws) + position.
	// The draws rise, and lie within one aligned run of DrawnQuery.Together.
	TableSampler = run.TableSampler
)

// DrawnQuery is a Question for marginals under many sets of tables, which are the fastest axis of its plan.
type DrawnQuery struct{ query PreparedQuery }

// PrepareDrawn plans a question. Its evidence must be possible under these tables, and under each drawn set.
func (e *Engine) PrepareDrawn(
	ctx context.Context, network *model.Network, tables Tables, question Question,
) (*DrawnQuery, error) {
	question.Possible = true
	q, err := e.prepare(ctx, network, tables, question, purpose{Mode: prune.Mode{Batched: true, Drawn: true}})
	if err != nil {
		return nil, err
	}
	if err := q.w.reserve(q.plan.Memory() + q.plan.Bytes()); err != nil { // the plan lists every cell that it reads
		q.Close()
		return nil, err
	}
	question.weigh(&q.w.pruner.Marks, q.w.weights)
	return &DrawnQuery{q}, nil
}

// Close frees the query's memory.
func (d *DrawnQuery) Close() { d.query.Close() }

// Together returns the number of draws that are answered at once: a power of 2, and at most 128.
func (d *DrawnQuery) Together() int { return d.query.plan.BatchRows() }

// Work returns that of one draw, in the unit of Result.Work.
func (d *DrawnQuery) Work() float64 { return d.query.plan.Work }

// Bytes returns the memory of one worker.
func (d *DrawnQuery) Bytes() int64 { return d.query.plan.Memory() }

// TableCells is some cells of a node's table: Base plus each of Offsets.
type TableCells struct {
	Node    int
	Base    int32
	Offsets []int32
}

// Reads yields the cells that can move the marginals. They are whole table rows, or of an observed node one state.
func (d *DrawnQuery) Reads() iter.Seq[TableCells] {
	return func(yield func(TableCells) bool) {
		p, grid := d.query.plan, &d.query.w.runner.Grid
		for i := range p.Operands {
			o := &p.Operands[i]
			if o.Kind != plan.Table {
				continue
			}
			base := grid.SelectCell(p.Observed[o.Observed.From:o.Observed.To], 0)
			if !yield(TableCells{int(o.Node), base, p.Span(o.Gathered)}) {
				return
			}
		}
	}
}

// Answer runs a range of draws, which begins at a multiple of Together. It calls visit with the marginal of each
// unobserved target under some of them, at state × their number + position. Calls with different workers may run at
// once. Worker 0 has the query's own memory, and any other reserves as much.
func (d *DrawnQuery) Answer(
	ctx context.Context, worker, from, to int, sample TableSampler, visit func(node int32, marginals []float64),
) error {
	w := d.query.w
	if worker > 0 {
		w = w.engine.workspace(ctx, w.graph.Network, nil)
		defer w.release()
		if err := w.reserve(d.Bytes()); err != nil {
			return err
		}
		w.runner.Likelihoods = d.query.w.weights
	}
	runner := &w.runner
	runner.TableSampler = sample
	w.rows = model.Resized(w.rows, to-from)
	for i := range w.rows {
		w.rows[i] = Draw{Index: int32(from + i), Weight: 1}
	}
	return runner.Solve(ctx, d.query.plan, w.rows, func() error {
		if math.IsInf(slices.Min(runner.LogZ), -1) {
			return errImpossible
		}
		if err := runner.Distribute(); err != nil {
			return err
		}
		runner.EachMarginal(visit)
		return nil
	})
}
