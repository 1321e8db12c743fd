package prune

import (
	"context"
	"iter"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Completer shows most groups of gaps to be possible, for many rows at once. It narrows the gaps' domains by arc
// consistency, and then gives each gap a state, parents first, narrowing again around it. It never backtracks: where
// a domain runs empty, the group stays in doubt. Observed nodes are never narrowed, so a doubt stops at them.
type Completer struct {
	graph    *Graph
	zeros    []*zeroPatterns // by node; nil for a positive table
	domains  []rowSet        // by the graph's state: the rows in which it is still possible
	narrowed []rowSet        // the domains before any gap was given a state
	gaps     []rowSet        // by node
	doubts   []doubt
	pacer    budget.Pacer

	// Of the table at hand.
	supported []rowSet // like domains: the rows in which a live cell has that state
	open      []rowSet // by pattern: the rows in which it has a possible state
	reached   []rowSet // and possible states of the parents too
}

// mostSets bounds a network's states and a table's patterns. So a Completer stays under 2 MB, and no state has gapBit.
const mostSets = 1 << gapBit

// doubt is a node that has no state left in some rows, or whose family they show in a cell of 0.
type doubt struct {
	node int32
	rows rowSet
}

// Start reports whether it repays its time, for rows with so many gaps that are not asked about. Only then is it ready.
func (c *Completer) Start(ctx context.Context, g *Graph, tables Supports, gapsPerRow float64) (bool, error) {
	const cyclesPerGap, cyclesPerState, cyclesPerEntry = 1200, 30, 3
	c.graph, c.zeros = g, model.Resized(c.zeros, len(g.Arities))
	clear(c.zeros)
	spare := int(gapsPerRow*cyclesPerGap*CompletedRows) - cyclesPerState*len(g.allStates)
	if spare < 0 || len(g.allStates) > mostSets {
		return false, nil
	}
	for node, arity := range g.Arities {
		if arity == 1 || tables.Positive(node) {
			continue
		}
		revisions := 1 + len(g.Families[node])
		if spare < revisions*cyclesPerEntry*g.TableSize(node)/int(arity) || tables.Support(node) == nil {
			return false, nil
		}
		c.zeros[node] = tables.Support(node).patterns()
		spare -= revisions * cyclesPerEntry * c.zeros[node].size()
		if spare < 0 || len(c.zeros[node].all) > mostSets {
			return false, nil
		}
		if err := c.pacer.Visit(ctx, g.TableSize(node)); err != nil {
			return false, err
		}
	}
	c.domains, c.supported = model.Resized(c.domains, len(g.allStates)), model.Resized(c.supported, len(g.allStates))
	c.gaps = model.Resized(c.gaps, len(g.Arities))
	return true, nil
}

// Forget drops what would keep a model in memory.
func (c *Completer) Forget() {
	c.graph = nil
	clear(c.zeros)
}

// Complete takes the first CompletedRows rows of some columns, or as many as they have.
func (c *Completer) Complete(ctx context.Context, column func(node int) []model.State) error {
	c.doubts = c.doubts[:0]
	for node := range c.gaps {
		c.gaps[node] = splitByState(c.of(c.domains, int32(node)), column(node))
	}
	if err := c.narrow(ctx); err != nil {
		return err
	}
	c.narrowed = append(c.narrowed[:0], c.domains...)
	return c.assign(ctx)
}

// narrow revises each table on the way down, and on the way back.
func (c *Completer) narrow(ctx context.Context) error {
	for _, node := range c.graph.Order {
		c.addDoubt(node, c.showing(node)&^c.revise(node))
		if err := c.pacer.Visit(ctx, c.zeros[node].size()); err != nil {
			return err
		}
	}
	for _, node := range slices.Backward(c.graph.Order) {
		c.revise(node)
		if err := c.pacer.Visit(ctx, c.zeros[node].size()); err != nil {
			return err
		}
	}
	return nil
}

// assign revises each table once more after each of its parents has been given a state.
func (c *Completer) assign(ctx context.Context) error {
	for _, node := range c.graph.Order {
		if c.gaps[node] == 0 {
			continue
		}
		c.choose(node)
		for _, child := range c.graph.Children[node] {
			c.revise(child)
			if err := c.pacer.Visit(ctx, c.zeros[child].size()); err != nil {
				return err
			}
		}
	}
	for node, empty := range c.gaps {
		for _, rows := range c.of(c.domains, int32(node)) {
			empty &^= rows
		}
		c.addDoubt(node, empty)
	}
	return nil
}

// ListStates writes those that a gap may have in one of the rows, and counts them. There must be room for all.
func (c *Completer) ListStates(states []int32, node int32, row int) (count int32) {
	for state, rows := range c.of(c.narrowed, node) {
		states[count] = int32(state)
		count += rows.bit(row)
	}
	return count
}

// Doubts yields nodes for one of the rows. An observed one has its whole family observed, in a cell of 0.
// A group of the row's gaps that has none of the others is possible.
func (c *Completer) Doubts(row int) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for _, d := range c.doubts {
			if d.rows.bit(row) == 1 && !yield(d.node) {
				return
			}
		}
	}
}

func (c *Completer) addDoubt(node int, rows rowSet) {
	if rows != 0 {
		c.doubts = append(c.doubts, doubt{int32(node), rows})
	}
}

func (c *Completer) of(sets []rowSet, node int32) []rowSet {
	return sets[c.graph.firstState[node]:c.graph.firstState[node+1]]
}

// showing returns the rows that show all of a node's family.
func (c *Completer) showing(node int) rowSet {
	rows := allRows
	for _, axis := range c.graph.Families[node] {
		rows &^= c.gaps[axis.Node]
	}
	return rows
}

// choose leaves a node its first possible state.
func (c *Completer) choose(node int) {
	var chosen rowSet
	domain := c.of(c.domains, int32(node))
	for state, rows := range domain {
		domain[state] = rows &^ chosen
		chosen |= rows
	}
}

// revise excludes the states of gaps for which a table has no live cell, and returns the rows in which it has any.
func (c *Completer) revise(table int) (live rowSet) {
	zeros, family := c.zeros[table], c.graph.Families[table]
	if zeros == nil {
		return allRows
	}
	c.open, c.reached = model.Resized(c.open, len(zeros.all)), model.Resized(c.reached, len(zeros.all))
	zeros.unite(c.open, c.of(c.domains, int32(table)))
	clear(c.reached)
	for _, axis := range family {
		clear(c.of(c.supported, axis.Node))
	}
	if only := zeros.ofRow[0]; len(family) == 1 {
		live, c.reached[only] = c.open[only], allRows
	} else {
		live = c.reach(family[1:], zeros.ofRow, allRows)
	}
	zeros.spread(c.of(c.supported, int32(table)), c.reached)
	for _, axis := range family {
		domain, observed := c.of(c.domains, axis.Node), ^c.gaps[axis.Node]
		for state, rows := range c.of(c.supported, axis.Node) {
			domain[state] &= rows | observed
		}
	}
	return live
}

// reach goes through the patterns of a part of a table, in which only some parents change, the last most slowly.
// The other parents' states are possible in some rows. It returns those of them in which the part has a live cell.
func (c *Completer) reach(parents []Axis, patterns []int32, possible rowSet) (live rowSet) {
	slowest := parents[len(parents)-1].Node
	domain, supported := c.of(c.domains, slowest), c.of(c.supported, slowest)
	if len(parents) == 1 {
		open, reached, supported := c.open, c.reached[:len(c.open)], supported[:len(domain)]
		for state, pattern := range patterns[:len(domain)] {
			rows := possible & domain[state] & open[pattern]
			reached[pattern] |= rows
			supported[state] |= rows
			live |= rows
		}
		return live
	}
	size := len(patterns) / len(domain)
	for state, rows := range domain {
		if rows&possible != 0 {
			rows = c.reach(parents[:len(parents)-1], patterns[state*size:][:size], rows&possible)
			supported[state] |= rows
			live |= rows
		}
	}
	return live
}
