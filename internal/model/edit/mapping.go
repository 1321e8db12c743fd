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

// byNumber maps each node and state to that of the same number.
func byNumber(from, to *model.Network) *mapping {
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
	width := len(m.to.Step().Nodes)
	for node, source := range m.sources[:width] {
		if source != node || !isIdentity(m.states[node]) {
			return false
		}
	}
	return width == len(m.from.Step().Nodes) && slices.Equal(interfaceOf(m.from), interfaceOf(m.to))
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
	for node, source := range m.sources {
		if source != node || !m.keepsTable(node) {
			return false
		}
	}
	return len(m.sources) == len(m.from.Nodes)
}

// goesByNumber reports whether the mapping is that of byNumber, and no node gains a parent.
func (m *mapping) goesByNumber() bool {
	for node, source := range m.sources {
		if source != node || len(m.gainedParents(node)) > 0 {
			return false
		}
	}
	return len(m.sources) == len(m.from.Nodes) && m.keepsRows()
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

// appendMoved appends what a row, or each step of a sequence, has become.
func (m *mapping) appendMoved(dst, row []model.State) []model.State {
	sources := m.sources[:len(m.to.Step().Nodes)]
	for step := range slices.Chunk(row, len(m.from.Step().Nodes)) {
		for node, source := range sources {
			state := model.Missing
			if source != added && step[source] != model.Missing {
				state = m.states[node][step[source]]
			}
			dst = append(dst, state)
		}
	}
	return dst
}

// moved makes a sequence of each row if the model becomes dynamic, and a row of each step if it ceases to be.
func (m *mapping) moved(rows weightedRows) weightedRows {
	width := len(m.to.Step().Nodes)
	var before, cells []model.State
	if m.from.Dynamics == nil && m.to.Dynamics != nil {
		before = slices.Repeat([]model.State{model.Missing}, width)
	}
	return func(yield func([]model.State, float64) bool) {
		for row, weight := range rows {
			length := width
			if m.to.Dynamics != nil {
				cells = m.appendMoved(append(cells[:0], before...), row)
				keepInterface(m.to.Dynamics, cells[:width])
				length = len(cells)
			} else {
				cells = m.appendMoved(cells[:0], stepsOf(m.from, row))
			}
			for part := range slices.Chunk(cells, length) {
				if !yield(part, weight) {
					return
				}
			}
		}
	}
}

func (m *mapping) moveRows(rows model.Rows) model.Rows {
	if m.keepsRows() {
		return rows
	}
	moved := model.Rows{Width: len(m.to.Step().Nodes)}
	for row, weight := range m.moved(rows.All()) {
		moved.Append(row, weight)
	}
	return moved
}

func (m *mapping) moveSet(p *passes, set model.RowSet) model.RowSet {
	if m.keepsRows() {
		return set
	}
	return setOf(m.moved(p.over(set)))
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
	moved.Grow(len(counts.Cells))
	for node := range m.to.Tables() {
		former := m.formerTables(node)
		if len(former) == 0 || skipped != nil && skipped[node] {
			continue
		}
		var table model.Delta
		shift := m.to.Offset(node)
		if len(former) == 1 && m.keepsTable(node) {
			table = tableIn(m.from, counts, former[0])
			shift -= m.from.Offset(former[0])
		} else {
			table = m.moveTable(node, former, counts)
		}
		for cell, weight := range table.All() {
			moved.Append(uint32(cell+shift), weight)
		}
	}
	return moved
}

// tableIn returns the counts of one node.
func tableIn(network *model.Network, counts model.Delta, node int) model.Delta {
	return counts.Within(network.Offset(node), network.TableSize(node))
}

// moveTable returns the counts of some former nodes by the cell of a node's new table.
func (m *mapping) moveTable(node int, former []int, counts model.Delta) model.Delta {
	table := newSums(m.to.TableSize(node), len(tableIn(m.from, counts, former[0]).Cells))
	for _, source := range former {
		own := tableIn(m.from, counts, source)
		if len(own.Cells) == 0 {
			continue
		}
		axes := family(m.from, source)
		shifts, spread := m.placeAxes(node, axes)
		for number, weight := range own.All() {
			rest, cell := number-m.from.Offset(source), 0
			for axis, member := range slices.Backward(axes) {
				if shifts[axis] != nil {
					cell += shifts[axis][rest%m.from.Arity(member)]
				}
				rest /= m.from.Arity(member)
			}
			for _, shift := range spread {
				table.add(cell+shift, weight/float64(len(spread)))
			}
		}
	}
	return table.delta()
}

// placeAxes returns what each state of each former axis adds to the number of a cell in a node's
// new table, or nil for a dropped axis, and what each configuration of the gained parents adds.
func (m *mapping) placeAxes(node int, formerAxes []int) (shifts [][]int, spread []int) {
	shifts, spread = make([][]int, len(formerAxes)), []int{0}
	stride := 1
	for _, member := range slices.Backward(family(m.to, node)) {
		axis := slices.Index(formerAxes, m.sources[member])
		if member == node {
			axis = len(formerAxes) - 1
		}
		if axis < 0 {
			spread = withAxis(spread, m.to.Arity(member), stride)
		} else {
			for _, state := range m.states[member] {
				shifts[axis] = append(shifts[axis], int(state)*stride)
			}
		}
		stride *= m.to.Arity(member)
	}
	return shifts, spread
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
