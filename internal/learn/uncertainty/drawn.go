package uncertainty

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/circuit"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/parallel"
)

// mostDrawnBytes bounds a worker's memory for drawn answers. Past it, states take turns.
const mostDrawnBytes = 64 << 20

var resolution = circuit.Resolution{Common: 3000, Rare: 100}

var drawsFor = func(a *drawnAnswers) int { return wholeBlocks(float64(DrawsFor(a.query.Interval))) }

// drawnAnswers is a query that is answered under each of many drawn sets of tables.
type drawnAnswers struct {
	*intervals
	circuit *circuit.Circuit
	tables  []drawnTable // those of the circuit
	draws   int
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
	a.draws = drawsFor(a)
	perTurn := int(mostDrawnBytes / tailBytes(a.query.Interval, a.draws))
	for first := 0; first < a.states; first += perTurn {
		if err := a.fillTurn(ctx, first, min(perTurn, a.states-first)); err != nil {
			return err
		}
	}
	return nil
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

func wholeBlocks(draws float64) int { return strata * int(math.Ceil(draws/strata-1e-9)) }

// fillTurn finds the intervals of so many states.
func (a *drawnAnswers) fillTurn(ctx context.Context, first, count int) error {
	const sharedWork = 5e4 // that repays waking another core
	level, passes := a.query.Interval, a.draws/kernel.Draws
	bytes := int64(count)*tailBytes(level, a.draws) + a.circuit.PassBytes()
	workers := min(parallel.Cores(), passes, 1+a.circuit.Work()*passes/sharedWork)
	workers = max(min(workers, int(a.engine.QueryBytes()/bytes)), 1)
	memory, err := budget.Reserve(ctx, int64(workers)*bytes)
	if err != nil {
		return err
	}
	defer memory.Release()
	drawn := make([][]tails, workers)
	err = parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		drawn[worker] = newTails(count, level, a.draws)
		pass, sampler := a.circuit.NewPass(), a.stratified(ctx, a.tables, level)
		from, to := parallel.Share(passes, worker, workers)
		for number := from; number < to; number++ {
			draw := func(dst []float64, table int) error { return sampler.drawRatios(dst, table, number*kernel.Draws) }
			visit := func(node int32, marginal []float64) {
				addMarginal(drawn[worker], int(a.firstState[node])-first, marginal)
			}
			if err := pass.Run(ctx, draw, visit); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return a.setIntervals(ctx, first, drawn)
}

// addMarginal adds the draws of a target's states to the tails from first on, as far as there are any.
func addMarginal(drawn []tails, first int, marginal []float64) {
	for state := max(-first, 0); state < min(len(marginal)/kernel.Draws, len(drawn)-first); state++ {
		own := &drawn[first+state]
		for _, probability := range kernel.Slot(marginal, int32(state)) {
			if probability < own.low || probability > own.high { // spares most calls
				own.add(probability)
			}
		}
	}
}

// setIntervals takes each worker's tails of the states from first on.
func (a *drawnAnswers) setIntervals(ctx context.Context, first int, drawn [][]tails) error {
	var pacer budget.Pacer
	for _, position := range a.open {
		from, marginal := int(a.firstState[a.query.Targets[position]])-first, a.answer.Marginals[position]
		for state := max(-from, 0); state < min(len(marginal), len(drawn[0])-from); state++ {
			all := &drawn[0][from+state]
			for _, other := range drawn[1:] {
				all.merge(&other[from+state])
			}
			if len(all.values) == 0 { // the evidence leaves the target only one state
				continue
			}
			lower, upper := all.interval(a.query.Interval, a.draws)
			if marginal[state] == 1 && lower > 1-1e-12 { // rounding must not make a certain state uncertain
				lower, upper = 1, 1
			}
			a.answer.Lower[position][state], a.answer.Upper[position][state] = min(lower, 1), min(upper, 1)
			if err := pacer.Visit(ctx, len(drawn)*cap(all.values)); err != nil {
				return err
			}
		}
	}
	return nil
}
