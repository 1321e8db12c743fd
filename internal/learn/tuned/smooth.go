package tuned

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// decay is the factor by which a count weighs less in each further state of an axis. The width is the share of all
// states over which it falls to 1/e.
func (a Axis) decay(width float64) float64 {
	if !a.Ordered {
		return 0
	}
	return math.Exp(-1 / (width * float64(a.States)))
}

// spread sets each cell to the sum of those along an axis, each times decay to the power of its distance. The state
// that stands for gaps has no neighbours.
func spread(cells []float64, stride int, a Axis, decay float64) {
	if decay == 0 {
		return
	}
	for block := range slices.Chunk(cells, stride*a.Length) {
		block = block[:stride*a.States]
		for i := stride; i < len(block); i++ {
			block[i] += decay * block[i-stride]
		}
		for i := len(block) - stride - 1; i >= 0; i-- {
			block[i] = (1-decay*decay)*block[i] + decay*block[i+stride]
		}
	}
}

// smoothed is counts that have been spread over neighbouring states.
type smoothed struct {
	cells  []float64
	totals []float64 // by row
	own    []float64 // by state of the node: the share of a count that stays in it
}

// smooth spreads counts along the node and its parents. A row lends its counts to the rows beside it, but within a row
// they keep their sum, and go to the states in proportion to their shares. So a heap does not spill over.
func smooth(counts []float64, axes []Axis, shares []float64, width float64) smoothed {
	node := axes[0]
	decay := node.decay(width)
	reach := slices.Clone(shares)
	spread(reach, 1, node, decay)
	s := smoothed{cells: slices.Clone(counts), own: floats.DivTo(make([]float64, node.States), shares, reach)}
	stride := node.States
	for _, a := range axes[1:] {
		spread(s.cells, stride, a, a.decay(width))
		stride *= a.Length
	}
	s.totals = make([]float64, len(counts)/node.States)
	for row := range s.totals {
		cells := s.cells[row*node.States:][:node.States]
		s.totals[row] = floats.Sum(cells)
		if decay > 0 && s.totals[row] > 0 {
			floats.Div(cells, reach)
			spread(cells, 1, node, decay)
			floats.Mul(cells, shares)
		}
	}
	return s
}

// acrossClasses also lends each class's counts to the classes beside it.
func (s smoothed) acrossClasses(class Axis, decay float64) smoothed {
	if decay == 0 {
		return s
	}
	s.cells, s.totals = slices.Clone(s.cells), slices.Clone(s.totals)
	spread(s.cells, len(s.cells)/class.States, class, decay)
	spread(s.totals, len(s.totals)/class.States, class, decay)
	return s
}

// place is a cell of a table.
type place struct{ row, state int }

// mean is a cell's posterior mean under a prior with a centre and a strength, once a weight has been taken out of it.
func (s *smoothed) mean(at place, taken, centre, strength float64) float64 {
	count := s.cells[at.row*len(s.own)+at.state] - taken*s.own[at.state]
	return (max(0, count) + strength*centre) / (s.totals[at.row] - taken + strength)
}
