package model

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// InitialDefinition is the prior of a node's table at a sequence's first step, in the forms that a node takes.
type InitialDefinition struct {
	Prior    *PriorDefinition `json:"prior,omitzero"`
	Table    Table            `json:"table,omitzero"`
	NoisyOr  *NoisyOr         `json:"noisy_or,omitzero"`
	NoisyMax *NoisyMax        `json:"noisy_max,omitzero"`
	Strength *Numbers         `json:"strength,omitzero"`
	Fixed    bool             `json:"fixed,omitzero"`
}

const (
	// InitialSuffix follows a node's name in that of its table at the first step.
	InitialSuffix = "@0"
	// BeforeSuffix follows a node's name where it stands for that node one step before.
	BeforeSuffix = "@-1"
	// SequenceColumn tells simulated sequences apart.
	SequenceColumn = "sequence"
)

// Dynamics says how a dynamic model lies in its Network, which is that of two time slices.
// Its nodes are those of a step; then X@0 for each X that has previous parents, which holds
// X's first table; then X@-1 for each X that is one, a root with a fixed table of ones.
//
// A sequence is one row of Rows: the cells of a step before, then those of each of its steps.
// The step before is all gaps, unless the sequence continues one that was learned earlier.
type Dynamics struct {
	Step      *Network // the nodes of a step, with the arrows within it
	Initial   []int    // by node of a step: the node that holds its first table, which may be itself
	Interface []int    // the nodes of a step that the next one depends on, rising
	Before    []int    // by node of a step: the node that stands for it one step before, or -1
}

// Step returns the network of the nodes that a row shows.
func (n *Network) Step() *Network {
	if n.Dynamics == nil {
		return n
	}
	return n.Dynamics.Step
}

// Tables returns the number of nodes whose tables users see, which come first.
func (n *Network) Tables() int {
	if n.Dynamics == nil {
		return len(n.Nodes)
	}
	return len(n.Nodes) - len(n.Dynamics.Interface)
}

// Previous returns the parents that a node of a step has in the step before, as nodes of a step.
func (n *Network) Previous(node int) (previous []int) {
	for _, parent := range n.Nodes[node].Parents {
		if parent >= n.Tables() {
			previous = append(previous, n.InStep(parent))
		}
	}
	return previous
}

// Continues reports whether a sequence goes on from a step that was learned before.
func (d *Dynamics) Continues(sequence []State) bool { return sequence[d.Interface[0]] != Missing }

// Measure returns the number and the weight of some rows, a sequence counting once for each of its steps.
func (n *Network) Measure(rows iter.Seq2[[]State, float64]) (count int, weight float64) {
	for row, own := range rows {
		steps := 1
		if n.Dynamics != nil {
			steps = len(row)/len(n.Dynamics.Step.Nodes) - 1
		}
		count += steps
		weight += own * float64(steps)
	}
	return count, weight
}

// Steps returns the number of steps in so many sequences of so many cells in all, or else that of the rows.
func (n *Network) Steps(rows, cells int) int {
	if n.Dynamics == nil {
		return rows
	}
	return cells/len(n.Dynamics.Step.Nodes) - rows
}

// LastStep returns the cells of a sequence's last step, or else the row.
func (n *Network) LastStep(row []State) []State { return row[len(row)-len(n.Step().Nodes):] }

// InStep returns the node of a step that a parent stands for.
func (n *Network) InStep(parent int) int {
	if parent < n.Tables() {
		return parent
	}
	return n.Dynamics.Interface[parent-n.Tables()]
}

// IsDynamic reports whether any node has parents in the step before.
func (d *Definition) IsDynamic() bool {
	return slices.ContainsFunc(d.Nodes, func(node NodeDefinition) bool { return len(node.Previous) > 0 })
}

// TwoSlices returns a dynamic definition as the ordinary one that Dynamics describes.
func (d *Definition) TwoSlices() (Definition, error) {
	index := make(map[string]int, len(d.Nodes))
	for i := range d.Nodes {
		if err := d.Nodes[i].checkDynamic(); err != nil {
			return Definition{}, err
		}
		index[d.Nodes[i].Name] = i
	}
	both := *d
	both.Nodes = slices.Clone(d.Nodes)
	inInterface := make([]bool, len(d.Nodes))
	for i, node := range d.Nodes {
		if len(node.Previous) == 0 {
			continue
		}
		var parents NameList
		for _, name := range node.Previous {
			parent, found := index[name]
			if !found {
				return Definition{}, NodeErrorf(UnknownNode, node.Name,
					`its "previous" names %s, which is not a node; define it, or correct the name`, Quote(name))
			}
			inInterface[parent] = true
			parents = append(parents, name+BeforeSuffix)
		}
		later := &both.Nodes[i]
		later.Parents, later.Previous, later.Initial = slices.Concat(parents, node.Parents), nil, nil
		both.Nodes = append(both.Nodes, node.atFirstStep())
	}
	for i, node := range d.Nodes {
		if inInterface[i] {
			before := NodeDefinition{Name: node.Name + BeforeSuffix, States: node.States, Cuts: node.Cuts}
			both.Nodes = append(both.Nodes, before)
		}
	}
	return both, nil
}

func (d *NodeDefinition) checkDynamic() error {
	isOfAnotherStep := func(name string) bool {
		return strings.HasSuffix(name, InitialSuffix) || strings.HasSuffix(name, BeforeSuffix)
	}
	switch {
	case d.Kind == DecisionNode || d.Kind == UtilityNode:
		return NodeErrorf(Invalid, d.Name, `a model with "previous" cannot have a %s node; unroll it, and add one there`,
			d.Kind)
	case d.Name == SequenceColumn || isOfAnotherStep(d.Name):
		return NodeErrorf(Invalid, d.Name, `in a model with "previous" no node is named %q or ends in %q or %q; rename it`,
			SequenceColumn, InitialSuffix, BeforeSuffix)
	case slices.ContainsFunc(d.Parents, isOfAnotherStep):
		return NodeErrorf(UnknownNode, d.Name, `its "parents" are nodes of its own step; name others in "previous"`)
	}
	return nil
}

// atFirstStep returns the node X@0.
func (d *NodeDefinition) atFirstStep() NodeDefinition {
	first := cmp.Or(d.Initial, new(InitialDefinition)).AsNode()
	first.Name, first.States, first.Parents, first.Cuts = d.Name+InitialSuffix, d.States, d.Parents, d.Cuts
	return first
}

// AsNode returns a node that has nothing but this prior.
func (d *InitialDefinition) AsNode() NodeDefinition {
	return NodeDefinition{
		Prior: d.Prior, Table: d.Table, NoisyOr: d.NoisyOr, NoisyMax: d.NoisyMax, Strength: d.Strength, Fixed: d.Fixed,
	}
}

// InitialOf is the inverse of AsNode. It returns nil for a node that says nothing of its prior.
func InitialOf(node *NodeDefinition) *InitialDefinition {
	initial := InitialDefinition{node.Prior, node.Table, node.NoisyOr, node.NoisyMax, node.Strength, node.Fixed}
	if reflect.ValueOf(initial).IsZero() {
		return nil
	}
	return &initial
}

// OneSlice is the inverse of TwoSlices.
func (d *Definition) OneSlice() Definition {
	initial := map[string]*InitialDefinition{}
	for _, node := range d.Nodes {
		if name, isInitial := strings.CutSuffix(node.Name, InitialSuffix); isInitial {
			initial[name] = InitialOf(&node)
		}
	}
	slice := *d
	slice.Nodes = nil
	for _, node := range d.Nodes {
		if strings.HasSuffix(node.Name, InitialSuffix) || strings.HasSuffix(node.Name, BeforeSuffix) {
			continue
		}
		for len(node.Parents) > 0 && strings.HasSuffix(node.Parents[0], BeforeSuffix) {
			node.Previous = append(node.Previous, strings.TrimSuffix(node.Parents[0], BeforeSuffix))
			node.Parents = node.Parents[1:]
		}
		node.Initial = initial[node.Name]
		slice.Nodes = append(slice.Nodes, node)
	}
	return slice
}

// compileDynamic is Compile for a definition with previous parents.
func compileDynamic(definition Definition, limits Limits) (*Spec, error) {
	twoSlices, network, err := definition.dynamicNetwork(limits)
	if err != nil {
		return nil, err
	}
	spec, err := compilePriors(twoSlices, network)
	if err != nil {
		return nil, err
	}
	spec.Definition = spec.Definition.OneSlice()
	return spec, nil
}

func (d *Definition) dynamicNetwork(limits Limits) (twoSlices Definition, network *Network, err error) {
	if err := limits.checkNodeCount(len(d.Nodes)); err != nil {
		return twoSlices, nil, err
	}
	limits.Nodes = NoLimits.Nodes
	if twoSlices, err = d.TwoSlices(); err != nil {
		return twoSlices, nil, err
	}
	step, err := networkOf(slices.Clone(d.Nodes), limits)
	if err != nil {
		return twoSlices, nil, err
	}
	if network, err = networkOf(twoSlices.Nodes, limits); err != nil {
		return twoSlices, nil, err
	}
	step.Ignore = d.Ignore
	network.Dynamics = newDynamics(step, network)
	return twoSlices, network, nil
}

func newDynamics(step, twoSlices *Network) *Dynamics {
	index := make(map[string]int, len(twoSlices.Nodes))
	for node := range twoSlices.Nodes {
		index[twoSlices.Nodes[node].Name] = node
	}
	d := &Dynamics{Step: step, Initial: make([]int, len(step.Nodes)), Before: slices.Repeat([]int{-1}, len(step.Nodes))}
	for node := range step.Nodes {
		d.Initial[node] = node
		if first, found := index[step.Nodes[node].Name+InitialSuffix]; found {
			d.Initial[node] = first
		}
		if before, found := index[step.Nodes[node].Name+BeforeSuffix]; found {
			d.Before[node] = before
			d.Interface = append(d.Interface, node)
		}
	}
	return d
}
