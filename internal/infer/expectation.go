package infer

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// ZeroLog stands in for the logarithm of a table's 0 when learning. A row that the
// tables call impossible is then completed in the ways that break the fewest zeros.
const ZeroLog = -1e6

// Likelihood is the log probability of weighted rows.
type Likelihood struct {
	Guarded    float64 // finite: each table entry of 0 counts as a very small one
	Impossible bool    // the true value is −∞
}

// Log returns the true log-likelihood.
func (l Likelihood) Log() float64 {
	if l.Impossible {
		return math.Inf(-1)
	}
	return l.Guarded
}

// Plus returns the likelihood of both sets of rows.
func (l Likelihood) Plus(other Likelihood) Likelihood {
	return Likelihood{l.Guarded + other.Guarded, l.Impossible || other.Impossible}
}

// LikelihoodOf returns Σ weight × log(entry) over the cells of counts.
func LikelihoodOf(counts model.Delta, tables FlatTables) (l Likelihood) {
	for i, cell := range counts.Cells {
		entry := tables.Cells[cell]
		l = l.Plus(Likelihood{counts.Weights[i] * max(math.Log(entry), ZeroLog), entry == 0})
	}
	return l
}

// Expectation is incomplete rows, prepared for many E-steps. It is not safe for concurrent use.
type Expectation struct {
	shards      []*shard
	observed    model.Delta
	reservation budget.Reservation
}

// ExpectationOptions says how to prepare rows.
type ExpectationOptions struct {
	// Collapse gives a node's table no counts from rows in which the node is barren. That leaves
	// the fixed points of EM and the posterior as they are, and both are reached sooner.
	Collapse bool
	// Reproducible divides the rows in a way that does not depend on the number of cores, as seeded
	// draws need. Otherwise each core gets one share, which merges more equal groups of gaps.
	Reproducible bool
}

func (o ExpectationOptions) shards(rows model.Rows) int {
	if o.Reproducible {
		return min(8, 1+len(rows.Cells)/16384)
	}
	return min(parallel.Cores(), 1+len(rows.Cells)/4096)
}

// shard is the rows that one core works on at a time.
type shard struct {
	w         workspace
	counts    FlatTables
	planBytes int64 // that it may still keep
}

// NewExpectation prepares rows, which it may change. The caller must close it.
func (e *Engine) NewExpectation(
	ctx context.Context, network *model.Network, rows model.Rows, options ExpectationOptions,
) (*Expectation, error) {
	x := &Expectation{shards: make([]*shard, options.shards(rows))}
	if err := x.reservation.Grow(ctx, 8*int64(network.Cells())*int64(len(x.shards))); err != nil {
		return nil, err
	}
	question := rowQuestion{
		Mode: prune.Mode{Families: true}, needed: prune.NeedProbability, allTables: !options.Collapse, repeated: true,
	}
	err := parallel.Each(ctx, len(x.shards), func(ctx context.Context, _, index int) error {
		s := &shard{counts: NewFlatTables(network), planBytes: e.options.QueryBytes / 4 / int64(len(x.shards))}
		x.shards[index] = s
		from, to := parallel.Share(rows.Len(), index, len(x.shards))
		grid := run.Grid{Cells: rows.Cells[from*rows.Width:], RowStep: rows.Width, NodeStep: 1}
		s.w = workspace{ctx: ctx, engine: e, graph: prune.GraphOf(network)}
		s.w.runner.Inputs = run.Inputs{Grid: grid, ZeroLog: ZeroLog, Counts: s.counts}
		return s.prepare(&question, rows.Weights[from:to])
	})
	if err != nil {
		x.Close()
		return nil, err
	}
	for _, s := range x.shards[1:] {
		floats.Add(x.shards[0].counts.Cells, s.counts.Cells)
	}
	x.observed = model.DeltaOf(x.shards[0].counts.Cells)
	return x, nil
}

// Close gives the memory back to the budget.
func (x *Expectation) Close() {
	x.reservation.Release()
	for _, s := range x.shards {
		if s != nil {
			s.w.schedule.forget()
		}
	}
	x.shards = nil
}

// Detach gives the memory back as Close does and returns its size, but leaves the rows prepared.
// It is then for the caller to account for that memory, and later passes reserve only what they add.
func (x *Expectation) Detach() int64 {
	bytes := x.reservation.Bytes()
	x.reservation.Release()
	for _, s := range x.shards {
		bytes += s.w.schedule.reservation.Bytes()
		s.w.schedule.reservation.Release()
		s.w.ctx, s.w.runner.Tables = nil, nil
	}
	return bytes
}

// prepare schedules the shard's rows, and counts the families that they observe wholly.
func (s *shard) prepare(q *rowQuestion, weights []float64) error {
	w, rows := &s.w, firstRows(nil, len(weights))
	for i, weight := range weights {
		rows[i].Weight = weight
		if err := budget.YieldEvery(w.ctx, i, cellsPerYield/len(w.graph.Arities)); err != nil {
			return err
		}
		if !q.allTables {
			s.markBarren(q, int32(i))
		}
	}
	var cells []int32
	err := w.schedule.divide(w, q, rows, func(node int32, rows []run.Row) {
		cells = model.Resized(cells, len(rows))
		w.runner.Grid.SelectCells(cells, w.graph.Families[node], rows)
		counts := s.counts.Table(int(node))
		for i, cell := range cells {
			counts[cell] += rows[i].Weight
		}
	})
	w.schedule.byKey, w.schedule.merged = nil, nil
	return err
}

func (s *shard) markBarren(q *rowQuestion, row int32) {
	q.markRow(&s.w, row)
	for node, role := range s.w.pruner.Roles {
		if role&(prune.Relevant|prune.Observed) == 0 {
			*s.w.runner.Grid.At(row, int32(node)) = run.Barren
		}
	}
}

// Expect sets counts to the expected counts of all families under the tables.
func (x *Expectation) Expect(ctx context.Context, tables, counts FlatTables) (Likelihood, error) {
	likelihood, err := x.pass(ctx, tables, func(r *run.Runner, _ int) func() error { return r.Distribute })
	x.total(counts)
	return likelihood, err
}

// Draw sets counts to those of the rows with each gap drawn from its posterior.
func (x *Expectation) Draw(ctx context.Context, tables, counts FlatTables, seed uint64) error {
	_, err := x.pass(ctx, tables, func(r *run.Runner, shard int) func() error {
		pick := run.ChooseAtRandom(rand.New(rand.NewPCG(Stream(seed, uint64(shard)), 0)))
		return func() error { return r.Choose(pick) }
	})
	x.total(counts)
	return err
}

// Likelihood returns the likelihood of the rows, at a third of the cost of Expect.
func (x *Expectation) Likelihood(ctx context.Context, tables FlatTables) (Likelihood, error) {
	return x.pass(ctx, tables, func(*run.Runner, int) func() error { return func() error { return nil } })
}

func (x *Expectation) total(counts FlatTables) {
	copy(counts.Cells, x.shards[0].counts.Cells)
	for _, s := range x.shards[1:] {
		floats.Add(counts.Cells, s.counts.Cells)
	}
	x.observed.AddTo(counts.Cells, 0)
}

// finisher returns what a shard does after collecting for each batch.
type finisher func(r *run.Runner, shard int) func() error

// pass runs every task.
func (x *Expectation) pass(ctx context.Context, tables FlatTables, finish finisher) (Likelihood, error) {
	parts := make([]Likelihood, len(x.shards))
	err := parallel.Each(ctx, len(x.shards), func(ctx context.Context, _, index int) (err error) {
		s := x.shards[index]
		s.w.ctx, s.w.runner.Tables = ctx, tables
		parts[index], err = s.pass(finish(&s.w.runner, index))
		return err
	})
	likelihood := LikelihoodOf(x.observed, tables)
	for _, part := range parts {
		likelihood = likelihood.Plus(part)
	}
	return likelihood, err
}

func (s *shard) pass(finish func() error) (likelihood Likelihood, err error) {
	w := &s.w
	defer w.unreserve()
	clear(s.counts.Cells)
	visit := func() error {
		for i, logZ := range w.runner.LogZ {
			likelihood = likelihood.Plus(Likelihood{w.runner.Batch[i].Weight * logZ, logZ < ZeroLog/2})
		}
		return finish()
	}
	for i := range w.schedule.tasks {
		t := &w.schedule.tasks[i]
		p, err := s.planOf(t)
		if err == nil {
			err = w.solve(p, t.rows, visit)
		}
		if err != nil {
			return likelihood, err
		}
	}
	return likelihood, nil
}

// planOf builds a task's plan, and keeps it for the next pass while there is room.
func (s *shard) planOf(t *task) (*plan.Plan, error) {
	if t.plan != nil {
		return t.plan, nil
	}
	w := &s.w
	p, err := w.planner.Build(w.ctx, w.graph, &t.shape, w.engine.options.QueryBytes)
	if err != nil || p.Bytes() > s.planBytes {
		return p, err
	}
	t.plan = p.Clone()
	s.planBytes -= p.Bytes()
	w.schedule.unreserved += int(p.Bytes())
	return p, w.schedule.reserve(w)
}
