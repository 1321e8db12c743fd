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

// randomNet returns a dynamic network in which some nodes have up to two parents in the step before.
func randomNet(random *rand.Rand, shape nettest.Shape) nettest.Net {
	definition := shape.Definition(random)
	nodes := definition.Nodes
	for _, lagged := range random.Perm(len(nodes))[:1+random.IntN(2)] {
		node := &nodes[lagged]
		node.Initial = &model.InitialDefinition{Table: node.Table, Fixed: true}
		rows := len(node.Table)
		for _, parent := range random.Perm(len(nodes))[:1+random.IntN(2)] {
			node.Previous = append(node.Previous, nodes[parent].Name)
			rows *= len(nodes[parent].States)
		}
		node.Table = nil
		for range rows {
			node.Table = append(node.Table, shape.Row(random, len(node.States)))
		}
	}
	return nettest.NetOf(definition)
}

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

// randomSequences have gaps. Some continue another, and some have a cell changed, which may make them impossible.
func randomSequences(random *rand.Rand, net nettest.Net, count int) (sequences model.Rows) {
	nodes := len(net.Step().Nodes)
	for range count {
		sequence := simulate(net, 2+random.IntN(4), random.Uint64())
		if random.IntN(4) == 0 {
			sequence = sequence[nodes:]
		}
		own := sequence[nodes:]
		if at := random.IntN(len(own)); random.IntN(3) == 0 {
			own[at] = model.State(random.IntN(net.Arity(at % nodes)))
		}
		for _, at := range random.Perm(len(own))[:min(len(own), random.IntN(7))] {
			own[at] = model.Missing
		}
		sequences.Append(sequence, float64(1+random.IntN(4))/2)
	}
	return sequences
}

// unrolled is the sum over all ways to fill a sequence's gaps, of the product of its unrolled tables.
type unrolled struct {
	total, best float64
	marginals   map[[2]int][]float64 // by step and node, times total
	counts      []float64            // by the network's cell, times total
}

func enumerate(net nettest.Net, sequence []model.State) unrolled {
	nodes := len(net.Step().Nodes)
	u := unrolled{marginals: map[[2]int][]float64{}, counts: make([]float64, net.Cells())}
	world := slices.Clone(sequence)
	var fill func(at int)
	fill = func(at int) {
		switch {
		case at == len(world):
			u.add(net, world)
		case sequence[at] != model.Missing:
			fill(at + 1)
		default:
			for state := range net.Arity(at % nodes) {
				world[at] = model.State(state)
				fill(at + 1)
			}
		}
	}
	fill(nodes)
	return u
}

func (u *unrolled) add(net nettest.Net, world []model.State) {
	nodes, dynamics := len(net.Step().Nodes), net.Dynamics
	probability, row := 1.0, make([]model.State, len(net.Nodes))
	var cells []int
	for first := nodes; first < len(world); first += nodes {
		for node := range nodes {
			row[node], row[dynamics.Initial[node]] = world[first+node], world[first+node]
			if before := dynamics.Before[node]; before >= 0 {
				row[before] = world[first-nodes+node]
			}
		}
		for node := range nodes {
			if first == nodes && world[0] == model.Missing {
				node = dynamics.Initial[node]
			}
			probability *= net.Tables[node][net.Cell(node, row)]
			cells = append(cells, net.Offset(node)+net.Cell(node, row))
		}
	}
	u.total += probability
	u.best = max(u.best, probability)
	for at, state := range world[nodes:] {
		u.counts[cells[at]] += probability
		key := [2]int{at / nodes, at % nodes}
		if u.marginals[key] == nil {
			u.marginals[key] = make([]float64, net.Arity(at%nodes))
		}
		u.marginals[key][state] += probability
	}
}

func (u *unrolled) marginal(step, node int) []float64 {
	marginal := slices.Clone(u.marginals[[2]int{step, node}])
	for state := range marginal {
		marginal[state] /= u.total
	}
	return marginal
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
		net := randomNet(random, shape)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, random, net, randomSequences(random, net, 8)) })
	}
}
