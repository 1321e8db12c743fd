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
	centre    centre
	circuit   *circuit.Circuit
	tables    []drawnTable // those of the circuit
	summaries *summaries
	draws     int // so far

	circuitMemory budget.Reservation

	// The states of the open targets are numbered end to end.
	firstState []int32   // by node
	skews      []float64 // by state
}

func (w *intervals) fillFromDraws(ctx context.Context) error {
	a := &drawnAnswers{intervals: w}
	var memory budget.Reservation
	defer memory.Release()
	defer a.circuitMemory.Release()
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
	if a.centre, err = a.findCentre(ctx, memory); err != nil {
		return err
	}
	if a.completions != nil {
		asked := infer.Question{Evidence: question.Evidence, Targets: question.Targets}
		central, err := a.engine.Ask(ctx, p.Network, a.centre, asked)
		if err != nil {
			return err
		}
		question.Marginals = central.Marginals
	}
	question.Resolution, a.skews = resolutionFor(p.Spec, states), make([]float64, states)
	a.summaries = newSummaries(question.Marginals, a.query.Interval)
	if a.circuit, err = a.engine.Circuit(ctx, p.Network, a.centre, question, &a.circuitMemory); err != nil {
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
		a.tables[i], err = a.newDrawnTable(ctx, read[i].Node, a.centre.Table(read[i].Node), read[i].Cells)
		return err
	})
}

// fill finds the intervals from a few blocks of draws, and again from more if they turn out skewed.
func (a *drawnAnswers) fill(ctx context.Context, memory *budget.Reservation) error {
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
	if err := memory.Grow(ctx, a.summaries.bytes(draws-a.draws)); err != nil {
		return err
	}
	size, drawn := a.summaries.blockDraws(), a.draws
	a.summaries.extend(draws)
	a.draws = draws
	blocks, affordable := (draws-drawn)/size, int(a.engine.QueryBytes()/max(a.circuit.PassBytes(), 1))
	workers := max(min(parallel.Cores(), blocks, affordable, 1+a.circuit.Work()*(draws-drawn)/kernel.Draws/sharedWork), 1)
	err := parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		from, to := parallel.Share(blocks, worker, workers)
		return a.engine.WithPass(ctx, a.posterior.Network, a.circuit, func(pass *circuit.Pass) error {
			return a.draw(ctx, pass, drawn+from*size, drawn+to*size)
		})
	})
	if err != nil {
		return err
	}
	return a.setIntervals(ctx)
}

// draw adds a range of draws to the summaries.
func (a *drawnAnswers) draw(ctx context.Context, pass *circuit.Pass, from, to int) error {
	sampler := a.stratified(ctx, a.tables, a.query.Interval)
	for first := from; first < to; first += kernel.Draws {
		ratios := func(dst []float64, table int) error { return sampler.drawRatios(dst, table, first) }
		visit := func(node int32, marginal []float64) { a.summaries.add(first, int(a.firstState[node]), marginal) }
		if err := pass.Run(ctx, ratios, visit); err != nil {
			return err
		}
	}
	return nil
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
					lower, upper = probability, probability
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
