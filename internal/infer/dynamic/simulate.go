package dynamic

import (
	"math"
	"sync"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// Simulator draws sequences of equal length, one after the other. It is safe for concurrent use.
type Simulator struct {
	network *model.Network
	tables  [][]float64 // by node
	steps   int64       // of a sequence
	hide    float64
	seed    uint64

	mutex  sync.Mutex
	blocks int64                  // drawn so far
	early  map[int64]*model.Block // those that have not been asked for yet
	drawn  int64                  // steps so far
	random splitmix.Source
	row    []model.State
}

// NewSimulator returns a Simulator whose steps follow from the seed. Each cell is blanked with the probability hide.
func NewSimulator(network *model.Network, tables infer.Tables, steps int64, hide float64, seed uint64) *Simulator {
	s := &Simulator{network: network, steps: steps, hide: hide, seed: seed, random: splitmix.Source(seed)}
	s.early = map[int64]*model.Block{}
	s.row = make([]model.State, len(network.Nodes))
	for node := range network.Tables() {
		s.tables = append(s.tables, tables.Table(node))
	}
	return s
}

// Fill gives the block with an index its steps. All before it have as many rows as a step's
// network has BlockRows. Since a step depends on the one before, those are drawn first.
func (s *Simulator) Fill(index int64, block *model.Block) {
	s.take(index, block)
	if s.hide > 0 {
		infer.Hide(block, s.network.Step(), s.hide, infer.Stream(s.seed, uint64(index)))
	}
}

func (s *Simulator) take(index int64, block *model.Block) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	step := s.network.Step()
	if early := s.early[index]; early != nil {
		delete(s.early, index)
		for node := range step.Nodes {
			copy(block.Column(node), early.Column(node))
		}
		return
	}
	for ; s.blocks < index; s.blocks++ {
		early := model.NewBlock(len(step.Nodes), step.BlockRows())
		early.Len = early.Stride
		s.drawSteps(early)
		s.early[s.blocks] = early
	}
	s.drawSteps(block)
	s.blocks++
}

func (s *Simulator) drawSteps(block *model.Block) {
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
func (s *Simulator) draw(node int) model.State {
	s.row[node] = 0
	probabilities := s.tables[node][s.network.FamilyCell(s.row, node):][:s.network.Arity(node)]
	left, state := float64(s.random.Next()>>11)*0x1p-53, len(probabilities)
	for _, probability := range probabilities { // without a branch to mispredict
		left -= probability
		state -= int(math.Float64bits(left) >> 63)
	}
	for state == len(probabilities) || state > 0 && probabilities[state] == 0 { // rounding has left something
		state--
	}
	return model.State(state)
}
