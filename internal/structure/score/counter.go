package score

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Counter scores families. It holds the scratch space of one goroutine.
type Counter struct {
	*Problem
	terms   map[float64]*term // by prior count
	index   []int32           // by row: its cell in the table of the family at hand
	table   []float64         // that table's counts
	other   []float64         // the counts with one parent more or less
	bits    bitCounter
	pacer   budget.Pacer
	bySteps *stepCounters // which do all the counting of a dynamic problem

	heldForCounts, heldForOther int // bytes
}

// NewCounter allocates nothing that grows with the problem until it is used.
func NewCounter(p *Problem) *Counter {
	c := &Counter{Problem: p, terms: map[float64]*term{}}
	if p.steps != nil {
		c.bySteps = newStepCounters(p)
	}
	return c
}

// Counters returns a counter for each core.
func (p *Problem) Counters() []*Counter {
	counters := make([]*Counter, parallel.Cores())
	for worker := range counters {
		counters[worker] = NewCounter(p)
	}
	return counters
}

func (c *Counter) term(alpha float64) *term {
	if alpha == 0 {
		return &c.nLogN
	}
	if c.terms[alpha] == nil {
		c.terms[alpha] = new(newTerm(alpha, 128))
	}
	return c.terms[alpha]
}

// termsOf returns what is summed over the cells and over the rows of a table.
func (c *Counter) termsOf(configurations float64, arity int) (cell, row *term) {
	cellPrior, rowPrior := c.priorCounts(configurations, arity)
	return c.term(cellPrior), c.term(rowPrior)
}

// count fills table with a family's counts. It either groups the rows or fills index.
func (c *Counter) count(ctx context.Context, r Request) (grouped bool, cycles int, err error) {
	cells := int(c.Configurations(r.Parents)) * c.Arity[r.Child]
	order, splitting := c.splitOrder(r.Child, r.Parents)
	grouped = order != nil && splitting < c.Rows*max(c.Nodes, 16)
	bytes := 12*cells + 10*c.Rows
	if grouped {
		bytes += 100*cells + 64*min(c.Rows, cells*(c.Rows/64+1)) + 768*len(c.planes) + 64*c.Nodes
	}
	if err := c.Memory.Cover(ctx, &c.heldForCounts, bytes); err != nil {
		return false, 0, err
	}
	if grouped {
		cycles = c.groupRows(r.Child, r.Parents, order)
	} else {
		c.number(r)
		c.tabulate(cells)
		cycles = c.Rows * (6 + len(r.Parents))
	}
	return grouped, cycles, c.pacer.Spend(ctx, cycles+cells)
}

func (c *Counter) isHuge(child int, parents []int) bool {
	return c.Configurations(parents)*float64(c.Arity[child]) > LargestTable
}

// Score returns the score of one family.
func (c *Counter) Score(ctx context.Context, child int, parents []int) (float64, error) {
	if c.bySteps != nil {
		return c.bySteps.score(ctx, child, parents)
	}
	if c.isHuge(child, parents) {
		return c.scoreSparse(ctx, child, parents)
	}
	if _, _, err := c.count(ctx, Request{child, parents}); err != nil {
		return 0, err
	}
	return c.scoreTable(c.table, c.Arity[child], 1), nil
}

// ArrowGain returns what an arrow adds to its child's score, beside the child's other parents.
func (c *Counter) ArrowGain(ctx context.Context, e graph.Edge, parents []int) (float64, error) {
	with, without := graph.Toggled(parents, e.From), parents
	if len(with) < len(without) {
		with, without = without, with
	}
	gained, err := c.Score(ctx, e.To, with)
	if err != nil {
		return 0, err
	}
	before, err := c.Score(ctx, e.To, without)
	return gained - before, err
}

// number fills index.
func (c *Counter) number(r Request) {
	c.index = model.FamilyCells(c.index, c.block, r.Child, r.Parents, func(node int) int { return c.Arity[node] })
}

func zeroed[T any](s []T, length int) []T {
	s = model.Resized(s, length)
	clear(s)
	return s
}

func (c *Counter) tabulate(cells int) {
	table, weights := zeroed(c.table, cells), c.block.Weights
	for row, cell := range c.index[:len(weights)] {
		table[cell] += weights[row]
	}
	c.table = table
}

// scoreTable scores counts in which inner configurations of the parents change faster than the child.
func (c *Counter) scoreTable(table []float64, arity, inner int) float64 {
	configurations := float64(len(table) / arity)
	cell, row := c.termsOf(configurations, arity)
	score := -c.cost(configurations, arity)
	for block := range slices.Chunk(table, arity*inner) {
		for first := range inner {
			var total, sum float64
			for at := first; at < len(block); at += inner {
				if n := block[at]; n > 0 {
					total += n
					sum += cell.of(n)
				}
			}
			score += sum - row.of(total)
		}
	}
	return score
}

// scoreSparse scores a family without laying out its table.
func (c *Counter) scoreSparse(ctx context.Context, child int, parents []int) (float64, error) {
	reservation, err := budget.Reserve(ctx, int64(2*c.Rows*mergerBytes(len(parents)+1)))
	if err != nil {
		return 0, err
	}
	defer reservation.Release()
	var cells, rows model.RowMerger
	states := make([]model.State, len(parents)+1)
	for row, weight := range c.block.Weights {
		states[0] = c.block.Column(child)[row]
		for i, parent := range parents {
			states[i+1] = c.block.Column(parent)[row]
		}
		cells.Add(states, weight)
		rows.Add(states[1:], weight)
		if err := c.pacer.Spend(ctx, 200); err != nil {
			return 0, err
		}
	}
	configurations := c.Configurations(parents)
	cell, row := c.termsOf(configurations, c.Arity[child])
	fit := cell.sum(cells.Rows().Weights) - row.sum(rows.Rows().Weights)
	return fit - c.cost(configurations, c.Arity[child]), nil
}
