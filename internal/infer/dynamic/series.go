// Package dynamic answers questions about sequences, by the interface algorithm (Murphy, 2002).
//
// A step takes a message over the unobserved interface nodes of the step before, and leaves one
// over its own. Steps that show the same cells are of one kind. The engine passes a message
// through a step directly, or works out a kind's transfer matrix if that is small or often needed.
//
// Steps are numbered by their position in the Cells of the sequences, which model.Dynamics describes.
package dynamic

import (
	"context"
	"iter"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// goal is what a series is prepared for.
type goal uint8

const (
	scoring goal = iota
	filtering
	smoothing
	imputing
	expecting
)

// series is sequences, with their steps sorted into kinds.
type series struct {
	network   *model.Network
	sequences model.Rows
	nodes     int   // of a step
	certain   []int // the nodes of one state
	goal      goal
	targets   []int
	limit     int64 // bytes of one plan

	kindAt   []int32 // by position
	kinds    []kind
	rows     run.Grid // by kind: its row of the network, and then its role
	patterns patterns
	memory   budget.Reservation
}

// kind is the steps that show the same cells, after steps that show the same of the interface.
type kind struct {
	*pattern
	steps int
	transfer
}

// A step's role in its sequence is a sum of these.
const (
	opens  model.State = 1 // it takes the first tables
	closes model.State = 2 // it leaves no message
	roles              = 4
)

func newSeries(engine *infer.Engine, network *model.Network, sequences model.Rows, goal goal) *series {
	s := &series{
		network:   network,
		sequences: sequences,
		nodes:     len(network.Step().Nodes),
		goal:      goal,
		limit:     engine.QueryBytes(),
		rows:      run.Grid{RowStep: len(network.Nodes) + 1, NodeStep: 1},
	}
	for node := range network.Nodes {
		if network.Arity(node) == 1 {
			s.certain = append(s.certain, node)
		}
	}
	return s
}

// span returns the positions of a sequence's steps.
func (s *series) span(sequence int) (from, to int) {
	return s.sequences.Start(sequence)/s.nodes + 1, s.sequences.Start(sequence+1) / s.nodes
}

func (s *series) cellsAt(position int) []model.State {
	return s.sequences.Cells[position*s.nodes:][:s.nodes]
}

func (s *series) row(kind int32) []model.State {
	return s.rows.Cells[int(kind)*s.rows.RowStep:][:s.rows.RowStep]
}

// steps yields the position and the role of every step.
func (s *series) steps() iter.Seq2[int, model.State] {
	return func(yield func(int, model.State) bool) {
		for sequence := range s.sequences.Len() {
			from, to := s.span(sequence)
			var role model.State
			if !s.network.Dynamics.Continues(s.cellsAt(from - 1)) {
				role = opens
			}
			for position := from; position < to; position++ {
				if position == to-1 && s.goal != imputing { // a path ends in a choice from the last message
					role |= closes
				}
				if !yield(position, role) {
					return
				}
				role = 0
			}
		}
	}
}

// fillRow writes the states of a step but for some hidden nodes, and those of the interface
// before it, into a row of the network. A node of one state is always in it.
func (s *series) fillRow(row []model.State, position int, hidden []int) {
	copy(row, s.cellsAt(position))
	for _, node := range hidden {
		row[node] = model.Missing
	}
	dynamics, before := s.network.Dynamics, s.cellsAt(position-1)
	for _, node := range dynamics.Interface {
		row[dynamics.Before[node]] = before[node]
	}
	for _, node := range s.certain {
		row[node] = 0
	}
}

// cellsPerYield is a fraction of a millisecond of work.
const cellsPerYield = 1 << 16

// sortSteps finds the kind of each step, and the pattern of each kind.
func (s *series) sortSteps(ctx context.Context) error {
	positions := len(s.sequences.Cells) / s.nodes
	if err := s.memory.Grow(ctx, 4*int64(positions)); err != nil {
		return err
	}
	s.kindAt = make([]int32, positions)
	var index model.RowIndex
	shortcut := s.newShortcut()
	row := make([]model.State, s.rows.RowStep)
	stepsPerYield := max(cellsPerYield/len(row), 1)
	due := stepsPerYield
	for position, role := range s.steps() {
		known := shortcut.at(s.sequences.Cells, position*s.nodes, role)
		number := *known - 1
		if number < 0 {
			s.fillRow(row, position, nil)
			row[len(row)-1] = role
			number = int32(index.Number(row))
			*known = number + 1
		}
		if int(number) == len(s.kinds) {
			const bytesPerKind = 200 // with its entry in the index, and room to grow
			if err := s.memory.Grow(ctx, int64(bytesPerKind+4*len(row))); err != nil {
				return err
			}
			s.kinds = append(s.kinds, kind{})
		}
		s.kindAt[position] = number
		s.kinds[number].steps++
		if position >= due {
			due = position + stepsPerYield
			if err := budget.Yield(ctx); err != nil {
				return err
			}
		}
	}
	s.rows.Cells = index.Rows.Cells
	return s.findPatterns(ctx)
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
