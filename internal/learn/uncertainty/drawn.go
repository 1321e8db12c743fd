package uncertainty

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/circuit"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/parallel"
)

var resolution = circuit.Resolution{Common: 3000, Rare: 100}

var drawsFor = (*drawnAnswers).drawRange

// drawnAnswers is a query that is answered under each of many drawn sets of tables.
type drawnAnswers struct {
	*intervals
	circuit *circuit.Circuit
	tables  []drawnTable // those of the circuit
	workers []drawingWorker
	tails   *tails
	draws   int // so far
	// The states of the open targets are numbered end to end.
	firstState []int32 // by node
	states     int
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
	question := infer.DrawnQuestion{Evidence: a.query.Evidence, Resolution: resolution, Seed: a.seed}
	question.Varies = func(node int32) bool { return p.Priors[node].Learns() }
	a.firstState = make([]int32, len(p.Priors))
	for _, position := range a.open {
		node := a.query.Targets[position]
		question.Targets = append(question.Targets, node)
		question.Marginals = append(question.Marginals, a.answer.Marginals[position])
		a.firstState[node] = int32(a.states)
		a.states += p.Network.Arity(node)
	}
	if a.circuit, err = a.engine.Circuit(ctx, p.Network, p, question, memory); err != nil {
		return err
	}
	var pacer budget.Pacer
	a.tables = make([]drawnTable, len(a.circuit.Tables))
	for i, t := range a.circuit.Tables {
		if err := memory.Grow(ctx, int64(len(t.Cells))*drawnCellBytes(parallel.Cores())); err != nil {
			return err
		}
		if a.tables[i], err = a.newDrawnTable(ctx, t.Node, t.Cells, &pacer); err != nil {
			return err
		}
	}
	return nil
}

// drawRange returns the draws that symmetric answers need, and those that skewed ones may have: twice as many,
// or as many as cost 25 plain queries. Narrow and wide intervals need more for the same precision.
func (a *drawnAnswers) drawRange() (fewest, most int) {
	const plainQueries, mostBlocks = 25, 32
	// In the unit of infer.Result.Work.
	const perRequest, perState, perSlot, perDrawnState = 3e5, 250, 10, 100
	level := a.query.Interval
	blocks := 2 * max(min(0.05/(1-level), 100), min(0.8/level, 8), 1)
	if a.completions != nil { // draws of gaps are not stratified
		blocks *= 2
	}
	plain := perRequest + a.answer.Work + perState*float64(a.states)
	perBlock := float64(perSlot*a.circuit.Work()+perDrawnState*a.states) * strata / kernel.Draws
	affordable := math.Floor(min(plainQueries*plain/perBlock, mostBlocks))
	return wholeBlocks(blocks * strata), wholeBlocks(max(2*blocks, affordable) * strata)
}

// fill finds the intervals from a few blocks of draws, and again from more if any turns out skewed.
func (a *drawnAnswers) fill(ctx context.Context, memory *budget.Reservation) error {
	a.tails = newTails(a.states, a.query.Interval)
	fewest, most := drawsFor(a)
	skew, err := a.fillFrom(ctx, fewest, memory)
	if err != nil {
		return err
	}
	// The standard error of an end is about 0.7 × skew ÷ √draws of the width.
	const plainSkew = 1.25
	if draws := min(wholeBlocks(float64(fewest)*min(skew*skew/plainSkew/plainSkew, 64)), most); draws > fewest {
		_, err = a.fillFrom(ctx, draws, memory)
	}
	return err
}

// fillFrom draws until there are so many in all, and sets the intervals. It returns the largest skew among them.
func (a *drawnAnswers) fillFrom(ctx context.Context, draws int, memory *budget.Reservation) (float64, error) {
	const sharedWork = 5e4 // that repays waking another core
	size, passBytes := a.tails.blockDraws(), a.circuit.PassBytes()
	first, blocks := a.draws/size, (draws-a.draws)/size
	workers := min(parallel.Cores(), blocks, 1+a.circuit.Work()*(draws-a.draws)/kernel.Draws/sharedWork)
	workers = max(min(workers, int(a.engine.QueryBytes()/passBytes)), len(a.workers), 1)
	if err := memory.Grow(ctx, int64(workers-len(a.workers))*passBytes+a.tails.bytes(draws-a.draws)); err != nil {
		return 0, err
	}
	a.workers = append(a.workers, make([]drawingWorker, workers-len(a.workers))...)
	a.tails.extend(draws)
	a.draws = draws
	err := parallel.EachAmong(ctx, workers, blocks, func(ctx context.Context, worker, block int) error {
		return a.drawBlock(ctx, &a.workers[worker], (first+block)*size)
	})
	if err != nil {
		return 0, err
	}
	return a.setIntervals(ctx)
}

// drawingWorker is one goroutine's memory.
type drawingWorker struct {
	pass    *circuit.Pass
	sampler *StratifiedSampler
}

// drawBlock answers the draws of the tails' block that begins with one.
func (a *drawnAnswers) drawBlock(ctx context.Context, w *drawingWorker, first int) error {
	if w.pass == nil {
		w.pass, w.sampler = a.circuit.NewPass(), a.stratified(ctx, a.tables, a.query.Interval)
	}
	w.sampler.ctx = ctx
	for draw := first; draw < first+a.tails.blockDraws(); draw += kernel.Draws {
		ratios := func(dst []float64, table int) error { return w.sampler.drawRatios(dst, table, draw) }
		visit := func(node int32, marginal []float64) { a.tails.addSlots(draw, int(a.firstState[node]), marginal) }
		if err := w.pass.Run(ctx, ratios, visit); err != nil {
			return err
		}
	}
	return nil
}

// setIntervals returns the largest skew: how many times further one end lies from the answer than the other.
func (a *drawnAnswers) setIntervals(ctx context.Context) (float64, error) {
	const negligibleWidth, sharedDraws = 1e-9, 1e5
	workers := min(parallel.Cores(), 1+a.states*a.draws/a.tails.group/sharedDraws)
	skews := make([]float64, workers)
	err := parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		var pacer budget.Pacer
		reader, skew := a.tails.reader(), 1.0
		from, to := parallel.Share(len(a.open), worker, workers)
		for _, position := range a.open[from:to] {
			first := int(a.firstState[a.query.Targets[position]])
			for state, probability := range a.answer.Marginals[position] {
				lower, upper := reader.interval(first + state)
				if lower > upper || probability == 1 && lower > 1-1e-12 { // it was never drawn, or is certain
					continue
				}
				a.answer.Lower[position][state], a.answer.Upper[position][state] = lower, upper
				if below, above := probability-lower, upper-probability; upper-lower > negligibleWidth {
					skew = max(skew, max(below, above)/max(min(below, above), 0))
				}
				if err := pacer.Visit(ctx, len(reader.least)/4); err != nil {
					return err
				}
			}
		}
		skews[worker] = skew
		return nil
	})
	return slices.Max(skews), err
}
