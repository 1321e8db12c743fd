package model

import (
	"math"
	"slices"
	"strings"
	"sync"
)

// Node is one variable of a network.
type Node struct {
	Name    string
	States  []string
	Parents []int     // indexes into Network.Nodes, the last changing fastest in the table
	Latent  bool      // data is not expected to hold it
	Cuts    []float64 // rising; a number x has the state that counts the cuts ≤ x
	Values  []float64 // the number that each state stands for, or none

	// A decision has no Parents, since it has no distribution. The definition's parents are Known when it is taken.
	Decision bool
	Known    []int
}

// Network is a validated, immutable directed acyclic graph.
//
// A node's table has a row per configuration of its parents and a column per
// state. All tables laid end to end, in the order of Nodes, number the
// network's cells.
type Network struct {
	Nodes    []Node
	Order    []int   // each node after those with an arrow to it, and otherwise as close to Nodes as may be
	Children [][]int // rising; by Parents alone

	Decisions []int // rising
	Utilities []Utility
	Dynamics  *Dynamics // nil unless the model is dynamic
	Ignore    []string  // columns that are skipped in any rows

	offsets []int
	names   func() networkNames
	derived sync.Map // *Derivation[T] → func() T
}

// NewNetwork validates the nodes and keeps them. It allocates nothing of the size of a table.
func NewNetwork(nodes []Node, limits Limits) (*Network, error) { return NewDiagram(nodes, nil, limits) }

// NewDiagram is NewNetwork with utility nodes.
func NewDiagram(nodes []Node, utilities []Utility, limits Limits) (*Network, error) {
	if err := limits.checkNodeCount(len(nodes)); err != nil {
		return nil, err
	}
	n := &Network{Nodes: nodes, Children: make([][]int, len(nodes)), offsets: make([]int, len(nodes)+1)}
	n.Utilities = utilities
	n.names = sync.OnceValue(n.indexNames)
	if name, found := duplicate(n.AllNames()); found {
		return nil, duplicateNode(name)
	}
	for i := range nodes {
		if err := nodes[i].check(i); err != nil {
			return nil, err
		}
		if nodes[i].Decision {
			n.Decisions = append(n.Decisions, i)
		}
	}
	for i, node := range nodes {
		cells := float64(len(node.States)) // a float cannot wrap around
		for _, parent := range node.Parents {
			if slices.Contains(n.Children[parent][max(len(n.Children[parent])-1, 0):], i) {
				return nil, NodeErrorf(Invalid, node.Name, "the parent %s is listed twice", Quote(nodes[parent].Name))
			}
			n.Children[parent] = append(n.Children[parent], i)
			cells *= float64(len(nodes[parent].States))
		}
		if float64(n.offsets[i])+cells > float64(min(limits.TableCells, math.MaxInt32)) {
			return nil, NodeErrorf(TooLarge, node.Name,
				"its table of %.4g cells takes the model past the limit of %d table cells; give it fewer parents or states",
				cells, limits.TableCells)
		}
		n.offsets[i+1] = n.offsets[i] + int(cells)
	}
	if err := n.checkDiagram(); err != nil {
		return nil, err
	}
	if err := n.sort(); err != nil {
		return nil, err
	}
	return n, nil
}

func duplicateNode(name string) error {
	return NodeErrorf(Invalid, name, "two nodes have this name; each needs its own")
}

func (l Limits) checkNodeCount(count int) error {
	if count == 0 {
		return Errorf(Invalid, "the network has no nodes; give at least one in \"nodes\"")
	}
	if count > l.Nodes {
		return Errorf(TooLarge, "the network has %d nodes, and the limit is %d", count, l.Nodes)
	}
	return nil
}

func (node *Node) check(position int) error {
	switch {
	case node.Name == "":
		return Errorf(Invalid, "node %d has no name", position+1)
	case len(node.States) == 0:
		return NodeErrorf(Invalid, node.Name, "it has no states; list at least one in \"states\"")
	case len(node.States) > MaxStates:
		return NodeErrorf(TooLarge, node.Name, "it has %d states, and the limit is %d", len(node.States), MaxStates)
	case slices.Contains(node.States, ""):
		return NodeErrorf(Invalid, node.Name, "a state has no name, and an empty cell means a missing value; name it")
	case len(node.Cuts) > 0 && len(node.Cuts) != len(node.States)-1:
		return NodeErrorf(Invalid, node.Name, "%d cuts need %d states, but it has %d", len(node.Cuts), len(node.Cuts)+1,
			len(node.States))
	case len(node.Values) > 0 && len(node.Values) != len(node.States):
		return NodeErrorf(Invalid, node.Name, `it has %d "values", but needs %d: one per state`, len(node.Values),
			len(node.States))
	}
	if state, found := duplicate(node.States); found {
		return NodeErrorf(Invalid, node.Name, "the state %s is listed twice; each state needs its own name", Quote(state))
	}
	for i, cut := range node.Cuts {
		if math.IsNaN(cut) || math.IsInf(cut, 0) || i > 0 && cut <= node.Cuts[i-1] {
			return NodeErrorf(Invalid, node.Name, "cut %d is %v; cuts must be finite and rising", i+1, cut)
		}
	}
	return nil
}

// Mean returns the expectation of a node's values, which it must have.
func (node *Node) Mean(marginal []float64) (mean float64) {
	for state, value := range node.Values {
		mean += marginal[state] * value
	}
	return max(-math.MaxFloat64, min(math.MaxFloat64, mean)) // rounding can carry it past the largest value
}

func duplicate(names []string) (string, bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

// sort fills Order by a depth-first walk to the parents, or names a cycle.
func (n *Network) sort() error {
	const unseen, onPath, placed = 0, 1, 2
	marks := make([]uint8, len(n.Nodes))
	var path []int
	var place func(node int) error
	place = func(node int) error {
		switch marks[node] {
		case placed:
			return nil
		case onPath:
			return n.cycleError(path[slices.Index(path, node):])
		}
		marks[node], path = onPath, append(path, node)
		for _, parent := range n.Nodes[node].Arrows() {
			if err := place(parent); err != nil {
				return err
			}
		}
		marks[node], path, n.Order = placed, path[:len(path)-1], append(n.Order, node)
		return nil
	}
	for node := range n.Nodes {
		if marks[node] == unseen {
			if err := place(node); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *Network) cycleError(childrenFirst []int) error {
	first := n.Nodes[childrenFirst[0]].Name
	names := []string{Quote(first)}
	for _, node := range slices.Backward(childrenFirst) {
		names = append(names, Quote(n.Nodes[node].Name))
	}
	return NodeErrorf(Invalid, first, "the arrows %s form a cycle; remove one of them", strings.Join(names, " -> "))
}

// NodeNames returns the names of all nodes, in order.
func (n *Network) NodeNames() []string {
	names := make([]string, len(n.Nodes))
	for i := range n.Nodes {
		names[i] = n.Nodes[i].Name
	}
	return names
}

// NamesOf returns the names of some nodes.
func (n *Network) NamesOf(nodes []int) (names []string) {
	for _, node := range nodes {
		names = append(names, n.Nodes[node].Name)
	}
	return names
}

// Arity returns a node's number of states.
func (n *Network) Arity(node int) int { return len(n.Nodes[node].States) }

// Arities returns each node's number of states.
func (n *Network) Arities() []int {
	arities := make([]int, len(n.Nodes))
	for node := range arities {
		arities[node] = n.Arity(node)
	}
	return arities
}

// Offset returns the number of the first cell of a node's table.
func (n *Network) Offset(node int) int { return n.offsets[node] }

// TableSize returns the number of cells in a node's table.
func (n *Network) TableSize(node int) int { return n.offsets[node+1] - n.offsets[node] }

// TableRows returns the number of configurations of a node's parents.
func (n *Network) TableRows(node int) int { return n.TableSize(node) / n.Arity(node) }

// Cells returns the number of cells in all tables.
func (n *Network) Cells() int { return n.offsets[len(n.Nodes)] }

// NodeOfCell returns the node in whose table a cell lies.
func (n *Network) NodeOfCell(cell int) int {
	node, _ := slices.BinarySearch(n.offsets, cell+1)
	return node - 1
}

// Derivation is a value that follows from a network alone, such as a lookup
// table. It is built on first use and lives as long as the network does.
type Derivation[T any] struct {
	Build func(*Network) T
}

// Of returns the value for a network. It is safe for concurrent use.
func (d *Derivation[T]) Of(n *Network) T {
	get, found := n.derived.Load(d)
	if !found {
		get, _ = n.derived.LoadOrStore(d, sync.OnceValue(func() T { return d.Build(n) }))
	}
	return get.(func() T)()
}
