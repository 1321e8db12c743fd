package model

import (
	"math"
	"slices"
)

// Kind is what a node of an influence diagram stands for.
type Kind string

// The kinds of node. A definition may also spell the first "chance".
const (
	ChanceNode   Kind = ""
	DecisionNode Kind = "decision"
	UtilityNode  Kind = "utility"
)

// Utility is a utility node. It is no variable, and so is not among a network's Nodes:
// rows, tables and questions know nothing of it.
type Utility struct {
	Name    string
	Parents []int
	Values  []float64 // by configuration of the parents, the last changing fastest
}

// Arrows returns the nodes from which the definition has an arrow to this one: a chance
// node's parents, or what a decision knows.
func (node *Node) Arrows() []int {
	if node.Decision {
		return node.Known
	}
	return node.Parents
}

// IsUtility reports whether name is that of a utility node, by the rules of Names.Find.
func (n *Network) IsUtility(name string) bool {
	_, found := n.names().utilities.Find(name)
	return found
}

// CheckTarget refuses a node that cannot be predicted in rows.
func (n *Network) CheckTarget(node int) error {
	if n.Nodes[node].Decision {
		return NodeErrorf(Invalid, n.Nodes[node].Name, "it is a decision, which rows show, and cannot be a target")
	}
	return nil
}

// CheckHasTable refuses a node that has no table for users to see or give.
func (n *Network) CheckHasTable(node int) error {
	switch name := n.Nodes[node].Name; {
	case n.Nodes[node].Decision:
		return NodeErrorf(Invalid, name, "it is a decision, and has no table; its policy comes from deciding")
	case node >= n.Tables():
		return NodeErrorf(Invalid, name, "it stands for a node in the step before, and has no table of its own")
	}
	return nil
}

// AllNames returns the names of the nodes and then of the utility nodes, as a Spec's definition lists them.
func (n *Network) AllNames() []string {
	names := n.NodeNames()
	for i := range n.Utilities {
		names = append(names, n.Utilities[i].Name)
	}
	return names
}

// UtilitiesLast returns a copy of the nodes with the utility nodes moved to the end. The
// others then have the numbers that they have in the network.
func UtilitiesLast(nodes []NodeDefinition) []NodeDefinition {
	sorted := make([]NodeDefinition, 0, len(nodes))
	for _, utilities := range []bool{false, true} {
		for i := range nodes {
			if (nodes[i].Kind == UtilityNode) == utilities {
				sorted = append(sorted, nodes[i])
			}
		}
	}
	return sorted
}

// checkKind refuses the fields that a node of its kind cannot have, and gives the others their usual form.
func (d *NodeDefinition) checkKind() error {
	if d.Kind == "chance" {
		d.Kind = ChanceNode
	}
	hasTable := countTrue(d.Prior != nil, d.Table != nil, d.NoisyOr != nil, d.NoisyMax != nil) > 0
	switch {
	case d.Kind != ChanceNode && d.Kind != DecisionNode && d.Kind != UtilityNode:
		return NodeErrorf(Invalid, d.Name, `its "kind" is %s; it must be "chance", "decision" or "utility"`,
			Quote(string(d.Kind)))
	case d.Initial != nil && len(d.Previous) == 0:
		return NodeErrorf(Invalid, d.Name, `"initial" is for a node with "previous"; any other has one table for all steps`)
	case d.Kind != UtilityNode && d.Utilities != nil:
		return NodeErrorf(Invalid, d.Name, `only a node with "kind": "utility" has "utilities"`)
	case d.Kind != ChanceNode && (hasTable || d.Strength != nil || d.Fixed):
		return NodeErrorf(Invalid, d.Name, `a %s node has no table or prior; leave that out, or leave out its "kind"`, d.Kind)
	case d.Kind != ChanceNode && d.Latent:
		return NodeErrorf(Invalid, d.Name, `a %s node cannot be "latent"`, d.Kind)
	case d.Kind == UtilityNode && len(d.States)+len(d.Cuts)+len(d.Values) > 0:
		return NodeErrorf(Invalid, d.Name, `a utility node has no states; it has a number in "utilities" `+
			`for each configuration of its parents`)
	case d.Kind == UtilityNode:
		d.States = nil
	}
	return nil
}

// neutralPrior is a fixed table of ones, for a node that adds no factor to any probability.
func neutralPrior(states int) Prior {
	return Prior{Given: slices.Repeat([]float64{1}, states), Fixed: true, Positive: true}
}

// checkDiagram validates the arrows into decisions and the utility nodes.
func (n *Network) checkDiagram() error {
	for i := range n.Nodes {
		if err := n.checkDistinct(n.Nodes[i].Name, n.Nodes[i].Known); err != nil {
			return err
		}
	}
	largest := 0.0 // total utility, in size
	for i, utility := range n.Utilities {
		if utility.Name == "" {
			return Errorf(Invalid, "utility node %d has no name", i+1)
		}
		if err := n.checkDistinct(utility.Name, utility.Parents); err != nil {
			return err
		}
		if needed := n.Configurations(utility.Parents); float64(len(utility.Values)) != needed {
			return NodeErrorf(Invalid, utility.Name, `it has %d "utilities", but needs %.15g: one for each `+
				`configuration of its parents, the last changing fastest`, len(utility.Values), needed)
		}
		largest += max(slices.Max(utility.Values), -slices.Min(utility.Values))
		if math.IsNaN(largest) || math.IsInf(largest, 0) {
			return NodeErrorf(Invalid, utility.Name, "its utilities must be finite, and with the other nodes' "+
				"add up to less than %.2g; use a larger unit", math.MaxFloat64)
		}
	}
	return nil
}

func (n *Network) checkDistinct(child string, parents []int) error {
	sorted := slices.Clone(parents)
	slices.Sort(sorted)
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return NodeErrorf(Invalid, child, "the parent %s is listed twice", Quote(n.Nodes[sorted[i]].Name))
		}
	}
	return nil
}

// Configurations returns the number of joint states of some nodes. A float cannot wrap around.
func (n *Network) Configurations(nodes []int) float64 {
	product := 1.0
	for _, node := range nodes {
		product *= float64(n.Arity(node))
	}
	return product
}
