// Package export writes a model in the formats of other programs.
package export

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
)

// Model is a model as the formats can hold it.
type Model struct {
	Name       string
	Spec       *model.Spec
	Tables     [][]float64 // by node of the network, flat
	Experience [][]float64 // by node, one total of prior and counts per row; nil for a node that does not learn
}

// Format is a way to write a model.
type Format struct {
	write    func(*writer)
	Diagrams bool // it holds decisions and utility nodes
	Dynamic  bool // it holds previous parents
}

// The formats.
var (
	BIF    = Format{write: writeBIF}
	XMLBIF = Format{write: writeXMLBIF, Diagrams: true}
	XDSL   = Format{write: writeXDSL, Diagrams: true, Dynamic: true}
	NET    = Format{write: writeNET, Diagrams: true}
	DNE    = Format{write: writeDNE, Diagrams: true}
	DSC    = Format{write: writeDSC}
	UAI    = Format{write: writeUAI}
	DOT    = Format{write: writeDOT, Diagrams: true, Dynamic: true}
)

// Write writes a model that the format can hold.
func (f Format) Write(out io.Writer, m Model) error {
	w := &writer{
		out: bufio.NewWriterSize(out, 64<<10), nodes: nodesOf(m), network: m.Spec.Network.Step(),
		name: m.Name, title: m.Spec.Definition.Title, description: m.Spec.Definition.Description,
	}
	f.write(w)
	return w.out.Flush()
}

// node is a node of any kind, as files have it.
type node struct {
	*model.NodeDefinition
	table      table // of a dynamic node, the first step's; of a utility node, its utilities; of a decision, no cells
	experience []float64
	previous   []int
	later      table // with previous: over those, and then the parents
}

// table has a row for each configuration of its parents, the last changing fastest.
type table struct {
	parents []int
	cells   []float64
	width   int
	fixed   bool
}

func nodesOf(m Model) []node {
	network, step := m.Spec.Network, m.Spec.Network.Step()
	tableOf := func(holder int, parents []int) table {
		return table{parents, m.Tables[holder], network.Arity(holder), m.Spec.Priors[holder].Fixed}
	}
	nodes := make([]node, len(m.Spec.Definition.Nodes))
	for i := range nodes {
		n := &nodes[i]
		n.NodeDefinition = &m.Spec.Definition.Nodes[i]
		switch {
		case n.Kind == model.UtilityNode:
			n.table = table{parents: step.Utilities[i-len(step.Nodes)].Parents, cells: n.Utilities, width: 1}
		case n.Kind == model.DecisionNode:
			n.table.parents = step.Nodes[i].Known
		case len(n.Previous) > 0:
			n.previous = network.Previous(i)
			n.table = tableOf(network.Dynamics.Initial[i], step.Nodes[i].Parents)
			n.later = tableOf(i, slices.Concat(n.previous, n.table.parents))
		default:
			n.table, n.experience = tableOf(i, step.Nodes[i].Parents), m.Experience[i]
		}
	}
	return nodes
}

// label returns what stands where a format has a node's title.
func (n *node) label() string { return cmp.Or(n.Title, n.Name) }

// parentsFirst returns the nodes for formats that declare a parent before its children.
// Decisions come in the order in which they are taken, which is then that of the file.
func (w *writer) parentsFirst() []int {
	order := slices.Clone(w.network.Order)
	if len(w.network.Decisions) > 0 {
		order = w.decisionsInTurn()
	}
	for utility := len(order); utility < len(w.nodes); utility++ {
		order = append(order, utility)
	}
	return order
}

// decisionsInTurn places the first decision whose parents are placed whenever no chance node can be.
func (w *writer) decisionsInTurn() (order []int) {
	dag := make(graph.DAG, len(w.network.Nodes))
	waiting := make([]int, len(dag))
	var decisions []int // that can be placed, rising
	release := func(node int) {
		if w.network.Nodes[node].Decision {
			at, _ := slices.BinarySearch(decisions, node)
			decisions = slices.Insert(decisions, at, node)
		} else {
			order = append(order, node)
		}
	}
	for node := range dag {
		dag[node] = w.nodes[node].table.parents
		waiting[node] = len(dag[node])
		if waiting[node] == 0 {
			release(node)
		}
	}
	children := dag.Children()
	for placed := range dag {
		if placed == len(order) {
			order, decisions = append(order, decisions[0]), decisions[1:]
		}
		for _, child := range children[order[placed]] {
			waiting[child]--
			if waiting[child] == 0 {
				release(child)
			}
		}
	}
	return order
}
