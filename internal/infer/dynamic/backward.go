package dynamic

import (
	"slices"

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

// ratio returns the belief as ratios to a plain message, padded with zeros.
func (b *belief) ratio(forward []float64, padded int) []float64 {
	if !b.isRatio {
		for i, x := range forward {
			if x > 0 {
				b.cells[i] /= x
			}
		}
	}
	for i := len(forward); i < padded; i++ {
		b.cells[i] = 0
	}
	return b.cells[:padded]
}

// walkBack passes a weight from the end of the sequence just walked to its start. If visit is not nil,
// it gets each step's position and index in the segment, and the mass of its outgoing states.
func (w *walker) walkBack(weight float64, visit func(position, index int, mass []float64) error) error {
	last := w.message(len(w.marks) - 1)
	mass := w.belief.cells[:len(last.cells)]
	last.write(mass, 1, false)
	if w.pick == nil {
		floats.Scale(weight/floats.Sum(mass), mass)
	} else {
		w.pick(mass, weight)
	}
	w.belief.isRatio = false
	if err := w.backThroughSegment(visit); err != nil {
		return err
	}
	for _, earlier := range slices.Backward(w.checkpoints) {
		to := w.from
		w.begin(earlier.from, earlier.entry)
		if _, err := w.fillSegment(to); err != nil {
			return err
		}
		if err := w.backThroughSegment(visit); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) backThroughSegment(visit func(position, index int, mass []float64) error) (err error) {
	for index := len(w.marks) - 2; index >= 0 && err == nil; index-- {
		number := w.kindAt[w.from+index]
		k, own := &w.kinds[number], &w.marks[index+1]
		before, after := w.message(index), w.message(index+1)
		if visit != nil {
			if err := visit(w.from+index, index, w.belief.mass(w.belief.next, after)); err != nil {
				return err
			}
		}
		switch {
		case own.direct:
			err = w.backDirectly(number, before, w.belief.mass(w.belief.cells, after))
		case w.pick != nil:
			w.chooseBack(k, before.cells)
		default:
			w.shareBack(k, before.cells, w.belief.ratio(after.cells, k.padded), own.divisor)
		}
		if err == nil {
			err = w.spend(k)
		}
	}
	return err
}

// shareBack adds to each cell of the kind's sums its mass, divided by the matrix's own cell.
func (w *walker) shareBack(k *kind, before, ratio []float64, divisor float64) {
	if divisor != 1 {
		floats.Scale(1/divisor, ratio)
	}
	kernel.Backward(w.belief.next, before, k.matrix, ratio, w.sums[k.place:])
	if !k.positive { // the ratio of an impossible state could grow without bound
		for i, x := range before {
			if x == 0 {
				w.belief.next[i] = 0
			}
		}
	}
	w.belief.advance(true)
}

// chooseBack has pick divide the mass of each outgoing state among the incoming ones,
// and adds those masses to the kind's sums, if there are any.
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
			if share > 0 && w.sums != nil {
				w.sums[k.place+in*k.padded+out] += share
			}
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
