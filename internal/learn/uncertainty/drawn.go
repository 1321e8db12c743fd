package uncertainty

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/circuit"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/parallel"
)

// drawnAnswers is a query that is answered under each of many drawn sets of tables.
type drawnAnswers struct {
	*intervals
	circuit   *circuit.Circuit
	tables    []drawnTable // those of the circuit
	workers   []drawingWorker
	summaries *summaries
	draws     int // so far
	// The states of the open targets are numbered end to end.
	firstState []int32   // by node
	skews      []float64 // by state
}

func (w *intervals) fillFromDraws(ctx context.Context) error {
	a := &drawnAnswers{intervals: w}
	var memory budget.Reservation
	defer memory.Release()
	if err := a.prepare(ctx, &memory); err != nil {
		return err
	}
	return a.fill(ctx, &memory)
}

// prepare builds the circuit, and what its tables are drawn from.
func (a *drawnAnswers) prepare(ctx context.Context, memory *budget.Reservation) (err error) {
	p := a.posterior
	question := infer.DrawnQuestion{Evidence: a.query.Evidence, Seed: a.seed}
	question.Varies = func(node int32) bool { return p.Priors[node].Learns() }
	states := 0
	a.firstState = make([]int32, len(p.Priors))
	for _, position := range a.open {
		node := a.query.Targets[position]
		question.Targets = append(question.Targets, node)
		question.Marginals = append(question.Marginals, a.answer.Marginals[position])
		a.firstState[node] = int32(states)
		states += p.Network.Arity(node)
	}
	question.Resolution, a.skews = resolutionFor(states), make([]float64, states)
	a.summaries = newSummaries(question.Marginals, a.query.Interval)
	if a.circuit, err = a.engine.Circuit(ctx, p.Network, p, question, memory); err != nil {
		return err
	}
	return a.prepareTables(ctx, memory)
}

func (a *drawnAnswers) prepareTables(ctx context.Context, memory *budget.Reservation) error {
	const sharedCells = 5000 // that repay waking another core
	read, cells := a.circuit.Tables, 0
	for _, t := range read {
		cells += len(t.Cells)
	}
	if err := memory.Grow(ctx, int64(cells)*drawnCellBytes(parallel.Cores())); err != nil {
		return err
	}
	a.tables = make([]drawnTable, len(read))
	workers := min(parallel.Cores(), 1+cells/sharedCells)
	return parallel.EachAmong(ctx, workers, len(read), func(ctx context.Context, _, i int) (err error) {
		a.tables[i], err = a.newDrawnTable(ctx, read[i].Node, read[i].Cells)
		return err
	})
}

// fill finds the intervals from a few blocks of draws, and again from more if they turn out skewed.
func (a *drawnAnswers) fill(ctx context.Context, memory *budget.Reservation) error {
	defer a.release()
	fewest, affordable := a.drawRange()
	if err := a.fillFrom(ctx, fewest, memory); err != nil {
		return err
	}
	if draws := drawsForSkews(a.skews, fewest, affordable); draws > fewest {
		return a.fillFrom(ctx, draws, memory)
	}
	return nil
}

// fillFrom draws until there are so many in all, and sets the intervals.
func (a *drawnAnswers) fillFrom(ctx context.Context, draws int, memory *budget.Reservation) error {
	const sharedWork = 5e4 // that repays waking another core
	size, passBytes := a.summaries.blockDraws(), a.circuit.PassBytes()
	first, blocks := a.draws/size, (draws-a.draws)/size
	workers := min(parallel.Cores(), blocks, 1+a.circuit.Work()*(draws-a.draws)/kernel.Draws/sharedWork)
	workers = max(min(workers, int(a.engine.QueryBytes()/passBytes)), len(a.workers), 1)
	if err := memory.Grow(ctx, int64(workers-len(a.workers))*passBytes+a.summaries.bytes(draws-a.draws)); err != nil {
		return err
	}
	a.workers = append(a.workers, make([]drawingWorker, workers-len(a.workers))...)
	a.summaries.extend(draws)
	a.draws = draws
	err := parallel.EachAmong(ctx, workers, blocks, func(ctx context.Context, worker, block int) error {
		return a.drawBlock(ctx, &a.workers[worker], (first+block)*size)
	})
	if err != nil {
		return err
	}
	return a.setIntervals(ctx)
}

// drawingWorker is one goroutine's memory.
type drawingWorker struct {
	pass    *circuit.Pass
	sampler *StratifiedSampler
}

// drawBlock answers the draws of the summaries' block that begins with one.
func (a *drawnAnswers) drawBlock(ctx context.Context, w *drawingWorker, first int) error {
	if w.pass == nil {
		w.pass, w.sampler = a.circuit.NewPass(), a.stratified(ctx, a.tables, a.query.Interval)
	}
	w.sampler.ctx = ctx
	for draw := first; draw < first+a.summaries.blockDraws(); draw += kernel.Draws {
		ratios := func(dst []float64, table int) error { return w.sampler.drawRatios(dst, table, draw) }
		visit := func(node int32, marginal []float64) { a.summaries.add(draw, int(a.firstState[node]), marginal) }
		if err := w.pass.Run(ctx, ratios, visit); err != nil {
			return err
		}
	}
	return nil
}

func (a *drawnAnswers) release() {
	for _, w := range a.workers {
		if w.pass != nil {
			w.pass.Close()
		}
	}
}

// setIntervals also sets the skews.
func (a *drawnAnswers) setIntervals(ctx context.Context) error {
	const sharedNumbers = 1e5 // that repay waking another core
	workers := min(parallel.Cores(), 1+len(a.skews)*a.draws/a.summaries.group/sharedNumbers)
	return parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		var pacer budget.Pacer
		reader := a.summaries.reader()
		from, to := parallel.Share(len(a.open), worker, workers)
		for _, position := range a.open[from:to] {
			first := int(a.firstState[a.query.Targets[position]])
			for state, probability := range a.answer.Marginals[position] {
				lower, upper := reader.interval(first + state)
				if lower > upper || probability == 1 && lower > 1-1e-12 { // the evidence leaves no doubt
					continue
				}
				a.answer.Lower[position][state], a.answer.Upper[position][state] = lower, upper
				a.skews[first+state] = skewOf(lower, probability, upper)
				if err := pacer.Visit(ctx, len(reader.least)/4); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
