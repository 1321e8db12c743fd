package model

import (
	"regexp"
	"slices"
)

// Definition is a network and its priors as users write them.
type Definition struct {
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Prior       *PriorDefinition `json:"prior,omitzero"`     // of nodes with neither a prior nor a table
	Strength    *float64         `json:"strength,omitzero"`  // of tables without their own
	KeepRows    bool             `json:"keep_rows,omitzero"` // complete rows are kept, to count them again
	Nodes       []NodeDefinition `json:"nodes"`
	Ignore      NameList         `json:"ignore,omitzero"` // columns that every route skips
}

// NodeDefinition is one node of a Definition. It has at most one of Prior, Table, NoisyOr and NoisyMax.
type NodeDefinition struct {
	Name        string             `json:"name"`
	Kind        Kind               `json:"kind,omitzero"`
	Title       string             `json:"title,omitzero"`
	Description string             `json:"description,omitzero"`
	Position    Row                `json:"position,omitzero"` // x and y of its centre, y growing downwards
	States      NameList           `json:"states,omitzero"`
	Parents     NameList           `json:"parents"`
	Previous    NameList           `json:"previous,omitzero"` // parents in the step before, which come first in its table
	Latent      bool               `json:"latent,omitzero"`
	Cuts        Row                `json:"cuts,omitzero"`
	Values      Row                `json:"values,omitzero"` // one number per state
	Prior       *PriorDefinition   `json:"prior,omitzero"`
	Table       Table              `json:"table,omitzero"`
	NoisyOr     *NoisyOr           `json:"noisy_or,omitzero"`
	NoisyMax    *NoisyMax          `json:"noisy_max,omitzero"`
	Strength    *Numbers           `json:"strength,omitzero"` // one number, or one per row
	Fixed       bool               `json:"fixed,omitzero"`
	Initial     *InitialDefinition `json:"initial,omitzero"`   // with Previous
	Utilities   Row                `json:"utilities,omitzero"` // by configuration of the parents
}

// PriorDefinition gives Dirichlet pseudo-counts in exactly one of three ways.
type PriorDefinition struct {
	Alpha   *Numbers `json:"alpha,omitzero"`
	BDeu    *float64 `json:"bdeu,omitzero"`
	Learned *bool    `json:"learned,omitzero"` // only true is valid
	Tuning  *Tuning  `json:"tuning,omitzero"`  // beside Learned, on a node
}

// Spec is a validated, immutable Definition.
type Spec struct {
	// Definition has its tables rescaled, its noisy nodes written out as tables, and its
	// utility nodes last, after the network's. Of a dynamic network it has the nodes of a step.
	// Compiling it again gives the same Spec.
	Definition Definition
	Network    *Network
	Priors     []Prior // by node
}

// Compile validates a definition.
func Compile(definition Definition, limits Limits) (*Spec, error) {
	if definition.IsDynamic() {
		return compileDynamic(definition, limits)
	}
	definition.Nodes = UtilitiesLast(definition.Nodes)
	network, err := networkOf(definition.Nodes, limits)
	if err != nil {
		return nil, err
	}
	return compilePriors(definition, network)
}

// CompileOn is Compile for a definition whose Network is at hand, with any numbers in its utility nodes.
func CompileOn(network *Network, definition Definition, limits Limits) (*Spec, error) {
	if network.Dynamics != nil || len(network.Utilities) > 0 {
		return Compile(definition, limits)
	}
	definition.Nodes = slices.Clone(definition.Nodes)
	for i := range definition.Nodes {
		if err := definition.Nodes[i].checkKind(); err != nil {
			return nil, err
		}
	}
	return compilePriors(definition, network)
}

// compilePriors takes a definition whose nodes are the network's, and may change them.
func compilePriors(definition Definition, network *Network) (_ *Spec, err error) {
	network.Ignore = definition.Ignore
	if err := definition.checkDefaults(); err != nil {
		return nil, err
	}
	if err := definition.checkAnnotations(); err != nil {
		return nil, err
	}
	spec := &Spec{Definition: definition, Network: network, Priors: make([]Prior, len(network.Nodes))}
	for node := range network.Nodes {
		if spec.Priors[node], err = spec.compilePrior(node); err != nil {
			return nil, err
		}
	}
	return spec, nil
}

// Network validates the graph alone, without looking at priors or tables.
func (d *Definition) Network(limits Limits) (*Network, error) {
	if d.IsDynamic() {
		_, network, err := d.dynamicNetwork(limits)
		return network, err
	}
	return networkOf(UtilitiesLast(d.Nodes), limits)
}

// networkOf takes nodes with the utility nodes last, and may change them.
func networkOf(defined []NodeDefinition, limits Limits) (*Network, error) {
	if err := limits.checkNodeCount(len(defined)); err != nil {
		return nil, err
	}
	index := make(map[string]int, len(defined))
	for i := range defined {
		if _, taken := index[defined[i].Name]; taken {
			return nil, duplicateNode(defined[i].Name)
		}
		index[defined[i].Name] = i
		if err := defined[i].checkKind(); err != nil {
			return nil, err
		}
	}
	nodes := make([]Node, 0, len(defined))
	var utilities []Utility
	for _, given := range defined {
		parents, err := given.parentsAmong(defined, index)
		if err != nil {
			return nil, err
		}
		node := Node{Name: given.Name, States: given.States, Latent: given.Latent, Cuts: given.Cuts, Values: given.Values}
		switch given.Kind {
		case UtilityNode:
			utilities = append(utilities, Utility{Name: given.Name, Parents: parents, Values: given.Utilities})
			continue
		case DecisionNode:
			node.Decision, node.Known = true, parents
		default:
			node.Parents = parents
		}
		nodes = append(nodes, node)
	}
	if len(nodes) == 0 {
		return nil, Errorf(Invalid, "the network has only utility nodes; give it a chance node or a decision")
	}
	return NewDiagram(nodes, utilities, limits)
}

func (d *NodeDefinition) parentsAmong(defined []NodeDefinition, index map[string]int) (parents []int, err error) {
	for _, name := range d.Parents {
		parent, found := index[name]
		if !found {
			return nil, NodeErrorf(UnknownNode, d.Name,
				"its parent %s is not a node; define it, or correct the name", Quote(name))
		}
		if defined[parent].Kind == UtilityNode {
			return nil, NodeErrorf(Invalid, d.Name, "its parent %s is a utility node, which has no children; "+
				"the utilities of all such nodes are added up", Quote(name))
		}
		parents = append(parents, parent)
	}
	return parents, nil
}

// Definition returns the graph as a definition without priors or tables.
func (n *Network) Definition() Definition {
	nodes := make([]NodeDefinition, len(n.Nodes))
	for i, node := range n.Nodes {
		nodes[i] = NodeDefinition{Name: node.Name, States: node.States, Latent: node.Latent, Cuts: node.Cuts}
		nodes[i].Parents, nodes[i].Values = n.NamesOf(node.Arrows()), node.Values
		if node.Decision {
			nodes[i].Kind = DecisionNode
		}
	}
	for _, utility := range n.Utilities {
		nodes = append(nodes, NodeDefinition{
			Name: utility.Name, Kind: UtilityNode, Parents: n.NamesOf(utility.Parents), Utilities: utility.Values,
		})
	}
	definition := Definition{Nodes: nodes, Ignore: n.Ignore}
	if n.Dynamics != nil {
		return definition.OneSlice()
	}
	return definition
}

// CheckLearnable refuses data for a model with a table of which nobody has said how far data should move it.
func (s *Spec) CheckLearnable() error {
	for node := range s.Priors {
		if s.Priors[node].Undecided {
			return NodeErrorf(Invalid, s.Network.Nodes[node].Name,
				`its table has no "strength" and is not "fixed", so data cannot be weighed against it; `+
					`give the model "strength": N to make each given row worth N observations, `+
					`or set "fixed": true on the node to keep its table`).SettledBy("strength")
		}
	}
	return nil
}

var modelName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

// CheckName refuses what cannot be the name of a model.
func CheckName(name string) error {
	if !modelName.MatchString(name) {
		return Errorf(Invalid, "%s cannot be a model's name: use 1 to 128 letters, digits, '.', '_' or '-', "+
			"beginning with a letter or digit", Quote(name))
	}
	return nil
}
