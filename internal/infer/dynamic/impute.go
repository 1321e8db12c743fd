package dynamic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// Impute fills the gaps of each sequence with their most probable states together: the Viterbi path.
func (m Model) Impute(ctx context.Context, sequences model.Rows) (*Answers, error) {
	s, answers := newSeries(m.Engine, m.Network, sequences, imputing), new(Answers)
	s.targets = m.Network.Step().Order
	onPath := func(row []model.State) { // any state will do, since only the gaps count
		for _, node := range m.Network.Dynamics.Interface {
			row[node], row[m.Network.Dynamics.Before[node]] = 0, 0
		}
	}
	return answers, m.answer(ctx, s, answers, onPath, asker{answer: writeChoices}, func(w *walker, sequence int) error {
		possible, err := w.walkForward(sequence, nil)
		if err != nil || !possible {
			answers.FailedFrom[sequence], _ = s.span(sequence)
			return err
		}
		return w.impute(sequence)
	})
}

// impute first fills the interface along the best path. The other gaps of a step then depend on no other step.
func (w *walker) impute(sequence int) error {
	w.pick = run.ChooseBest
	state := floats.MaxIdx(w.message(len(w.marks) - 1).cells)
	err := w.eachSegmentBack(func() (err error) {
		state, err = w.traceSegment(state)
		return err
	})
	if err != nil || !model.HasGap(w.sequences.Row(sequence)[w.nodes:]) {
		return err
	}
	from, to := w.span(sequence)
	for position := from; position < to && err == nil; position++ {
		if slices.Contains(w.cellsAt(position), model.Missing) {
			err = w.ask(sequence, position, message{}, nil)
		}
	}
	return err
}

// traceSegment follows the best path from a joint state that leaves the segment to the one that enters it.
func (w *walker) traceSegment(state int) (int, error) {
	for index := len(w.marks) - 2; index >= 0; index-- {
		number := w.kindAt[w.from+index]
		k := &w.kinds[number]
		if steps := int(w.marks[index+1].chained); steps > 0 {
			index -= steps - 1
			state = w.traceChain(k.pattern, index, steps, state)
			continue
		}
		w.writeStates(w.cellsAt(w.from+index), k.out, state)
		mass := w.belief.cells[:k.outCells]
		clear(mass)
		mass[state] = 1
		if err := w.backDirectly(number, w.message(index), mass); err != nil {
			return 0, err
		}
		state = floats.MaxIdx(w.belief.cells[:k.inCells])
	}
	return state, budget.Yield(w.ctx)
}

// traceChain is traceSegment for the steps of one chain, from the one with an index on.
func (w *walker) traceChain(p *pattern, first, steps, state int) int {
	path := w.places[first:][:steps]
	state = traceBack(path, w.cells[w.marks[first].at:], w.matrices, p.inCells, p.padded, state)
	cells := w.sequences.Cells[(w.from+first)*w.nodes:]
	for step, state := range path {
		w.writeStates(cells[step*w.nodes:], p.out, int(state))
	}
	return state
}

// traceBack replaces the place of each step's matrix by the state that leaves the step, from the last, and returns
// the state that enters the first. The messages that enter the steps lie a width apart.
func traceBack(places []int32, messages, matrices []float64, rows, width, state int) int {
	for step := len(places) - 1; step >= 0; step-- {
		column := matrices[int(places[step])+state:]
		places[step] = int32(state)
		state = bestBefore(messages[step*width:][:rows], column, width)
	}
	return state
}

// writeStates sets the cells of some nodes to a joint state of them, the last changing fastest.
func (w *walker) writeStates(cells []model.State, nodes []int32, state int) {
	for i := len(nodes) - 1; i > 0; i-- {
		arity := w.network.Arity(int(nodes[i]))
		cells[nodes[i]] = model.State(state % arity)
		state /= arity
	}
	if len(nodes) > 0 {
		cells[nodes[0]] = model.State(state)
	}
}

// bestBefore returns the first incoming state with the largest product of the message and a column of a matrix.
// Numbers ≥ 0 are ordered as their bits are, and comparing those needs no branch to mispredict.
func bestBefore(before, column []float64, stride int) (best int) {
	var largest uint64
	for in, x := range before {
		product := math.Float64bits(x*column[in*stride]) << 1 // without the sign that a 0 may have
		if product > largest {
			best = in
		}
		largest = max(largest, product)
	}
	return best
}

func writeChoices(w *walker) error {
	err := w.runner.Choose(run.ChooseBest)
	w.runner.WriteChoices(&w.asker.grid)
	for _, row := range w.runner.Batch {
		copy(w.cellsAt(w.asker.steps[row.Index].position), w.asker.row(row.Index))
	}
	return err
}
