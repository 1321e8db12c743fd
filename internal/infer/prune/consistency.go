package prune

import (
	"context"
	"math/bits"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Domains is the states that each node can still have.
type Domains struct {
	Size     []int32 // by node
	graph    *Graph
	excluded []bool // by the graph's state
}

// Excluded returns, for each of a node's states, whether it is ruled out.
func (d *Domains) Excluded(node int32) []bool {
	return d.excluded[d.graph.firstState[node]:d.graph.firstState[node+1]]
}

// Narrowed reports whether a node has lost a state.
func (d *Domains) Narrowed(node int32) bool { return d.Size[node] < d.graph.Arities[node] }

// addTo returns k with the states of those nodes that have lost some.
func (d *Domains) addTo(k Key, nodes []int32) Key {
	for _, node := range nodes {
		if !d.Narrowed(node) {
			continue
		}
		for state, excluded := range d.Excluded(node) {
			if !excluded {
				k = d.graph.with(k, node, asPossible, state)
			}
		}
	}
	return k
}

// consistency narrows domains by arc consistency (Demeulenaere and others, 2016).
// Published networks are full of zeros, and with some evidence most of their states are
// impossible. Finding those first shrinks the buckets by one or two orders of magnitude.
type consistency struct {
	Domains
	roles  []Role
	states []model.State
	queue  []int32 // tables to revise
	queued []bool
	live   []uint64
}

// start queues the relevant tables that hold a zero, and reports whether there are any.
func (c *consistency) start(marks *Marks, tables Tables) (found bool) {
	c.graph, c.roles, c.states = marks.Graph, marks.Roles, marks.States
	for _, node := range c.graph.Order {
		if c.roles[node]&(Relevant|Forced) != Relevant || tables.Positive(node) {
			c.roles[node] |= harmless
			continue
		}
		if !found {
			c.reset()
			found = true
		}
		c.enqueue(int32(node))
	}
	return found
}

func (c *consistency) reset() {
	nodes := len(c.graph.Arities)
	c.queue = c.queue[:0]
	c.Size = append(c.Size[:0], c.graph.Arities...)
	c.excluded = model.Resized(c.excluded, int(c.graph.firstState[nodes]))
	c.queued = model.Resized(c.queued, nodes)
	clear(c.excluded)
	clear(c.queued)
}

func (c *consistency) enqueue(table int32) {
	if c.roles[table]&harmless == 0 && !c.queued[table] {
		c.queued[table] = true
		c.queue = append(c.queue, table)
	}
}

// enforce reports whether every node has a state left.
func (c *consistency) enforce(ctx context.Context, tables Supports, likelihoods []model.Likelihood) (bool, error) {
	const tablesPerYield = 512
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
	for node, size := range c.Size {
		if size == 1 && c.roles[node]&Observed == 0 {
			c.roles[node] |= Observed
			c.states[node] = model.State(slices.Index(c.Excluded(int32(node)), false))
		}
	}
	return true, nil
}

func (c *consistency) enterEvidence(likelihoods []model.Likelihood) (possible bool) {
	for node, role := range c.roles {
		if role&Observed != 0 {
			excluded := c.Excluded(int32(node))
			model.Fill(excluded, true)
			excluded[c.states[node]], c.Size[node] = false, 1
		}
	}
	for _, likelihood := range likelihoods {
		excluded := c.Excluded(int32(likelihood.Node))
		for state, weight := range likelihood.Weights {
			if weight == 0 && !excluded[state] {
				excluded[state] = true
				c.Size[likelihood.Node]--
			}
		}
		if c.Size[likelihood.Node] == 0 {
			return false
		}
	}
	return true
}

// revise excludes the states for which a table has no live cell, and reports whether it has any.
func (c *consistency) revise(table int32, support *Support) bool {
	if support == nil {
		return true
	}
	family := c.graph.Families[table]
	if support.lenient && !slices.ContainsFunc(family, func(axis Axis) bool { return c.Narrowed(axis.Node) }) {
		c.queued[table] = false
		return true
	}
	live := c.liveCells(family, support)
	if live == 0 {
		return false
	}
	sets, combinations := support.sets, 1
	for _, axis := range family {
		if c.Size[axis.Node] > 1 && c.excludeUnsupported(axis.Node, sets) {
			c.enqueue(axis.Node)
			for _, child := range c.graph.Children[axis.Node] {
				c.enqueue(int32(child))
			}
		}
		sets = sets[int(c.graph.Arities[axis.Node])*support.words:]
		combinations *= int(c.Size[axis.Node])
	}
	c.queued[table] = false
	if live == combinations {
		c.roles[table] |= harmless
	}
	return true
}

// liveCells sets live to the table's cells above 0 that have no excluded state, and counts them.
func (c *consistency) liveCells(family []Axis, support *Support) (count int) {
	words, sets := support.words, support.sets
	c.live = model.Resized(c.live, words)
	live := c.live
	model.Fill(live, ^uint64(0))
	live[words-1] >>= (64 - support.cells%64) % 64
	for _, axis := range family {
		states := c.Excluded(axis.Node)
		if size := c.Size[axis.Node]; size == 1 {
			for i, word := range sets[slices.Index(states, false)*words:][:len(live)] {
				live[i] &= word
			}
		} else if int(size) < len(states) {
			removeExcluded(live, sets, states)
		}
		sets = sets[len(states)*words:]
	}
	for _, word := range live {
		count += bits.OnesCount64(word)
	}
	return count
}

// removeExcluded does not branch on the states of a small table, since such branches are mispredicted.
func removeExcluded(live, sets []uint64, states []bool) {
	if len(live) == 1 {
		for state, excluded := range states {
			var mask uint64
			if excluded {
				mask = ^mask
			}
			live[0] &^= sets[state] & mask
		}
		return
	}
	for state, excluded := range states {
		if excluded {
			for i, word := range sets[state*len(live):][:len(live)] {
				live[i] &^= word
			}
		}
	}
}

// excludeUnsupported excludes the states whose sets miss live, and reports whether there were any.
func (c *consistency) excludeUnsupported(node int32, sets []uint64) bool {
	live, states, before := c.live, c.Excluded(node), c.Size[node]
	size := int32(0)
	for state := range states {
		set := sets[state*len(live):][:len(live)]
		shared := set[0] & live[0]
		for i := 1; i < len(live) && shared == 0 && !states[state]; i++ {
			shared = set[i] & live[i]
		}
		states[state] = shared == 0 // live has no cell of a state that is excluded already
		size += int32((shared | -shared) >> 63)
	}
	c.Size[node] = size
	return size < before
}
