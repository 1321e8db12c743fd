package uncertainty

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
)

const (
	mostCompletions, fewestCompletions = 500, 50
	mostCompletionCells                = 4 << 20
	// The chain is thinned until the counts of neighbouring completions have a good correlation,
	// or after the usual work a fair one. After the most work or thinning, a tolerable one will do.
	goodCorrelation, fairCorrelation, tolerableCorrelation = 0.5, 0.8, 0.9
	usualWork, mostWork                                    = 8e7, 1e9 // in cells of rows that are drawn once
	mostThinning                                           = 64
	// fewestDispersedSweeps is the least length of a chain from a dispersed start.
	fewestDispersedSweeps = 20
	// unresolvedCount is a count whose noise is lost in rounding, so that no chain moves it.
	unresolvedCount = 1e20
	// chainTables is the number of sets of tables that running a chain and judging it take.
	chainTables = gaps.ProblemTables + gaps.DrawTables + 9
)

// chain is data augmentation (Tanner and Wong, 1987): it draws the tables given the gaps and the gaps
// given the tables, in turn, starting from the fit. Each sweep's random numbers follow from its number,
// so the outcome is the same however often the chain is interrupted.
//
// Where rows hardly determine a table, the chain creeps, and would show only the fit's neighbourhood.
// Then each completion comes instead from a chain of its own, for which those tables start as draws from
// their prior and the complete rows. What the gaps leave open stays spread, and the rest is pulled back.
type chain struct {
	problem *gaps.Problem
	rows    model.Rows
	offset  model.Delta      // if the rows are a subsample
	start   infer.FlatTables // the fit's counts
	counts  infer.FlatTables // of the last sweep

	sweeps int // so far
	next   int // the sweep after which a completion is next kept
	every  int // sweeps for each completion
	wanted int
	kept   []model.Delta
	slow   []bool // by node; nil until the starts are dispersed

	result *completions // once it is set, nothing else is
}

func newChain(ctx context.Context, engine *infer.Engine, p *learn.Posterior) (*chain, error) {
	fit := p.Model.Fit
	memory, err := budget.Reserve(ctx, 2*gaps.CopyBytes(p.Network, fit.Rows))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	part, rows, err := gaps.Cut(ctx, p.Network, fit.Rows.Rows(), &memory)
	if err != nil {
		return nil, err
	}
	if err := memory.Grow(ctx, part.TableBytes(gaps.ProblemTables+2)); err != nil {
		return nil, err
	}
	c := &chain{every: 1, counts: infer.NewFlatTables(part.Network)}
	if c.problem, err = gaps.NewProblem(ctx, part, p.Model, p.Alpha); err != nil {
		return nil, err
	}
	if c.start, err = part.Gather(ctx, gaps.CountsReader(p.Network, fit.Expected)); err != nil {
		return nil, err
	}
	if err := c.chooseRows(ctx, engine, rows); err != nil {
		return nil, err
	}
	copy(c.counts.Cells, c.start.Cells)
	c.wanted = min(mostCompletions, mostCompletionCells/c.completionCells(), int(2*mostWork/c.sweepWork()))
	c.wanted = max(c.wanted, fewestCompletions)
	c.next = c.wanted / 10
	return c, nil
}

// chooseRows takes all rows, or a subsample if they are many, in an order that is the same on every server.
func (c *chain) chooseRows(ctx context.Context, engine *infer.Engine, rows model.Rows) error {
	var design *gaps.Design
	if c.problem.MaySubsample(rows) {
		memory, err := budget.Reserve(ctx, c.problem.DesignBytes(rows))
		if err != nil {
			return err
		}
		defer memory.Release()
		tables := infer.NewFlatTables(c.problem.Network)
		c.problem.PseudoCounts(tables, c.start)
		c.problem.Normalise(tables)
		if _, err := gaps.ExpectOnce(ctx, engine, rows, gaps.Collapsed, tables, c.counts); err != nil {
			return err
		}
		if design, err = c.problem.NewDesign(ctx, engine, rows, tables, c.counts); err != nil {
			return err
		}
	}
	if design == nil {
		c.rows = gaps.Sorted(rows)
		return nil
	}
	sample, err := design.Subsample(ctx, 1)
	if err == nil {
		c.rows, c.offset = sample.Rows, sample.Offset
	}
	return err
}

func (c *chain) hasLightRows() bool { return slices.ContainsFunc(c.rows.Weights, gaps.IsLight) }

// completionCells bounds the cells in which one completion has a count.
func (c *chain) completionCells() int {
	if c.hasLightRows() {
		return len(c.counts.Cells)
	}
	drawn := 0.0
	for row, weight := range c.rows.All() {
		drawn += (weight + 1) * float64(len(row))
	}
	return int(min(drawn+float64(len(c.offset.Cells)), float64(len(c.counts.Cells))))
}

func (c *chain) sweepWork() float64 {
	rowCells := len(c.rows.Cells)
	if c.offset.Cells != nil || c.hasLightRows() { // such rows are drawn many times each, or passed several times
		rowCells *= 2
	}
	return float64(rowCells + 2*len(c.counts.Cells))
}

// bytes returns the memory that the chain holds between requests.
func (c *chain) bytes() (bytes int64) {
	kept := c.kept
	if c.result != nil {
		kept, bytes = c.result.counts, 12*int64(cap(c.result.mean.Cells))
	} else {
		bytes = c.problem.TableBytes(gaps.ProblemTables+4) + gaps.Bytes(c.rows)
	}
	for _, counts := range kept {
		bytes += 12 * int64(cap(counts.Cells))
	}
	return bytes
}

// run sweeps until there is a result. After an error it can be called again.
func (c *chain) run(ctx context.Context, engine *infer.Engine) error {
	keptBytes := 2 * 12 * int64(c.wanted) * int64(c.completionCells())
	memory, err := budget.Reserve(ctx,
		c.problem.TableBytes(chainTables)+4*gaps.Bytes(c.rows)+keptBytes)
	if err != nil {
		return err
	}
	defer memory.Release()
	expectation, err := gaps.PrepareDraws(ctx, engine, c.problem.Network, c.rows, c.offset)
	if err != nil {
		return err
	}
	defer expectation.Close()
	tables, drawn := infer.NewFlatTables(c.problem.Network), infer.NewFlatTables(c.problem.Network)
	for c.result == nil && err == nil {
		if len(c.kept) < c.wanted {
			err = c.sweep(ctx, expectation, tables, drawn)
		} else {
			err = c.judge(ctx)
		}
	}
	return err
}

// sweep changes the chain only if it succeeds. tables and drawn are its scratch.
func (c *chain) sweep(ctx context.Context, expectation gaps.Expectation, tables, drawn infer.FlatTables) error {
	random := rand.New(rand.NewPCG(infer.Stream(0, uint64(c.sweeps)), 0))
	if err := c.drawTables(ctx, random, tables); err != nil {
		return err
	}
	if err := expectation.Draw(ctx, tables, drawn, random.Uint64()); err != nil {
		return err
	}
	copy(c.counts.Cells, drawn.Cells)
	c.sweeps++
	if c.sweeps > c.next {
		c.kept = append(c.kept, model.DeltaOf(drawn.Cells))
		c.next += c.every
		if c.slow != nil {
			c.disperse()
		}
	}
	return budget.Yield(ctx)
}

func (c *chain) drawTables(ctx context.Context, random *rand.Rand, tables infer.FlatTables) error {
	const pieceCells = 16 << 10
	c.problem.PseudoCounts(tables, c.counts)
	var pacer budget.Pacer
	for node := range c.problem.Network.Nodes {
		table, defaults, width := tables.Table(node), c.problem.Defaults.Table(node), c.problem.Network.Arity(node)
		if !c.problem.Learns(node) {
			copy(table, defaults)
			continue
		}
		for piece := range slices.Chunk(table, width*(1+pieceCells/width)) {
			drawRows(random, piece, width, func(row []float64, at int) { copy(row, defaults[at:]) })
			defaults = defaults[len(piece):]
			if err := pacer.Visit(ctx, len(piece)); err != nil {
				return err
			}
		}
	}
	return nil
}

// disperse begins a new chain, in which the slow tables know nothing of the incomplete rows.
func (c *chain) disperse() {
	copy(c.counts.Cells, c.start.Cells)
	for node, slow := range c.slow {
		if slow {
			clear(c.counts.Table(node))
		}
	}
}

// judge ends the chain, or thins it, or gives it up for dispersed ones.
func (c *chain) judge(ctx context.Context) error {
	if c.slow != nil {
		return c.finish(ctx)
	}
	correlations, err := c.correlations(ctx)
	if err != nil {
		return err
	}
	worst, work := slices.Max(correlations), float64(c.sweeps)*c.sweepWork()
	exhausted := work > mostWork || c.every == mostThinning
	switch {
	case worst <= goodCorrelation,
		worst <= fairCorrelation && work > usualWork,
		worst <= tolerableCorrelation && exhausted:
		return c.finish(ctx)
	case exhausted:
		c.slow = make([]bool, len(correlations))
		for node, correlation := range correlations {
			c.slow[node] = correlation > goodCorrelation
		}
		c.wanted = max(min(c.wanted/2, c.sweeps/fewestDispersedSweeps), fewestCompletions)
		c.every = max(c.sweeps/c.wanted, fewestDispersedSweeps)
		c.kept = nil
		c.disperse()
	default:
		half := make([]model.Delta, c.wanted/2)
		for i := range half {
			half[i] = c.kept[c.wanted%2+2*i+1]
		}
		c.kept = half
		c.every *= 2
	}
	c.next = c.sweeps + c.every - 1
	return nil
}

func (c *chain) finish(ctx context.Context) error {
	result, err := newCompletions(ctx, c.problem.Part, c.kept, c.slow != nil)
	if err == nil {
		*c = chain{result: result}
	}
	return err
}

// correlations returns, by node, the largest correlation of a cell's count between neighbouring completions.
func (c *chain) correlations(ctx context.Context) ([]float64, error) {
	network, cells := c.problem.Network, len(c.counts.Cells)
	first, before, now := make([]float64, cells), make([]float64, cells), make([]float64, cells)
	sums, squares, steps := make([]float64, cells), make([]float64, cells), make([]float64, cells)
	c.kept[0].AddTo(first, 0)
	copy(before, first)
	var pacer budget.Pacer
	for _, completion := range c.kept[1:] {
		if err := pacer.Visit(ctx, cells); err != nil {
			return nil, err
		}
		clear(now)
		completion.AddTo(now, 0)
		for cell, x := range now {
			shifted, step := x-first[cell], x-before[cell]
			sums[cell] += shifted
			squares[cell] += shifted * shifted
			steps[cell] += step * step
		}
		before, now = now, before
	}
	count, worst := float64(len(c.kept)), make([]float64, len(network.Nodes))
	for node := range worst {
		for cell := network.Offset(node); cell < network.Offset(node+1) && c.problem.Learns(node); cell++ {
			spread := squares[cell] - sums[cell]*sums[cell]/count
			if first[cell] > unresolvedCount {
				worst[node] = 1
			} else if spread > count/4 { // a count that hardly ever moves by one observation does not move its table
				worst[node] = max(worst[node], 1-steps[cell]/(2*spread))
			}
		}
	}
	return worst, nil
}
