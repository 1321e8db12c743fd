package dynamic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
)

func modelOf(net nettest.Net) Model {
	return Model{Engine: infer.NewEngine(infer.DefaultOptions), Network: net.Network, Tables: net}
}

func flatTables(net nettest.Net) infer.FlatTables {
	return infer.FlatTables{Network: net.Network, Cells: slices.Concat(net.Tables...)}
}

// simulate returns a sequence with a step before it that is all gaps.
func simulate(net nettest.Net, steps int, seed uint64) []model.State {
	nodes := len(net.Step().Nodes)
	block := model.NewBlock(nodes, steps)
	block.Len = steps
	NewSimulator(net.Network, net, int64(steps), 0, seed).Fill(0, block)
	sequence := slices.Repeat([]model.State{model.Missing}, nodes)
	for step := range steps {
		sequence = block.AppendRow(sequence, step, nodes)
	}
	return sequence
}

// eachCase runs a check on random networks and sequences: with matrices and without, in one segment and in many.
func eachCase(t *testing.T, check func(t *testing.T, random *rand.Rand, net nettest.Net, sequences model.Rows)) {
	defer func(cells, segment int) { mostCellsPerStep, shortestSegment = cells, segment }(
		mostCellsPerStep, shortestSegment)
	for seed := range 80 {
		mostCellsPerStep, shortestSegment = 1000*(seed%2), 1000*(seed/2%2)
		random := nettest.Random(seed)
		shape := nettest.Shape{Nodes: 2 + seed%5, FewestStates: 1 + seed%3/2, MostStates: 3, MostParents: 2}
		shape.Zeros = 0.25 * float64(seed/4%2)
		net := shape.DynamicNet(random)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, random, net, net.RandomSequences(random, 8)) })
	}
}
