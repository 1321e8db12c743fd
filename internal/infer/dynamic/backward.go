package dynamic

import (
	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/run"
)

// belief is the mass that the states of an interface have, given the whole sequence.
// Products with matrices keep it as a ratio to the forward message, which needs no division.
type belief struct {
	cells, next []float64 // with room for the widest message
	isRatio     bool
}

func (b *belief) advance(isRatio bool) { b.cells, b.next, b.isRatio = b.next, b.cells, isRatio }

// mass returns the belief as masses, in dst unless it is that already.
func (b *belief) mass(dst []float64, forward message) []float64 {
	size := len(forward.cells)
	if !b.isRatio {
		return b.cells[:size]
	}
	return floats.MulTo(dst[:size], b.cells[:size], forward.cells)
}

// toRatio divides masses by a plain message.
func (b *belief) toRatio(forward []float64) {
	for i, x := range forward {
		if x > 0 {
			b.cells[i] /= x
		}
	}
}

// eachSegmentBack calls visit with each segment of the sequence just walked, from the last to the first.
func (w *walker) eachSegmentBack(visit func() error) error {
	err := visit()
	for i := len(w.checkpoints) - 1; i >= 0 && err == nil; i-- {
		to := w.from
		w.begin(w.checkpoints[i].from, w.checkpoints[i].entry)
		if _, err := w.fillSegment(to); err != nil {
			return err
		}
		err = visit()
	}
	return err
}

// walkBack passes a weight from the end of the sequence just walked to its start. If visit is not nil,
// it gets each step's position and index in the segment, and the mass of its outgoing states.
func (w *walker) walkBack(weight float64, visit func(position, index int, mass []float64) error) error {
	w.belief.cells[0], w.belief.isRatio = weight, false // the last step leaves no message
	return w.eachSegmentBack(func() (err error) {
		for last := len(w.marks) - 1; last > 0 && err == nil; {
			steps := max(int(w.marks[last].chained), 1)
			if visit != nil || w.pick != nil {
				steps = 1
			}
			if visit != nil {
				err = visit(w.from+last-1, last-1, w.belief.mass(w.belief.next, w.message(last)))
			}
			if err == nil {
				err = w.stepBack(last, steps)
			}
			last -= steps
		}
		return err
	})
}

// stepBack moves the belief from the message with an index over some steps, which are one or of one chain.
func (w *walker) stepBack(last, steps int) error {
	number := w.kindAt[w.from+last-1]
	k := &w.kinds[number]
	switch {
	case w.marks[last].chained == 0:
		if err := w.backDirectly(number, w.message(last-1), w.belief.mass(w.belief.cells, w.message(last))); err != nil {
			return err
		}
	case w.pick != nil:
		w.chooseBack(k, w.message(last-1).cells)
	default:
		w.shareBack(k, last, steps)
	}
	return w.spend(k, steps)
}

// shareBack adds to each cell of the steps' sums its mass, divided by the matrix's own cell.
// What pads the belief meets only the zeros that pad the matrices.
func (w *walker) shareBack(k *kind, last, steps int) {
	b := &w.belief
	if !b.isRatio {
		b.toRatio(w.message(last).cells)
	}
	if divisor := w.marks[last].divisor; divisor != 1 {
		floats.Scale(1/divisor, b.cells[:k.outCells])
	}
	first := last - steps
	vectors := w.cells[w.marks[first].at:]
	kernel.Backward(b.cells, b.next, vectors, w.matrices, w.sums, w.places[first:last], k.inCells, k.padded)
	if steps%2 == 1 {
		b.advance(true)
	}
	b.isRatio = true
	for i, x := range vectors[:k.inCells] { // the ratio of an impossible state could grow without bound
		if x == 0 {
			b.cells[i] = 0
		}
	}
}

// chooseBack has pick divide the mass of each outgoing state among the incoming ones,
// and adds those masses to the kind's sums.
func (w *walker) chooseBack(k *kind, before []float64) {
	both := w.belief.next[:2*len(before)]
	masses, weights := both[:len(before)], both[len(before):]
	clear(masses)
	for out, mass := range w.belief.cells[:k.outCells] {
		if mass == 0 {
			continue
		}
		for in, x := range before {
			weights[in] = x * k.matrix[in*k.padded+out]
		}
		w.pick(weights, mass)
		for in, share := range weights {
			masses[in] += share
			w.sums[k.place+in*k.padded+out] += share
		}
	}
	w.belief.advance(false)
}

func (w *walker) backDirectly(number int32, before message, mass []float64) error {
	k, weight := &w.kinds[number], floats.Sum(mass)
	if w.goal == expecting {
		w.countConstants(k.pattern, w.row(number), weight)
	}
	w.neighbours = stepNeighbours{row: [1]run.Row{{Index: number, Weight: weight}}, before: before, mass: mass}
	return w.solve(k.pattern, passing, w.rows, w.neighbours.row[:], &w.neighbours, func() error {
		err := w.divide(w.pick)
		w.belief.next[0] = weight
		copy(w.belief.next, w.runner.IncomingMass())
		w.belief.advance(false)
		return err
	})
}
