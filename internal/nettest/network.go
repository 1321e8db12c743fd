// Package nettest makes random networks for tests and benchmarks, and answers
// questions about small ones by enumeration.
package nettest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// Shape describes a family of random networks.
type Shape struct {
	Nodes                    int
	FewestStates, MostStates int
	MostParents              int
	Window                   int     // parents are among this many nodes before, which bounds the treewidth; 0 is no bound
	Zeros                    float64 // the chance that a table entry is 0
}

// Awkward is small enough to enumerate, and has zeros, one-state nodes and disconnected parts.
var Awkward = Shape{Nodes: 7, FewestStates: 1, MostStates: 3, MostParents: 3, Zeros: 0.2}

// Random returns a generator with this seed.
func Random(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Definition returns a random network with fixed tables. Its nodes are in random order.
func (s Shape) Definition(random *rand.Rand) model.Definition {
	nodes := make([]model.NodeDefinition, s.Nodes)
	for i := range nodes {
		node := &nodes[i]
		node.Name, node.Fixed = fmt.Sprintf("Node%d", i), true
		for state := range s.FewestStates + random.IntN(s.MostStates-s.FewestStates+1) {
			node.States = append(node.States, fmt.Sprintf("%s%d", "state"[:1+random.IntN(5)], state))
		}
		candidates, rows := i, 1
		if s.Window > 0 {
			candidates = min(i, s.Window)
		}
		for _, back := range random.Perm(candidates)[:random.IntN(min(s.MostParents, candidates)+1)] {
			node.Parents, rows = append(node.Parents, nodes[i-1-back].Name), rows*len(nodes[i-1-back].States)
		}
		for range rows {
			node.Table = append(node.Table, s.Row(random, len(node.States)))
		}
	}
	random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	return model.Definition{Nodes: nodes}
}

// Row returns a random distribution over so many states.
func (s Shape) Row(random *rand.Rand, states int) model.Row {
	row, kept, total := make(model.Row, states), random.IntN(states), 0.0
	for state := range row {
		if state == kept || random.Float64() >= s.Zeros {
			row[state] = random.ExpFloat64() + 0.01
		}
		total += row[state]
	}
	for state := range row {
		row[state] /= total
	}
	return row
}

// Net is a network with tables. It implements infer.Tables.
type Net struct {
	*model.Network
	Tables [][]float64
}

// Net returns a random network.
func (s Shape) Net(random *rand.Rand) Net { return NetOf(s.Definition(random)) }

// NetOf returns the network of a definition that gives every table. It panics on an invalid one.
func NetOf(definition model.Definition) Net {
	spec, err := model.Compile(definition, model.NoLimits)
	if err != nil {
		panic(err)
	}
	net := Net{Network: spec.Network}
	for _, prior := range spec.Priors {
		net.Tables = append(net.Tables, prior.Given)
	}
	return net
}

// Table returns a node's table.
func (n Net) Table(node int) []float64 { return n.Tables[node] }

// Positive reports whether a node's table holds no zero.
func (n Net) Positive(node int) bool { return !slices.Contains(n.Tables[node], 0) }

// IndexedNet implements infer.Supports, which lets a question leave out impossible states.
type IndexedNet struct{ Net }

// Indexed returns the network with the supports of its tables.
func (n Net) Indexed() IndexedNet { return IndexedNet{n} }

// Support returns where a node's table is not zero.
func (n IndexedNet) Support(node int) *prune.Support {
	return prune.NewSupport(n.Network, node, n.Tables[node])
}

// Cell returns the cell of a node's table that a complete row falls in.
func (n Net) Cell(node int, row []model.State) (cell int) {
	for _, parent := range n.Nodes[node].Parents {
		cell = cell*n.Arity(parent) + int(row[parent])
	}
	return cell*n.Arity(node) + int(row[node])
}

// Sample draws rows, and blanks each cell with the given probability.
func (n Net) Sample(random *rand.Rand, count int, hide float64) [][]model.State {
	rows := make([][]model.State, count)
	for i := range rows {
		row := make([]model.State, len(n.Nodes))
		for _, node := range n.Order {
			n.draw(random, row, node)
		}
		for node := range row {
			if random.Float64() < hide {
				row[node] = model.Missing
			}
		}
		rows[i] = row
	}
	return rows
}

// draw sets a node's state in a row, given its parents'.
func (n Net) draw(random *rand.Rand, row []model.State, node int) {
	row[node] = 0
	for point := random.Float64(); int(row[node]) < n.Arity(node)-1; row[node]++ {
		point -= n.Tables[node][n.Cell(node, row)]
		if point < 0 {
			break
		}
	}
}

// Block returns rows, of which there must be some, as a block.
func Block(rows [][]model.State) *model.Block {
	block := model.NewBlock(len(rows[0]), len(rows))
	block.Len = len(rows)
	for i, row := range rows {
		for node, state := range row {
			block.Column(node)[i], block.Gaps = state, block.Gaps || state == model.Missing
		}
	}
	return block
}

// RandomEvidence has every kind, and is often impossible.
func (n Net) RandomEvidence(random *rand.Rand) (evidence model.Evidence) {
	for node := range n.Nodes {
		a := model.Assignment{Node: node, State: model.State(random.IntN(n.Arity(node)))}
		if random.IntN(12) == 0 {
			evidence.Do = append(evidence.Do, a)
			continue
		}
		if random.IntN(5) == 0 {
			evidence.Observed = append(evidence.Observed, a)
		}
		for random.IntN(6) == 0 {
			weights := make([]float64, n.Arity(node))
			for state := range weights {
				weights[state] = []float64{0, 0.1, 1, 1, 2.5, 7}[random.IntN(6)]
			}
			evidence.Likelihoods = append(evidence.Likelihoods, model.Likelihood{Node: node, Weights: weights})
		}
	}
	return evidence
}

// Lattice has a treewidth of its side, and marginals of one half by symmetry.
func Lattice(side int) Net {
	var nodes []model.NodeDefinition
	for i := range side * side {
		node := model.NodeDefinition{Name: fmt.Sprint(i), States: []string{"x", "y"}}
		if i%side > 0 {
			node.Parents = append(node.Parents, fmt.Sprint(i-1))
		}
		if i >= side {
			node.Parents = append(node.Parents, fmt.Sprint(i-side))
		}
		node.Table = []model.Table{{{0.5, 0.5}}, {{0.8, 0.2}, {0.2, 0.8}},
			{{0.9, 0.1}, {0.6, 0.4}, {0.4, 0.6}, {0.1, 0.9}}}[len(node.Parents)]
		nodes = append(nodes, node)
	}
	return NetOf(model.Definition{Nodes: nodes})
}
