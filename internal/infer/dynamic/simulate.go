package dynamic

import (
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// Simulator draws sequences of equal length, one after the other. It is not safe for concurrent use.
type Simulator struct {
	network *model.Network
	tables  [][]float64 // by node
	steps   int64       // of a sequence
	drawn   int64       // steps so far
	random  splitmix.Source
	row     []model.State
}

// NewSimulator returns a Simulator whose steps follow from the seed.
func NewSimulator(network *model.Network, tables infer.Tables, steps int64, seed uint64) *Simulator {
	s := &Simulator{network: network, steps: steps, random: splitmix.Source(seed)}
	s.row = make([]model.State, len(network.Nodes))
	for node := range network.Tables() {
		s.tables = append(s.tables, tables.Table(node))
	}
	return s
}

// Fill draws the next steps into the rows of a block.
func (s *Simulator) Fill(block *model.Block) {
	dynamics := s.network.Dynamics
	for row := range block.Len {
		for _, node := range dynamics.Interface {
			s.row[dynamics.Before[node]] = s.row[node]
		}
		isFirst := s.drawn%s.steps == 0
		for _, node := range dynamics.Step.Order {
			table := node
			if isFirst {
				table = dynamics.Initial[node]
			}
			s.row[node] = s.draw(table)
			block.Cells[node*block.Stride+row] = s.row[node]
		}
		s.drawn++
	}
}

// draw returns a state from the row of a node's table that its parents select.
func (s *Simulator) draw(node int) (state model.State) {
	s.row[node] = 0
	probabilities := s.tables[node][s.network.FamilyCell(s.row, node):][:s.network.Arity(node)]
	left := float64(s.random.Next()>>11) * 0x1p-53
	for i, probability := range probabilities {
		if probability > 0 {
			state = model.State(i)
		}
		left -= probability
		if left < 0 {
			break
		}
	}
	return state
}
