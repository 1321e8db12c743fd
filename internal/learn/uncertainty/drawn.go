package uncertainty

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// mostDrawnBytes bounds a worker's memory for drawn answers. Past it, states take turns.
const mostDrawnBytes = 64 << 20

// drawnState is a state of one of a query's targets.
type drawnState struct{ position, state int }

// fillFromDraws answers the query under each of many drawn sets of tables.
func (w *intervals) fillFromDraws(ctx context.Context) error {
	var states []drawnState
	for _, position := range w.open {
		for state := range w.answer.Marginals[position] {
			states = append(states, drawnState{position, state})
		}
	}
	for turn := range slices.Chunk(states, int(mostDrawnBytes/tailBytes(w.query.Interval))) {
		if err := w.fillTurn(ctx, turn); err != nil {
			return err
		}
	}
	return nil
}

func (w *intervals) fillTurn(ctx context.Context, states []drawnState) error {
	level := w.query.Interval
	bytes := int64(len(states)) * tailBytes(level)
	workers := min(parallel.Cores(), int(2*mostDrawnBytes/bytes))
	memory, err := budget.Reserve(ctx, int64(workers)*bytes)
	if err != nil {
		return err
	}
	defer memory.Release()
	drawn := make([][]tails, workers)
	err = parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		drawn[worker] = newTails(len(states), level)
		from, to := parallel.Share(DrawsFor(level), worker, workers)
		return w.answerDraws(ctx, states, drawn[worker], from, to)
	})
	if err != nil {
		return err
	}
	var pace gaps.Pace
	for i, at := range states {
		all := &drawn[0][i]
		for _, other := range drawn[1:] {
			all.merge(&other[i])
		}
		w.answer.Lower[at.position][at.state], w.answer.Upper[at.position][at.state] = all.interval(level)
		if err := pace.Step(ctx, workers*cap(all.values)); err != nil {
			return err
		}
	}
	return nil
}

// answerDraws adds the probabilities of some states under a range of the draws to their tails.
func (w *intervals) answerDraws(ctx context.Context, states []drawnState, drawn []tails, from, to int) error {
	first, last := states[0].position, states[len(states)-1].position
	question := infer.Question{
		Evidence: w.query.Evidence, Targets: w.query.Targets[first : last+1], Possible: true, HeldTables: 1,
	}
	prepared, err := w.engine.Prepare(ctx, w.posterior.Network, w.posterior, question)
	if err != nil {
		return err
	}
	defer prepared.Close()
	tables, runs := prepared.NewTables(), w.reachedRows(prepared.Nodes())
	var pace gaps.Pace
	for index := from; index < to; index++ {
		random := w.random(index, 0)
		for _, run := range runs {
			cells := w.drawRun(random, tables.Table(run.node), index, run)
			if err := pace.Step(ctx, cells); err != nil {
				return err
			}
		}
		result, err := prepared.Answer(tables)
		if err != nil {
			return err
		}
		for i, at := range states {
			drawn[i].add(result.Marginals[at.position-first][at.state])
		}
	}
	return nil
}

// rowRun is consecutive rows of a node's table.
type rowRun struct{ node, first, count int }

// reachedRows returns the rows that agree with the given parents. No other is read, so none other is drawn.
func (w *intervals) reachedRows(nodes []int32) (runs []rowRun) {
	const mostRunCells = 16 << 10
	network := w.posterior.Network
	states := make([]model.State, len(network.Nodes))
	disagrees := func(parent int) bool { return w.given[parent] != model.Missing && w.given[parent] != states[parent] }
	for _, number := range nodes {
		node := int(number)
		width, last := network.Arity(node), -1 // last is the run that the next row would extend
		for row := range network.TableRows(node) {
			network.FamilyStates(states, node, row*width)
			switch {
			case slices.ContainsFunc(network.Nodes[node].Parents, disagrees):
				last = -1
			case last >= 0 && runs[last].count*width < mostRunCells:
				runs[last].count++
			default:
				last = len(runs)
				runs = append(runs, rowRun{node, row, 1})
			}
		}
	}
	return runs
}

// drawRun draws some rows of a table, and returns the number of their cells. Of an observed node only one
// state is read, so the pseudo-counts of the others are pooled, which leaves its distribution as it is.
func (w *intervals) drawRun(random *rand.Rand, table []float64, index int, run rowRun) int {
	width := w.posterior.Network.Arity(run.node)
	cells := table[run.first*width:][:run.count*width]
	w.pseudoCounts(cells, index, run.node, run.first)
	if state := int(w.given[run.node]); state < width && width > 2 {
		for row := range slices.Chunk(cells, width) {
			own := row[state]
			row[state] = 0
			others := gaps.Sum(row)
			clear(row)
			row[state], row[(state+1)%width] = own, others
		}
	}
	w.drawFrom(random, cells, run.node, run.first)
	return len(cells)
}
