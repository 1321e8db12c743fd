package nettest

import (
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// DynamicNet returns a dynamic network in which some nodes have up to two parents in the step before.
func (s Shape) DynamicNet(random *rand.Rand) Net {
	definition := s.Definition(random)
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
			node.Table = append(node.Table, s.Row(random, len(node.States)))
		}
	}
	return NetOf(definition)
}

// Sequence draws one of so many steps, after a step before that is all gaps.
func (n Net) Sequence(random *rand.Rand, steps int) []model.State {
	nodes, dynamics := len(n.Step().Nodes), n.Dynamics
	sequence, row := slices.Repeat([]model.State{model.Missing}, nodes), make([]model.State, len(n.Nodes))
	for step := range steps {
		for _, node := range n.Step().Order {
			table := node
			if step == 0 {
				table = dynamics.Initial[node]
			}
			n.draw(random, row, table)
			row[node] = row[table]
		}
		sequence = append(sequence, row[:nodes]...)
		for _, node := range dynamics.Interface {
			row[dynamics.Before[node]] = row[node]
		}
	}
	return sequence
}

// RandomSequences mostly have gaps. Some continue another, and some have a cell changed, which may be impossible.
func (n Net) RandomSequences(random *rand.Rand, count int) (sequences model.Rows) {
	nodes := len(n.Step().Nodes)
	for range count {
		sequence := n.Sequence(random, 2+random.IntN(4))
		if random.IntN(4) == 0 {
			sequence = sequence[nodes:]
		}
		own := sequence[nodes:]
		if at := random.IntN(len(own)); random.IntN(3) == 0 {
			own[at] = model.State(random.IntN(n.Arity(at % nodes)))
		}
		for _, at := range random.Perm(len(own))[:min(len(own), random.IntN(7))] {
			own[at] = model.Missing
		}
		sequences.Append(sequence, float64(1+random.IntN(4))/2)
	}
	return sequences
}

// Unrolled is the sum over all ways to fill a sequence's gaps, of the product of its unrolled tables.
type Unrolled struct {
	Total, Best float64
	marginals   map[[2]int][]float64 // by step and node, times Total
	Counts      []float64            // by the network's cell, times Total
}

// Unroll enumerates the ways to fill a sequence's gaps.
func (n Net) Unroll(sequence []model.State) Unrolled {
	nodes := len(n.Step().Nodes)
	u := Unrolled{marginals: map[[2]int][]float64{}, Counts: make([]float64, n.Cells())}
	world := slices.Clone(sequence)
	var fill func(at int)
	fill = func(at int) {
		switch {
		case at == len(world):
			u.add(n, world)
		case sequence[at] != model.Missing:
			fill(at + 1)
		default:
			for state := range n.Arity(at % nodes) {
				world[at] = model.State(state)
				fill(at + 1)
			}
		}
	}
	fill(nodes)
	return u
}

func (u *Unrolled) add(n Net, world []model.State) {
	nodes, dynamics := len(n.Step().Nodes), n.Dynamics
	probability, row := 1.0, make([]model.State, len(n.Nodes))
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
			probability *= n.Tables[node][n.Cell(node, row)]
			cells = append(cells, n.Offset(node)+n.Cell(node, row))
		}
	}
	u.Total += probability
	u.Best = max(u.Best, probability)
	for at, state := range world[nodes:] {
		u.Counts[cells[at]] += probability
		key := [2]int{at / nodes, at % nodes}
		if u.marginals[key] == nil {
			u.marginals[key] = make([]float64, n.Arity(at%nodes))
		}
		u.marginals[key][state] += probability
	}
}

// Marginal returns the posterior of a node at a step.
func (u *Unrolled) Marginal(step, node int) []float64 {
	marginal := slices.Clone(u.marginals[[2]int{step, node}])
	for state := range marginal {
		marginal[state] /= u.Total
	}
	return marginal
}

// HiddenMarkov returns a hidden Markov model of the nodes State, which starts uniformly, and Seen.
// Its tables are fixed.
func HiddenMarkov(move, emit model.Table) model.Definition {
	names := []string{"a", "b", "c", "d"}
	start := slices.Repeat(model.Row{1 / float64(len(move))}, len(move))
	return model.Definition{Nodes: []model.NodeDefinition{
		{
			Name: "State", States: names[:len(move)], Previous: []string{"State"}, Table: move, Fixed: true,
			Initial: &model.InitialDefinition{Table: model.Table{start}, Fixed: true},
		},
		{Name: "Seen", States: names[:len(emit[0])], Parents: []string{"State"}, Table: emit, Fixed: true},
	}}
}

// Hide blanks a node in every step of a sequence.
func (n Net) Hide(sequence []model.State, node int) []model.State {
	for at := node; at < len(sequence); at += len(n.Step().Nodes) {
		sequence[at] = model.Missing
	}
	return sequence
}
