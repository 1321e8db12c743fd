package dynamic

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// cellsPerYield is a fraction of a millisecond of work.
const cellsPerYield = 1 << 16

// sortSteps finds the kind of each step, and the pattern of each kind.
func (s *series) sortSteps(ctx context.Context) error {
	positions := len(s.sequences.Cells) / s.nodes
	if err := s.memory.Grow(ctx, 4*int64(positions)); err != nil {
		return err
	}
	s.kindAt = make([]int32, positions)
	sorter := sorter{series: s, shortcut: s.newShortcut(), row: make([]model.State, s.rows.RowStep)}
	for sequence := range s.sequences.Len() {
		if err := sorter.sortSequence(ctx, sequence); err != nil {
			return err
		}
	}
	s.rows.Cells = sorter.index.Rows.Cells
	return s.findPatterns(ctx)
}

// sorter is the state of sortSteps.
type sorter struct {
	*series
	*shortcut
	index model.RowIndex
	row   []model.State
	pacer budget.Pacer
}

func (s *sorter) sortSequence(ctx context.Context, sequence int) error {
	from, to := s.span(sequence)
	for position := from; position < to; {
		var role model.State
		if position == from && !s.network.Dynamics.Continues(s.cellsAt(from-1)) {
			role = opens
		}
		if position == to-1 && s.goal != imputing { // a path ends in a choice from the last message
			role |= closes
		}
		known := s.at(s.sequences.Cells, position*s.nodes, role)
		if *known == 0 {
			var err error
			if *known, err = s.lookUp(ctx, position, role); err != nil {
				return err
			}
		}
		s.kindAt[position] = *known - 1
		s.kinds[*known-1].steps++
		next := s.sortKnown(position+1, min(to-1, position+cellsPerYield/len(s.row)))
		if err := s.pacer.Spend(ctx, 16*(next-position)*len(s.row)); err != nil {
			return err
		}
		position = next
	}
	return nil
}

// sortKnown sorts steps without a role up to one that the shortcut does not know, and returns that one's position.
func (s *sorter) sortKnown(from, to int) int {
	if s.known == nil {
		return from
	}
	for size := 8; from < to; size = min(2*size, 1024) { // so that little is lost where unknown steps are many
		kindAt := s.kindAt[from:min(from+size, to)]
		clear(kindAt)
		for _, d := range s.digits {
			d.addTo(kindAt, s.sequences.Cells[from*s.nodes+d.distance:], s.nodes)
		}
		sorted := s.translate(kindAt, s.kinds)
		from += sorted
		if sorted < len(kindAt) {
			break
		}
	}
	return from
}

// lookUp returns 1 + the kind of a step, which may be new.
func (s *sorter) lookUp(ctx context.Context, position int, role model.State) (int32, error) {
	s.fillRow(s.row, position, nil)
	s.row[len(s.row)-1] = role
	number := s.index.Number(s.row)
	if number < len(s.kinds) {
		return int32(number) + 1, nil
	}
	const bytesPerKind = 200 // with its entry in the index, and room to grow
	s.kinds = append(s.kinds, kind{transfer: transfer{bits: noBound}})
	return int32(number) + 1, s.memory.Grow(ctx, int64(bytesPerKind+4*len(s.row)))
}

// shortcut remembers kinds by a step's cells read as the digits of a number, where such numbers are few.
type shortcut struct {
	digits []digit
	known  []int32 // by number: 1 + the kind, or 0
	unused int32
}

// digit is a cell at some distance from a step's first. A gap is its 0.
type digit struct{ distance, weight int }

// addTo adds the digit of each of some steps, whose cells lie a stride apart, to its number.
// It is not inlined, because in its caller the loop runs out of registers.
//
//go:noinline
func (d digit) addTo(numbers []int32, cells []model.State, stride int) {
	for step := range numbers {
		numbers[step] += int32(cells[step*stride]+1) * int32(d.weight)
	}
}

// translate replaces numbers by their kinds and counts those, up to an unknown one. It returns how many they were.
//
//go:noinline
func (c *shortcut) translate(numbers []int32, kinds []kind) int {
	known := c.known
	for step, number := range numbers {
		found := known[number] - 1
		if found < 0 {
			return step
		}
		numbers[step] = found
		kinds[found].steps++
	}
	return len(numbers)
}

func (s *series) newShortcut() *shortcut {
	const mostNumbers = 1 << 17
	c, numbers := new(shortcut), roles
	for node := range s.nodes {
		if !s.everShows(node) {
			continue
		}
		distances := []int{node}
		if s.network.Dynamics.Before[node] >= 0 {
			distances = append(distances, node-s.nodes)
		}
		for _, distance := range distances {
			c.digits = append(c.digits, digit{distance, numbers})
			numbers *= s.network.Arity(node) + 1
			if numbers > min(mostNumbers, len(s.sequences.Cells)) {
				return new(shortcut)
			}
		}
	}
	c.known = make([]int32, numbers)
	return c
}

func (s *series) everShows(node int) bool {
	for at := node; at < len(s.sequences.Cells); at += s.nodes {
		if s.sequences.Cells[at] != model.Missing {
			return true
		}
	}
	return false
}

// at returns the place of the step whose cells begin at first.
func (c *shortcut) at(cells []model.State, first int, role model.State) *int32 {
	if c.known == nil {
		c.unused = 0
		return &c.unused
	}
	number := int(role)
	for _, d := range c.digits {
		number += int(cells[first+d.distance]+1) * d.weight
	}
	return &c.known[number]
}
