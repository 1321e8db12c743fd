package edit

import (
	"iter"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// A patch is drafted on the nodes of a step, and then mapped on the two slices that model.Dynamics describes.

// mergeInitial patches the prior of the node's first table. A node that comes to
// have one starts it from the table that has served every step so far.
func (d *draft) mergeInitial() {
	var first model.NodeDefinition
	switch {
	case d.Initial != nil:
		first = d.Initial.AsNode()
	case len(d.Previous) == 0 && len(d.patch.Previous) > 0 && d.patch.Initial == nil && d.source != added:
		first = d.NodeDefinition
	}
	if d.patch.Initial != nil {
		d.patch.Initial.merge(&first)
	}
	d.Initial = model.InitialOf(&first)
}

// twoSlices returns the drafts of a dynamic network's nodes, given those of a step.
func (nodes drafts) twoSlices(from, to *model.Network) (drafts, error) {
	step := model.Definition{Nodes: nodes.definitions()}
	definition, err := step.TwoSlices()
	if err != nil {
		return nil, err
	}
	both := make(drafts, len(definition.Nodes))
	for node, own := range nodes {
		first, before := to.Dynamics.Initial[node], to.Dynamics.Before[node]
		both[first] = draft{source: own.source, states: own.states}
		if own.source != added {
			both[first].source = firstTable(from, own.source)
		}
		if own.patch.Initial != nil {
			both[first].patch.PriorPatch = *own.patch.Initial
		}
		both[node] = own
		if before >= 0 {
			both[before] = draft{source: added}
		}
		if before >= 0 && own.source != added && from.Dynamics != nil && from.Dynamics.Before[own.source] >= 0 {
			both[before] = draft{source: from.Dynamics.Before[own.source], states: own.states}
		}
	}
	for node := range both {
		both[node].NodeDefinition = definition.Nodes[node]
	}
	return both, nil
}

// shareCarries extends each carry to the node's first table, if that cannot keep its counts either.
func (nodes drafts) shareCarries(m *mapping) {
	for node := range m.to.Step().Nodes {
		first := firstTable(m.to, node)
		if first != node && (m.splitsOff(first) || len(m.gainedParents(first)) > 0) {
			nodes[first].patch.Carry = nodes[node].patch.Carry
		}
	}
}

// firstTable returns the node that holds a node's table at the first step, which may be itself.
func firstTable(network *model.Network, node int) int {
	if network.Dynamics == nil {
		return node
	}
	return network.Dynamics.Initial[node]
}

// splitsOff reports whether a node is the first table of one that had none.
func (m *mapping) splitsOff(node int) bool {
	source := m.sources[node]
	return node >= len(m.to.Step().Nodes) && source != added && source < len(m.from.Step().Nodes)
}

// keepsFirstTables reports whether no first table is split off from a node's own.
func (m *mapping) keepsFirstTables() bool {
	for node := range m.sources {
		if m.splitsOff(node) {
			return false
		}
	}
	return true
}

// formerTables returns the nodes of m.from whose counts a node takes over: two if it no longer has a first table.
func (m *mapping) formerTables(node int) []int {
	source := m.sources[node]
	switch {
	case source == added || m.splitsOff(node):
		return nil
	case node < len(m.to.Step().Nodes) && firstTable(m.to, node) == node && firstTable(m.from, source) != source:
		return []int{source, firstTable(m.from, source)}
	}
	return []int{source}
}

// interfaceOf returns the nodes that a step takes from the one before, which an ordinary network lacks.
func interfaceOf(network *model.Network) []int {
	if network.Dynamics == nil {
		return nil
	}
	return network.Dynamics.Interface
}

// keepInterface blanks the rest of a step before, as reading does, so that a retraction finds its sequence.
func keepInterface(dynamics *model.Dynamics, before []model.State) {
	for node := range before {
		if dynamics.Before[node] < 0 {
			before[node] = model.Missing
		}
	}
}

// stepsOf returns the cells of a row's own steps: for a sequence, without the step before.
func stepsOf(network *model.Network, row []model.State) []model.State {
	if network.Dynamics == nil {
		return row
	}
	return row[len(network.Step().Nodes):]
}

// statesOf yields the state of a node of a step wherever a set's rows show it.
func statesOf(network *model.Network, set model.RowSet, node int) iter.Seq[model.State] {
	return func(yield func(model.State) bool) {
		for row := range set.All() {
			for step := range slices.Chunk(row, len(network.Step().Nodes)) {
				if step[node] != model.Missing && !yield(step[node]) {
					return
				}
			}
		}
	}
}

// slicesOf yields each step of some sequences as a row of the network's
// nodes, with gaps in the families that the step does not count in.
func slicesOf(network *model.Network, sequences weightedRows) weightedRows {
	dynamics, width := network.Dynamics, len(network.Step().Nodes)
	return func(yield func([]model.State, float64) bool) {
		row := make([]model.State, len(network.Nodes))
		for sequence, weight := range sequences {
			for at := width; at < len(sequence); at += width {
				model.Fill(row[width:], model.Missing)
				copy(row, sequence[at:at+width])
				starts := at == width && !dynamics.Continues(sequence)
				for node := range width {
					if starts {
						row[dynamics.Initial[node]] = row[node]
					} else if before := dynamics.Before[node]; before >= 0 {
						row[before] = sequence[at-width+node]
					}
				}
				if !yield(row, weight) {
					return
				}
			}
		}
	}
}

// checkContinuations refuses previous parents that a continued sequence does not show in its step before.
func checkContinuations(m *mapping, sequences model.RowSet) error {
	if m.from.Dynamics == nil || m.to.Dynamics == nil {
		return nil
	}
	for sequence := range sequences.All() {
		for _, node := range m.to.Dynamics.Interface {
			source := m.sources[node]
			if m.from.Dynamics.Continues(sequence) && (source == added || sequence[source] == model.Missing) {
				return model.NodeErrorf(model.Conflict, m.to.Nodes[node].Name,
					`it cannot be a "previous" parent, since a stored sequence continues from a step that does not `+
						`show it; retract that sequence, or forget the model's rows`)
			}
		}
	}
	return nil
}
