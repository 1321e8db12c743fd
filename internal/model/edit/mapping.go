package edit

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// mapping says where the nodes and states of one network go in another.
type mapping struct {
	from, to *model.Network
	sources  []int           // by node of to: the node of from that it was, or added
	states   [][]model.State // by node of to: the state that each of its former states has become
}

const added = -1

// appending maps a network to one with the same graph, and perhaps more states.
func appending(from, to *model.Network) *mapping {
	m := &mapping{from, to, make([]int, len(from.Nodes)), make([][]model.State, len(from.Nodes))}
	for node := range from.Nodes {
		m.sources[node], m.states[node] = node, firstStates(from.Arity(node))
	}
	return m
}

func firstStates(count int) []model.State {
	states := make([]model.State, count)
	for i := range states {
		states[i] = model.State(i)
	}
	return states
}

func isIdentity(states []model.State) bool {
	for i, state := range states {
		if int(state) != i {
			return false
		}
	}
	return true
}

// keepsRows reports whether each row has the same numbers in both networks.
func (m *mapping) keepsRows() bool {
	for node, source := range m.sources {
		if source != node || !isIdentity(m.states[node]) {
			return false
		}
	}
	return len(m.sources) == len(m.from.Nodes)
}

// keepsStates reports whether a node has the states that it had, in their order, under whatever names.
func (m *mapping) keepsStates(node int) bool {
	return m.sources[node] != added && len(m.states[node]) == m.to.Arity(node) && isIdentity(m.states[node])
}

// keepsTable reports whether each cell of a node's table means what it did.
func (m *mapping) keepsTable(node int) bool {
	return m.keepsStates(node) && slices.EqualFunc(m.to.Nodes[node].Parents, m.from.Nodes[m.sources[node]].Parents,
		func(parent, former int) bool { return m.sources[parent] == former && m.keepsStates(parent) })
}

// keepsCells reports whether rows and counts are numbered alike in both networks.
func (m *mapping) keepsCells() bool {
	for node := range m.sources {
		if !m.keepsTable(node) {
			return false
		}
	}
	return m.keepsRows()
}

// gainedParents returns those of a node's parents that it did not have. An added node has gained none.
func (m *mapping) gainedParents(node int) (gained []int) {
	if m.sources[node] == added {
		return nil
	}
	for _, parent := range m.to.Nodes[node].Parents {
		if !slices.Contains(m.from.Nodes[m.sources[node]].Parents, m.sources[parent]) {
			gained = append(gained, parent)
		}
	}
	return gained
}

// moveRow writes into dst, which has a place for each node of m.to, what a row has become.
func (m *mapping) moveRow(dst, row []model.State) {
	for node, source := range m.sources {
		dst[node] = model.Missing
		if source != added && row[source] != model.Missing {
			dst[node] = m.states[node][row[source]]
		}
	}
}

func (m *mapping) moveRows(rows model.Rows) model.Rows {
	if m.keepsRows() {
		return rows
	}
	width := len(m.sources)
	moved := model.Rows{Width: width, Cells: make([]model.State, width*rows.Len()), Weights: rows.Weights}
	for i := range rows.Len() {
		m.moveRow(moved.Row(i), rows.Row(i))
	}
	return moved
}

func (m *mapping) moveSet(set model.RowSet) model.RowSet {
	if m.keepsRows() {
		return set
	}
	return model.RowSet{}.Plus(m.moveRows(set.Rows()))
}

// moveBatch is for a mapping that changes only states.
func (m *mapping) moveBatch(batch *model.Batch) *model.Batch {
	moved := *batch
	moved.Network = m.to
	moved.Complete = m.moveCounts(batch.Complete, nil)
	moved.Incomplete = m.moveRows(batch.Incomplete)
	moved.Kept = m.moveRows(batch.Kept)
	return &moved
}

// moveCounts sums counts over dropped parents and merged states, and spreads them evenly
// over gained parents. It leaves out the nodes that are marked in skipped, which may be nil.
func (m *mapping) moveCounts(counts model.Delta, skipped []bool) model.Delta {
	var moved model.Delta
	for node, source := range m.sources {
		if source == added || skipped != nil && skipped[node] {
			continue
		}
		first := m.from.Offset(source)
		table := counts.Within(first, m.from.TableSize(source))
		if !m.keepsTable(node) {
			table, first = m.moveTable(node, table), 0
		}
		for i, cell := range table.Cells {
			moved.Append(uint32(int(cell)-first+m.to.Offset(node)), table.Weights[i])
		}
	}
	return moved
}

// moveTable takes a node's counts by the cell of m.from, and returns them by the cell of its new table.
func (m *mapping) moveTable(node int, counts model.Delta) model.Delta {
	if len(counts.Cells) == 0 {
		return counts
	}
	source := m.sources[node]
	formerFamily := family(m.from, source)
	shifts := make([][]int, len(formerFamily)) // by former axis and state: its part in the new cell; nil if dropped
	spread := []int{0}                         // the part of each configuration of the gained parents
	stride := 1
	for _, member := range slices.Backward(family(m.to, node)) {
		if axis := slices.Index(formerFamily, m.sources[member]); axis >= 0 {
			for _, state := range m.states[member] {
				shifts[axis] = append(shifts[axis], int(state)*stride)
			}
		} else {
			spread = withAxis(spread, m.to.Arity(member), stride)
		}
		stride *= m.to.Arity(member)
	}
	table := newSums(m.to.TableSize(node), len(counts.Cells)*len(spread))
	for i, number := range counts.Cells {
		rest, cell := int(number)-m.from.Offset(source), 0
		for axis, member := range slices.Backward(formerFamily) {
			if shifts[axis] != nil {
				cell += shifts[axis][rest%m.from.Arity(member)]
			}
			rest /= m.from.Arity(member)
		}
		for _, shift := range spread {
			table.add(cell+shift, counts.Weights[i]/float64(len(spread)))
		}
	}
	return table.delta()
}

// family returns the axes of a node's table, the last changing fastest.
func family(network *model.Network, node int) []int {
	return append(slices.Clone(network.Nodes[node].Parents), node)
}

// withAxis returns each offset moved by each of so many strides.
func withAxis(offsets []int, arity, stride int) []int {
	longer := make([]int, 0, len(offsets)*arity)
	for _, offset := range offsets {
		for state := range arity {
			longer = append(longer, offset+state*stride)
		}
	}
	return longer
}
