package model

import (
	"regexp"
	"slices"
)

// Definition is a network and its priors as users write them.
type Definition struct {
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Prior       *PriorDefinition `json:"prior,omitzero"`    // of nodes with neither a prior nor a table
	Strength    *float64         `json:"strength,omitzero"` // of tables without their own
	Nodes       []NodeDefinition `json:"nodes"`
}

// NodeDefinition is one node of a Definition. It has at most one of Prior, Table, NoisyOr and NoisyMax.
type NodeDefinition struct {
	Name        string           `json:"name"`
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Position    Row              `json:"position,omitzero"` // x and y of its centre, y growing downwards
	States      NameList         `json:"states"`
	Parents     NameList         `json:"parents"`
	Latent      bool             `json:"latent,omitzero"`
	Cuts        Row              `json:"cuts,omitzero"`
	Prior       *PriorDefinition `json:"prior,omitzero"`
	Table       Table            `json:"table,omitzero"`
	NoisyOr     *NoisyOr         `json:"noisy_or,omitzero"`
	NoisyMax    *NoisyMax        `json:"noisy_max,omitzero"`
	Strength    *Numbers         `json:"strength,omitzero"` // one number, or one per row
	Fixed       bool             `json:"fixed,omitzero"`
}

// PriorDefinition gives Dirichlet pseudo-counts in exactly one of three ways.
type PriorDefinition struct {
	Alpha   *Numbers `json:"alpha,omitzero"`
	BDeu    *float64 `json:"bdeu,omitzero"`
	Learned *bool    `json:"learned,omitzero"` // only true is valid
}

// Spec is a validated, immutable Definition.
type Spec struct {
	// Definition has its tables rescaled and its noisy nodes written out as
	// tables. Compiling it again gives the same Spec.
	Definition Definition
	Network    *Network
	Priors     []Prior // by node
}

// Compile validates a definition.
func Compile(definition Definition, limits Limits) (*Spec, error) {
	network, err := definition.Network(limits)
	if err != nil {
		return nil, err
	}
	if err := definition.checkDefaults(); err != nil {
		return nil, err
	}
	if err := definition.checkAnnotations(); err != nil {
		return nil, err
	}
	definition.Nodes = slices.Clone(definition.Nodes)
	spec := &Spec{Definition: definition, Network: network, Priors: make([]Prior, len(definition.Nodes))}
	for node := range definition.Nodes {
		if spec.Priors[node], err = spec.compilePrior(node); err != nil {
			return nil, err
		}
	}
	return spec, nil
}

// Network validates the graph alone, without looking at priors or tables.
func (d *Definition) Network(limits Limits) (*Network, error) {
	if err := limits.checkNodeCount(len(d.Nodes)); err != nil {
		return nil, err
	}
	index := make(map[string]int, len(d.Nodes))
	for i := range d.Nodes {
		index[d.Nodes[i].Name] = i
	}
	nodes := make([]Node, len(d.Nodes))
	for i, node := range d.Nodes {
		nodes[i] = Node{Name: node.Name, States: node.States, Latent: node.Latent, Cuts: node.Cuts}
		for _, name := range node.Parents {
			parent, found := index[name]
			if !found {
				return nil, NodeErrorf(UnknownNode, node.Name,
					"its parent %s is not a node; define it, or correct the name", Quote(name))
			}
			nodes[i].Parents = append(nodes[i].Parents, parent)
		}
	}
	return NewNetwork(nodes, limits)
}

// Definition returns the graph as a definition without priors or tables.
func (n *Network) Definition() Definition {
	nodes := make([]NodeDefinition, len(n.Nodes))
	for i, node := range n.Nodes {
		nodes[i] = NodeDefinition{Name: node.Name, States: node.States, Latent: node.Latent, Cuts: node.Cuts}
		for _, parent := range node.Parents {
			nodes[i].Parents = append(nodes[i].Parents, n.Nodes[parent].Name)
		}
	}
	return Definition{Nodes: nodes}
}

// CheckLearnable refuses data for a model with a table of which nobody has said how far data should move it.
func (s *Spec) CheckLearnable() error {
	for node := range s.Priors {
		if s.Priors[node].Undecided {
			return NodeErrorf(Invalid, s.Network.Nodes[node].Name,
				`its table has no "strength" and is not "fixed", so data cannot be weighed against it; `+
					`give the model "strength": N to make each given row worth N observations, `+
					`or set "fixed": true on the node to keep its table`)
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
