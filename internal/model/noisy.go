package model

import (
	"maps"
	"slices"
)

// NoisyOr is a short way to give the table of a two-state node: each cause
// that is present brings State about on its own, with its probability.
type NoisyOr struct {
	State  string                        `json:"state"`
	Leak   float64                       `json:"leak,omitzero"` // the probability of State without any cause
	Causes map[string]map[string]float64 `json:"causes"`        // parent → its state → probability
}

// NoisyMax generalises NoisyOr to a node whose states run from absent to
// strongest: each cause and the leak draw a state, and the strongest wins.
type NoisyMax struct {
	Leak   Row                       `json:"leak,omitzero"`
	Causes map[string]map[string]Row `json:"causes"` // parent → its state → distribution; other states have no effect
}

// NoisyMaxTable returns the table of a node whose states run from absent to
// strongest. effects[p][s] is the distribution that parent p produces in state
// s. P(state ≤ i) is the product of that sum over the leak and each parent.
func NoisyMaxTable(leak Row, effects [][]Row) Table {
	width := len(leak)
	cells := leak.cumulative()
	// A parent of one state adds no rows, so it goes first, while the table is small.
	effects = slices.Clone(effects)
	slices.SortStableFunc(effects, func(a, b []Row) int { return min(len(a), 2) - min(len(b), 2) })
	for _, parent := range effects {
		next := make([]float64, 0, len(cells)*len(parent))
		cumulative := make([]Row, len(parent))
		for state, effect := range parent {
			cumulative[state] = effect.cumulative()
		}
		for row := range slices.Chunk(cells, width) {
			for _, atMost := range cumulative {
				for i, p := range row {
					next = append(next, p*atMost[i])
				}
			}
		}
		cells = next
	}
	table := TableOf(cells, width)
	for _, row := range table {
		for i := width - 1; i > 0; i-- {
			row[i] -= row[i-1]
		}
	}
	return table
}

func (r Row) cumulative() Row {
	sums := slices.Clone(r)
	for i := 1; i < len(sums); i++ {
		sums[i] += sums[i-1]
	}
	return sums
}

// table returns the table that the node gives in any form.
func (d *NodeDefinition) table(network *Network, node int) (Table, error) {
	switch {
	case d.NoisyOr != nil:
		return d.NoisyOr.table(network, node)
	case d.NoisyMax != nil:
		return d.NoisyMax.table(network, node)
	}
	return d.Table, nil
}

func (or *NoisyOr) table(network *Network, node int) (Table, error) {
	declared := &network.Nodes[node]
	on := slices.Index(declared.States, or.State)
	if len(declared.States) != 2 || on < 0 {
		return nil, NodeErrorf(Invalid, declared.Name,
			`noisy_or needs a node of two states, and in "state" the one that causes bring about; it has %s`,
			QuoteList(declared.States))
	}
	general := NoisyMax{Leak: Row{1 - or.Leak, or.Leak}, Causes: map[string]map[string]Row{}}
	for parent, states := range or.Causes {
		general.Causes[parent] = map[string]Row{}
		for state, p := range states {
			general.Causes[parent][state] = Row{1 - p, p}
		}
	}
	table, err := general.table(network, node)
	if on == 0 {
		for _, row := range table {
			slices.Reverse(row)
		}
	}
	return table, err
}

func (m *NoisyMax) table(network *Network, node int) (Table, error) {
	declared := &network.Nodes[node]
	leak, err := declared.effect("the leak", m.Leak)
	if err != nil {
		return nil, err
	}
	unused := maps.Clone(m.Causes)
	effects := make([][]Row, len(declared.Parents))
	for i, index := range declared.Parents {
		parent := &network.Nodes[index]
		if effects[i], err = declared.effects(parent, m.Causes[parent.Name]); err != nil {
			return nil, err
		}
		delete(unused, parent.Name)
	}
	if len(unused) > 0 {
		return nil, NodeErrorf(UnknownNode, declared.Name, `each cause must be among its "parents", unlike %s`,
			QuoteList(slices.Sorted(maps.Keys(unused))))
	}
	return NoisyMaxTable(leak, effects), nil
}

// effects returns the distribution that each state of a parent produces.
func (node *Node) effects(parent *Node, given map[string]Row) (effects []Row, err error) {
	unused := maps.Clone(given)
	effects = make([]Row, len(parent.States))
	for i, state := range parent.States {
		if effects[i], err = node.effect("the effect of "+Quote(parent.Name)+" = "+Quote(state), given[state]); err != nil {
			return nil, err
		}
		delete(unused, state)
	}
	if len(unused) > 0 {
		return nil, NodeErrorf(UnknownState, node.Name, "its cause %s has the states %s, and not %s",
			Quote(parent.Name), QuoteList(parent.States), QuoteList(slices.Sorted(maps.Keys(unused))))
	}
	return effects, nil
}

// effect validates a distribution over the node's states. nil is no effect.
func (node *Node) effect(what string, given Row) (Row, error) {
	effect := make(Row, len(node.States))
	if given == nil {
		effect[0] = 1
		return effect, nil
	}
	if len(given) != len(effect) {
		return nil, NodeErrorf(Invalid, node.Name, "%s must give each of its %d states a probability from 0 to 1", what,
			len(effect))
	}
	copy(effect, given)
	if err := effect.Rescale(); err != nil {
		return nil, NodeErrorf(Invalid, node.Name, "%s %v", what, err)
	}
	return effect, nil
}
