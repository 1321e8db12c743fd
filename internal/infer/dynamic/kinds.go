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
	due   int // the position of the next yield
}

func (s *sorter) sortSequence(ctx context.Context, sequence int) (err error) {
	from, to := s.span(sequence)
	var role model.State
	if !s.network.Dynamics.Continues(s.cellsAt(from - 1)) {
		role = opens
	}
	cells, nodes, kindAt := s.sequences.Cells, s.nodes, s.kindAt
	for position := from; position < to && err == nil; position++ {
		if position == to-1 && s.goal != imputing { // a path ends in a choice from the last message
			role |= closes
		}
		known := s.at(cells, position*nodes, role)
		if *known == 0 {
			*known, err = s.lookUp(ctx, position, role)
		}
		kindAt[position] = *known - 1
		s.kinds[*known-1].steps++
		role = 0
		if position >= s.due && err == nil {
			s.due = position + max(cellsPerYield/len(s.row), 1)
			err = budget.Yield(ctx)
		}
	}
	return err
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
