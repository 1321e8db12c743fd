package tuned

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Table is what the rows that show a node and its class say of its table.
type Table struct {
	probabilities []float64 // nil without such rows
	states        int
	sureness      float64 // the table is as sure as the frequencies of so many times its rows
}

const (
	bytesPerCell = 256
	// trust is the share of a table's rigidity that narrows its intervals, which must also cover what bins lose.
	trust = 0.4
)

// counter counts a node's family in the order of its tuning's levels.
type counter struct {
	Family
	nodes  []int // by axis
	class  int
	rows   []int // by the network's table row: its first cell in counts
	counts []float64
}

// NewTable estimates the table of a node with a tuning, from the complete rows' counts and from incomplete rows.
func NewTable(
	ctx context.Context, spec *model.Spec, node int, complete model.Counts, incomplete model.RowSet,
) (*Table, error) {
	network, tuning := spec.Network, spec.Priors[node].Tuning
	c := newCounter(network, node, tuning, incomplete.Len() > 0)
	cells := c.Class.States * c.Size()
	memory, err := budget.Reserve(ctx, bytesPerCell*int64(cells))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	t := &Table{states: network.Arity(node)}
	c.counts = make([]float64, cells)
	for row, first := range c.rows {
		complete.AddTo(c.counts[first:][:t.states], network.Offset(node)+row*t.states)
	}
	if err := c.addRows(ctx, incomplete); err != nil {
		return nil, err
	}
	total := floats.Sum(c.counts)
	if total == 0 {
		return t, nil
	}
	floats.Scale(min(1, MaxWeight/total), c.counts)
	t.probabilities = c.logs(tuning)
	Normalise(t.probabilities, t.states)
	t.sureness = max(1, trust*tuning.Rigidity*min(1, tuning.Rows/total))
	return t, nil
}

func newCounter(network *model.Network, node int, tuning *model.Tuning, gaps bool) *counter {
	axis := func(node int, ordered bool) Axis { return Axis{network.Arity(node), network.Arity(node), ordered} }
	parents, first := network.Nodes[node].Parents, tuning.Levels[0]
	c := &counter{nodes: []int{node}, class: parents[first.Parent], rows: []int{0}}
	c.Class, c.Axes = axis(c.class, first.Ordered), []Axis{axis(node, tuning.Ordered)}
	strides := make([]int, len(parents))
	for _, level := range tuning.Levels[1:] {
		a := axis(parents[level.Parent], level.Ordered)
		if gaps {
			a.Length++
		}
		strides[level.Parent] = c.Size()
		c.nodes, c.Axes = append(c.nodes, parents[level.Parent]), append(c.Axes, a)
	}
	strides[first.Parent] = c.Size()
	for place, parent := range parents {
		var longer []int
		for _, cell := range c.rows {
			for state := range network.Arity(parent) {
				longer = append(longer, cell+state*strides[place])
			}
		}
		c.rows = longer
	}
	return c
}

// addRows counts what rows show. Counts that EM expects would only repeat the bent table, and bend it again.
func (c *counter) addRows(ctx context.Context, rows model.RowSet) error {
	var pacer budget.Pacer
	for row, weight := range rows.All() {
		if err := pacer.Visit(ctx, len(c.Axes)); err != nil {
			return err
		}
		if row[c.class] == model.Missing || row[c.nodes[0]] == model.Missing {
			continue
		}
		cell := int(row[c.class])
		for i, a := range slices.Backward(c.Axes) {
			cell = cell*a.Length + min(int(row[c.nodes[i]]), a.States)
		}
		c.counts[cell] += weight
	}
	return nil
}

// inNetworkOrder returns cells as the network has them, which is without the rows for gaps.
func (c *counter) inNetworkOrder(cells []float64) []float64 {
	states := c.Axes[0].States
	moved := make([]float64, 0, len(c.rows)*states)
	for _, first := range c.rows {
		moved = append(moved, cells[first:][:states]...)
	}
	return moved
}

// logs returns the logarithms of the table, before they are normalised.
func (c *counter) logs(tuning *model.Tuning) []float64 {
	estimate := c.Estimate(c.counts, false)
	logs := slices.Repeat(estimate.LogBase, c.Class.States)
	for depth, level := range estimate.Levels {
		AddRepeated(logs, tuning.Levels[depth].Exponent, level.Ratios, c.Class.States)
	}
	logs = c.inNetworkOrder(logs)
	if tuning.Offsets != nil {
		ratios := c.inNetworkOrder(estimate.Levels[len(estimate.Levels)-1].Ratios)
		share := agreement(ratios, slices.Concat(tuning.Ratios...), c.inNetworkOrder(c.counts))
		floats.AddScaled(logs, share, slices.Concat(tuning.Offsets...))
	}
	return logs
}

// agreement is the share of the offsets that still holds. It goes by the slope of the ratios now against those that
// they were fitted beside, which is 1 for the same rows, less for other rows like them, and 0 for unrelated ones.
func agreement(now, then, counts []float64) float64 {
	const slack = 2
	var products, squares float64
	for cell, count := range counts {
		products += count * now[cell] * then[cell]
		squares += count * then[cell] * then[cell]
	}
	if slack*products >= squares {
		return 1
	}
	return max(0, slack*products/squares)
}

// Alpha returns the Dirichlet prior that gives the table when the counts are added. Without a table it is 1.
//
// A row gets the total m and the prior m × table − counts, so m sets the width of intervals and nothing else.
func (t *Table) Alpha(counts []float64) []float64 {
	const headroom = 1.1
	alpha := slices.Repeat([]float64{1}, len(counts))
	for at := 0; at < len(t.probabilities); at += t.states {
		row, counted := t.probabilities[at:][:t.states], counts[at:][:t.states]
		total := t.sureness * (floats.Sum(counted) + float64(t.states))
		for state, count := range counted {
			total = max(total, headroom*count/row[state])
		}
		for state, count := range counted {
			alpha[at+state] = total*row[state] - count
		}
	}
	return alpha
}
