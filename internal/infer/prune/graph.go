// Package prune finds the part of a network that a question needs, as a Shape. It
// drops barren nodes, the parts that the evidence separates from what is asked, and
// the states that the evidence rules out.
package prune

import (
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// Tables gives the probability tables of a network, in the layout of model.Network.
type Tables interface {
	Table(node int) []float64
	// Positive reports that the node's table holds no zero. False is always safe.
	Positive(node int) bool
}

// Axis is one node of a table, with the distance between the cells of its states.
type Axis struct{ Node, Stride int32 }

// Graph is a network in the form that inference reads. A node of one state is
// always in that state, so it is an axis of no table and is never a variable.
type Graph struct {
	*model.Network
	Arities     []int32
	Families    [][]Axis // by node: itself, then its parents from the last to the first
	UtilityAxes [][]Axis // by utility node

	arrows     []arrow // of the families, each node's after its children's
	certain    []int32 // the nodes of one state
	firstState []int32 // numbers the states of all nodes; one more entry than nodes
	allStates  []int32 // by that number: the state of its node
	salt       Key     // makes this network's keys differ from those of any other
}

type arrow struct{ parent, child int32 }

// GraphOf returns the graph of a network, which is built once.
func GraphOf(network *model.Network) *Graph { return graphs.Of(network) }

var graphs = model.Derivation[*Graph]{Build: func(network *model.Network) *Graph {
	count := len(network.Nodes)
	g := &Graph{
		Network:    network,
		Arities:    make([]int32, count),
		Families:   make([][]Axis, count),
		firstState: make([]int32, count+1),
		salt:       Key{rand.Uint64(), rand.Uint64()},
	}
	arrows := 0
	for node := range count {
		arrows += len(network.Nodes[node].Parents)
		g.Arities[node] = int32(network.Arity(node))
		g.firstState[node+1] = g.firstState[node] + g.Arities[node]
		for state := range g.Arities[node] {
			g.allStates = append(g.allStates, state)
		}
	}
	var members []int
	families := make([]Axis, 0, count+arrows) // side by side, for the processor's cache
	for node := range count {
		members = append(members[:0], network.Nodes[node].Parents...)
		members = append(members, node)
		first := len(families)
		families = append(families, g.axes(members)...)
		g.Families[node] = slices.Clip(families[first:])
	}
	for _, node := range slices.Backward(network.Order) {
		if g.Arities[node] == 1 {
			g.certain = append(g.certain, int32(node))
			continue
		}
		for _, parent := range g.Families[node][1:] {
			g.arrows = append(g.arrows, arrow{parent.Node, int32(node)})
		}
	}
	for _, utility := range network.Utilities {
		g.UtilityAxes = append(g.UtilityAxes, g.axes(utility.Parents))
	}
	return g
}}

// axes returns those of an array over some nodes, from the last, which changes fastest, to the first.
func (g *Graph) axes(nodes []int) (axes []Axis) {
	stride := int32(1)
	for _, node := range slices.Backward(nodes) {
		if g.Arities[node] > 1 {
			axes = append(axes, Axis{int32(node), stride})
			stride *= g.Arities[node]
		}
	}
	return axes
}

// PossibleStates returns a node's states within some domains, or all if those are nil. They must not be modified.
func (g *Graph) PossibleStates(node int32, domains *Domains) []int32 {
	if domains != nil {
		return domains.States(node)
	}
	return g.allStates[g.firstState[node]:g.firstState[node+1]]
}

// Key identifies a set by the sum of the 128-bit hashes of its elements.
type Key [2]uint64

// What a node is in a key.
const (
	asFree = iota
	asTable
	asSoft
	asWanted
	asUtility
	asMode
	asPossible // some states, of a node that has impossible ones
	asJoint
	asStaged
	asObserved
	capacities
)

// with returns k with one more element: a node in some capacity, with a number such as its state.
// That is below 2^28.
func (g *Graph) with(k Key, node int32, capacity, number int) Key {
	element := uint64(number*capacities+capacity)<<32 | uint64(node)
	return Key{k[0] + splitmix.Scramble(g.salt[0]^element), k[1] + splitmix.Scramble(g.salt[1]^element)}
}

// WithState returns k with the state of a node added.
func (g *Graph) WithState(k Key, node int32, state model.State) Key {
	return g.with(k, node, asObserved, int(state))
}
