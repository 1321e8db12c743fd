package prune

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Domains is the states that each node can still have.
type Domains struct {
	Size   []int32 // by node
	graph  *Graph
	states []int32 // by the graph's state: those of each node, the possible ones first
}

// States returns a node's possible states, in rising order.
func (d *Domains) States(node int32) []int32 {
	return d.states[d.graph.firstState[node]:][:d.Size[node]]
}

// Narrowed reports whether a node has lost a state.
func (d *Domains) Narrowed(node int32) bool { return d.Size[node] < d.graph.Arities[node] }

// addTo returns k with the states of those nodes that have lost some, as sets of bits.
func (d *Domains) addTo(k Key, nodes []int32) Key {
	const perSet = 16
	for _, node := range nodes {
		if !d.Narrowed(node) {
			continue
		}
		states := d.States(node)
		for len(states) > 0 {
			number, set := states[0]/perSet, 0
			for ; len(states) > 0 && states[0]/perSet == number; states = states[1:] {
				set |= 1 << (uint32(states[0]) % perSet)
			}
			k = d.graph.with(k, node, asPossible, int(number)<<perSet|set)
		}
	}
	return k
}

// consistency narrows domains by arc consistency (Demeulenaere and others, 2016).
// Published networks are full of zeros, and with some evidence most of their states are
// impossible. Finding those first shrinks the buckets by one or two orders of magnitude.
type consistency struct {
	Domains
	marks  *Marks
	queue  []int32 // tables to revise
	barren []int32 // tables with zeros and no evidence at or below them, children first
	flags  []flag  // by node
	live   []uint64
}

type flag uint8

const (
	aboveEvidence flag = 1 << iota // or at it
	waiting                        // its table can narrow any member, and is not in the queue
)

// start lists the relevant tables that hold a zero, and reports whether there are any.
func (c *consistency) start(marks *Marks, tables Tables) (found bool) {
	g, roles := marks.Graph, marks.Roles
	c.graph, c.marks, c.queue, c.barren = g, marks, c.queue[:0], c.barren[:0]
	for _, node := range g.Order {
		if roles[node]&(Relevant|Forced) != Relevant || tables.Positive(node) {
			roles[node] |= harmless
		} else {
			found = true
		}
	}
	if !found {
		return false
	}
	c.Size = append(c.Size[:0], g.Arities...)
	c.states = append(c.states[:0], g.allStates...)
	c.flags = model.Resized(c.flags, len(roles))
	clear(c.flags)
	for _, node := range slices.Backward(g.Order) {
		above := roles[node]&Forced == 0 && (roles[node]&(Observed|Soft) != 0 || c.flags[node] != 0)
		if above {
			for _, axis := range g.Families[node] {
				c.flags[axis.Node] = aboveEvidence
			}
		}
		switch {
		case roles[node]&harmless != 0:
		case above:
			c.queue = append(c.queue, int32(node))
		default:
			c.barren = append(c.barren, int32(node))
		}
	}
	return true
}

func (c *consistency) enqueue(table int32) {
	if c.flags[table]&waiting != 0 {
		c.flags[table] &^= waiting
		c.queue = append(c.queue, table)
	}
}

// enforce reports whether every node has a state left. Each row of a table has a cell above 0, so a barren table
// can narrow only its own node. It is revised once, when its parents are settled.
func (c *consistency) enforce(ctx context.Context, tables Supports, likelihoods []model.Likelihood) (bool, error) {
	const tablesPerYield = 511
	if !c.enterEvidence(likelihoods) {
		return false, nil
	}
	for next := 0; next < len(c.queue); next++ {
		if err := budget.YieldEvery(ctx, next, tablesPerYield); err != nil {
			return false, err
		}
		table := c.queue[next]
		if !c.revise(table, tables.Support(int(table))) {
			return false, nil
		}
	}
	for i, table := range slices.Backward(c.barren) {
		if err := budget.YieldEvery(ctx, i, tablesPerYield); err != nil {
			return false, err
		}
		c.reviseBarren(table, tables.Support(int(table)))
	}
	for node, size := range c.Size {
		if size == 1 {
			c.marks.Roles[node] |= Observed
			c.marks.States[node] = model.State(c.States(int32(node))[0])
		}
	}
	return true, nil
}

func (c *consistency) enterEvidence(likelihoods []model.Likelihood) (possible bool) {
	for node, role := range c.marks.Roles {
		if role&Observed != 0 {
			c.states[c.graph.firstState[node]], c.Size[node] = int32(c.marks.States[node]), 1
		}
	}
	for _, likelihood := range likelihoods {
		node := int32(likelihood.Node)
		left := slices.DeleteFunc(c.States(node), func(state int32) bool { return likelihood.Weights[state] == 0 })
		if len(left) == 0 {
			return false
		}
		c.Size[node] = int32(len(left))
	}
	return true
}

// mayNarrow reports whether revising a table can have any effect.
func (c *consistency) mayNarrow(family []Axis, support *Support) bool {
	if support == nil {
		return false
	}
	return !support.lenient || slices.ContainsFunc(family, func(axis Axis) bool { return c.Narrowed(axis.Node) })
}

// revise excludes the states for which a table has no live cell, and reports whether it has any.
func (c *consistency) revise(table int32, support *Support) bool {
	family := c.graph.Families[table]
	if !c.mayNarrow(family, support) {
		c.flags[table] |= waiting
		return true
	}
	live := c.findLive(family, support)
	if live == 0 {
		return false
	}
	first, combinations := int32(0), 1
	for _, axis := range family {
		if c.Size[axis.Node] > 1 && c.narrow(axis.Node, support, first) {
			c.enqueue(axis.Node)
			for _, child := range c.graph.Children[axis.Node] {
				c.enqueue(int32(child))
			}
		}
		first += c.graph.Arities[axis.Node]
		combinations *= int(c.Size[axis.Node])
	}
	if live == combinations {
		c.marks.Roles[table] |= harmless
	} else {
		c.flags[table] |= waiting
	}
	return true
}

// reviseBarren also drops a table that leaves its node one state, and so is 1 wherever it can be read.
func (c *consistency) reviseBarren(table int32, support *Support) {
	c.marks.Roles[table] |= harmless
	family := c.graph.Families[table]
	if !c.mayNarrow(family, support) {
		return
	}
	c.findLive(family, support)
	c.narrow(table, support, 0)
	if c.Size[table] == 1 {
		c.marks.Roles[table] &^= Relevant
	}
}

// findLive sets live to the table's cells above 0 that have no excluded state, and counts them.
func (c *consistency) findLive(family []Axis, support *Support) int {
	c.live = model.Resized(c.live, 2*support.words)
	live, spare := c.live[:support.words], c.live[support.words:]
	support.selectAll(live)
	first := int32(0)
	for _, axis := range family {
		if c.Narrowed(axis.Node) {
			support.keep(live, spare, first, c.States(axis.Node))
		}
		first += c.graph.Arities[axis.Node]
	}
	return count(live)
}

// narrow excludes the states that have no live cell, and reports whether there were any.
func (c *consistency) narrow(node int32, support *Support, first int32) bool {
	before := c.Size[node]
	c.Size[node] = support.filter(c.live[:support.words], first, c.States(node))
	return c.Size[node] < before
}
