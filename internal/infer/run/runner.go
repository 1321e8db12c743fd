// Package run runs plans. Collecting sends each bucket's message to its parent, and
// gives the probability of the evidence. A second pass, from the roots to the leaves,
// then gives marginals, expected counts, chosen states or derivatives. One more
// towards the roots gives expected utilities.
package run

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Inputs is the numbers that a plan runs on.
type Inputs struct {
	Tables      prune.Tables
	Grid        Grid
	Likelihoods [][]float64  // by node: the weights of a soft variable, at most 1; if nil, each row's state or gap
	ZeroLog     float64      // what the logarithm of a table's 0 counts as: −∞, or far below any other
	Counts      prune.Tables // to which the marginals of families are added
	Utilities   [][]float64  // by utility node
	Neighbours  Neighbours   // of a step of a dynamic network
	InLogs      bool         // plain arithmetic is not even tried
	Parallel    bool         // the cores share large buckets, which does not change the result
}

// Runner runs plans. It reuses its memory.
type Runner struct {
	Inputs
	Batch []Row     // the rows at hand
	LogZ  []float64 // by row of the batch: the log of the sum (or maximum) of the product of all factors

	plan    *plan.Plan
	inLogs  bool // factors and messages are logarithms
	arena   []float64
	sources [][]float64 // by operand: a factor's numbers
	bases   []int32     // by operand and row: the table cell that the observed states select
	own     worker
	helpers []*worker
	column  []float64
}

// worker is what one goroutine needs for its share of a bucket.
type worker struct {
	ctx      context.Context
	scratch  []float64  // some tiles
	unwanted [1]float64 // takes sums that nobody reads
	pacer    budget.Pacer
}

// spend notes work on so many cells, and yields once in a while.
func (w *worker) spend(cells int) error {
	const cyclesPerCell, cyclesPerStep = 32, 512
	return w.pacer.Spend(w.ctx, cyclesPerCell*cells+cyclesPerStep)
}

// SmallestSafe is the least result of plain arithmetic that is trusted. No factor
// exceeds 1, so whatever underflows on the way moves a result by under 1e-300.
const SmallestSafe = 1e-200

// Solve collects for all rows, a batch at a time, and calls visit after each
// batch. Rows whose result may have underflowed are run in logarithms.
func (r *Runner) Solve(ctx context.Context, p *plan.Plan, rows []Row, visit func() error) error {
	r.plan, r.own.ctx = p, ctx
	for batch := range slices.Chunk(rows, p.BatchRows()) {
		err := r.collect(batch, r.InLogs)
		switch {
		case err != nil:
		case slices.ContainsFunc(r.LogZ, math.IsNaN):
			err = r.solveAgain(batch, visit)
		default:
			err = visit()
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *Runner) solveAgain(batch []Row, visit func() error) error {
	var safe, underflowed []Row
	for i, logZ := range r.LogZ {
		if math.IsNaN(logZ) {
			underflowed = append(underflowed, batch[i])
		} else {
			safe = append(safe, batch[i])
		}
	}
	if err := r.Solve(r.own.ctx, r.plan, safe, visit); err != nil {
		return err
	}
	if err := r.collect(underflowed, true); err != nil {
		return err
	}
	return visit()
}

// LendArena returns so many arbitrary numbers, which are the caller's until a plan is run.
func (r *Runner) LendArena(numbers int) []float64 {
	r.arena = model.Resized(r.arena, numbers)
	return r.arena
}

// Shrink drops an arena that is too large to keep outside the memory budget.
func (r *Runner) Shrink() {
	const mostKeptCells = 4 << 20 // fresh pages cost as much as the arithmetic on them
	if cap(r.arena) > mostKeptCells {
		r.arena, r.sources, r.own.scratch, r.helpers = nil, nil, nil, nil
	}
}

// Bytes returns about how much memory the runner holds.
func (r *Runner) Bytes() int64 { return int64(8*cap(r.arena) + 24*cap(r.sources) + 4*cap(r.bases)) }

// Forget drops what would keep a model or a request in memory.
func (r *Runner) Forget() {
	clear(r.sources)
	r.sources = r.sources[:0]
	r.Inputs, r.plan, r.own.ctx = Inputs{}, nil, nil
	for _, helper := range r.helpers {
		helper.ctx = nil
	}
}

// region returns some cells of the arena, with all their rows.
func (r *Runner) region(offset, cells int32) []float64 {
	return r.arena[int(offset)*len(r.Batch):][:int(cells)*len(r.Batch)]
}

// resizeArena leaves a small arena much room to grow, which costs nothing until it is touched.
// Each move to fresh pages costs as much as the arithmetic on them.
func (r *Runner) resizeArena(cells int) {
	const mostSpare = budget.FreeBytes / 8
	if cells > cap(r.arena) {
		r.arena = make([]float64, cells+max(min(7*cells, mostSpare), cells/2))
	}
	r.arena = r.arena[:cells]
}

// load points each factor at its numbers.
func (r *Runner) load() {
	p, rows := r.plan, len(r.Batch)
	r.resizeArena(p.Cells * rows)
	r.sources = model.Resized(r.sources, max(len(r.sources), len(p.Operands))) // Forget clears as many
	r.bases = model.Resized(r.bases, len(p.Operands)*rows)
	r.own.scratch = model.Resized(r.own.scratch, p.Scratch*rows)
	for i := range p.Operands {
		o := &p.Operands[i]
		if o.Factor && o.Values != plan.Nowhere {
			r.sources[i] = r.region(o.Values, o.Extent)
		}
		switch o.Kind {
		case plan.Table:
			r.loadTable(o, i)
		case plan.Incoming:
			r.Neighbours.Incoming(r.sources[i], r.Batch, r.inLogs)
		case plan.Utility:
			r.selectBases(o, i)
		case plan.Weights:
			r.loadWeights(o.Node, r.sources[i])
		}
	}
}

// TableCell returns the cell of the table that a cell of its operand stands for, with one row.
func (r *Runner) TableCell(operand, cell int32) int32 {
	if o := &r.plan.Operands[operand]; o.Values != plan.Nowhere {
		cell = r.plan.Span(o.Gathered)[cell]
	}
	return r.bases[operand] + cell
}

func (r *Runner) basesOf(operand int) []int32 { return r.bases[operand*len(r.Batch):][:len(r.Batch)] }

func (r *Runner) selectBases(o *plan.Operand, index int) []int32 {
	bases := r.basesOf(index)
	r.Grid.SelectCells(bases, r.plan.Observed[o.Observed.From:o.Observed.To], r.Batch)
	return bases
}

func (r *Runner) loadTable(o *plan.Operand, index int) {
	table, bases := r.Tables.Table(int(o.Node)), r.selectBases(o, index)
	if o.Values == plan.Nowhere {
		r.sources[index] = table[bases[0] : bases[0]+o.Extent : len(table)]
		return
	}
	if len(bases) == 1 {
		kernel.Fill.Along(r.sources[index], table[bases[0]:], r.plan.Span(o.Gathered), 1, 1)
		return
	}
	for cell, offset := range r.plan.Span(o.Gathered) {
		from, to := table[offset:], r.sources[index][cell*len(bases):][:len(bases)]
		for i, base := range bases {
			to[i] = from[base]
		}
	}
}

func (r *Runner) loadWeights(node int32, weights []float64) {
	rows := len(r.Batch)
	if r.Likelihoods != nil {
		for state, weight := range r.Likelihoods[node] {
			model.Fill(weights[state*rows:][:rows], weight)
		}
		return
	}
	for i, row := range r.Batch { // the first state's vector becomes that of a gap
		weights[i] = float64(IsGap(*r.Grid.At(row.Index, node)))
	}
	for at := rows; at < len(weights); at += rows {
		copy(weights[at:], weights[:rows])
	}
	last := len(weights)/rows - 1
	for i, row := range r.Batch { // a gap sets a number that is 1 already
		state := min(int(*r.Grid.At(row.Index, node)), last)
		weights[state*rows+i] = 1
	}
}

// apply runs a kernel between the tile with this index and an operand's numbers,
// which have a vector per cell if they are batched.
func (r *Runner) apply(pair *kernel.Pair, tile []float64, index int, o *plan.Operand, numbers []float64, batched bool) {
	rows, scale, form := len(r.Batch), 1, pair.Across
	if batched {
		scale = rows
	}
	if !o.Across && scale == rows {
		form = pair.Along
	}
	form(tile, numbers[int(r.plan.OuterOffset(o, index))*scale:], r.plan.Span(o.Inner), scale, int(o.Run)*rows)
}

// product returns one tile of the product of a bucket's factors, in a worker's memory.
func (r *Runner) product(b *plan.Bucket, index int, w *worker) []float64 {
	return r.productIn(w.scratch[:int(b.Tile)*len(r.Batch)], b, index, w)
}

// placeFor returns where collecting puts a tile.
func (r *Runner) placeFor(b *plan.Bucket, index int, w *worker) []float64 {
	if b.Product == plan.Nowhere {
		return w.scratch[:int(b.Tile)*len(r.Batch)]
	}
	return r.region(b.Product+int32(index)*b.Tile, b.Tile)
}

func (r *Runner) productIn(tile []float64, b *plan.Bucket, index int, w *worker) []float64 {
	if r.inLogs {
		clear(tile)
		r.addLogs(tile, index, b.Operands, w.scratch[len(tile):][:len(tile)])
		return tile
	}
	pair := &kernel.Fill
	for i := b.Operands.From; i < b.Operands.To; i++ {
		if o := &r.plan.Operands[i]; o.Factor {
			r.apply(pair, tile, index, o, r.sources[i], o.Values != plan.Nowhere)
			pair = &kernel.Multiply
		}
	}
	if pair == &kernel.Fill { // an outlet may have no factor
		model.Fill(tile, 1)
	}
	return tile
}

// addLogs adds to a tile the logarithms of the factors among some operands.
func (r *Runner) addLogs(tile []float64, index int, operands plan.Span, scratch []float64) {
	for i := operands.From; i < operands.To; i++ {
		if o := &r.plan.Operands[i]; o.Factor {
			r.apply(&kernel.Fill, scratch, index, o, r.sources[i], o.Values != plan.Nowhere)
			r.takeLogs(o, scratch)
			floats.Add(tile, scratch)
		}
	}
}

// takeLogs turns numbers read from a factor into logarithms, which messages hold already.
func (r *Runner) takeLogs(o *plan.Operand, numbers []float64) {
	if o.Kind == plan.Message || o.Kind == plan.Incoming {
		return
	}
	floor := math.Inf(-1)
	if o.Kind == plan.Table {
		floor = r.ZeroLog
	}
	last, lastLog := 1.0, 0.0
	for i, x := range numbers {
		if x != last {
			last, lastLog = x, max(math.Log(x), floor)
		}
		numbers[i] = lastLog
	}
}

// share has the cores share the parts of a bucket, if it is large enough to repay waking them.
func (r *Runner) share(b *plan.Bucket, parts int, work func(b *plan.Bucket, from, to int, w *worker) error) error {
	const fewestCells = 1 << 16
	if !r.Parallel || b.Size() < fewestCells {
		return work(b, 0, parts, &r.own)
	}
	workers := min(parallel.Cores(), parts)
	for len(r.helpers) < workers {
		r.helpers = append(r.helpers, new(worker))
	}
	return parallel.Workers(r.own.ctx, workers, func(ctx context.Context, number int) error {
		w := r.helpers[number]
		w.ctx, w.scratch = ctx, model.Resized(w.scratch, len(r.own.scratch))
		from, to := parallel.Share(parts, number, workers)
		return work(b, from, to, w)
	})
}
