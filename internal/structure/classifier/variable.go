package classifier

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/learn/tuned"
	"github.com/bayesd/bayesd/internal/model"
)

// maxNumberedClasses is the most states of a target whose numbers may be mere names, as those of digits are.
const maxNumberedClasses = 10

// variable is one column of data.
type variable struct {
	cells   []model.State
	states  int
	counts  []float64 // by state
	numbers []float64 // by state, or nil
	gaps    bool
	starts  []int // see Node
}

func (d *data) newVariable(node int, rows []int) *variable {
	column, cells := d.Columns[node], d.Rows.Column(node)
	v := &variable{states: column.States, numbers: column.Numbers}
	v.cells, v.counts = make([]model.State, len(rows)), make([]float64, v.states)
	for i, row := range rows {
		v.cells[i] = cells[row]
		if cells[row] == model.Missing {
			v.gaps = true
		} else {
			v.counts[cells[row]] += d.weights[i]
		}
	}
	return v
}

// ordered reports whether some states are nearer to each other than others.
func (v *variable) ordered() bool { return v.numbers != nil && v.states > 2 }

// shares estimates the probability of each state.
func (v *variable) shares() []float64 {
	shares := slices.Clone(v.counts)
	floats.AddConst(tuned.BaseRatePrior, shares)
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// merged returns the first rows of an ordered variable, with the states from each start up to the next made one.
func (v *variable) merged(starts []int, rows int) *variable {
	m := &variable{states: len(starts), gaps: v.gaps, starts: starts, cells: make([]model.State, rows)}
	m.counts, m.numbers = make([]float64, m.states), make([]float64, m.states)
	stateOf := make([]model.State, v.states)
	state := 0
	for old, count := range v.counts {
		if state+1 < len(starts) && old == starts[state+1] {
			state++
		}
		stateOf[old] = model.State(state)
		m.counts[state] += count
		if count > 0 {
			share := count / m.counts[state]
			m.numbers[state] = (1-share)*m.numbers[state] + share*v.numbers[old]
		}
	}
	for i, old := range v.cells[:rows] {
		m.cells[i] = model.Missing
		if old != model.Missing {
			m.cells[i] = stateOf[old]
		}
	}
	return m
}

// crossed returns the variable whose states are the pairs of those of two, in so many rows.
func crossed(a, b *variable, rows int) *variable {
	c := &variable{states: a.states * b.states, cells: make([]model.State, rows)}
	for i := range c.cells {
		c.cells[i] = a.cells[i]*model.State(b.states) + b.cells[i]
		if max(a.cells[i], b.cells[i]) == model.Missing {
			c.cells[i] = model.Missing
		}
	}
	return c
}

// sampleFirst moves a random sample to the front. Both parts stay in order, so that they are read quickly.
func sampleFirst(rows []int, size int) {
	if size == len(rows) {
		return
	}
	random := rand.New(rand.NewPCG(1, 1))
	rest := make([]int, 0, len(rows)-size)
	taken := 0
	for i, row := range rows {
		if random.IntN(len(rows)-i) < size-taken {
			rows[taken] = row
			taken++
		} else {
			rest = append(rest, row)
		}
	}
	copy(rows[taken:], rest)
}
