// Package dynamic answers questions about sequences, by the interface algorithm (Murphy, 2002).
//
// A step takes a message over the unobserved interface nodes of the step before, and leaves one
// over its own. Steps that show the same cells are of one kind. The engine passes a message
// through a step directly, or works out a kind's transfer matrix if that is small or often needed.
//
// Steps are numbered by their position in the Cells of the sequences, which model.Dynamics describes.
package dynamic

import (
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
