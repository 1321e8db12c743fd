// Package classifier finds the network that predicts one column best.
//
// The target is a parent of each column that tells of it, beside up to three other columns. A table is first estimated
// from smoothed counts, and then bent to lower the target's loss: by an exponent, fitted to the leave-one-out loss, and
// by small offsets. docs/predicting.md has the method. The result is a function of the rows alone.
package classifier

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/tuned"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Column describes one column of the rows.
type Column struct {
	States  int
	Numbers []float64 // rising, one per state; nil unless the states are numbers or bins
	Grid    bool      // the states are fine bins, which may be merged
}

// Problem is a table and the column to predict.
type Problem struct {
	Columns    []Column
	Rows       *model.Block
	Target     int
	MaxParents int                     // the target included; below 0: no limit
	Allowed    func(from, to int) bool // whether there may be such an arrow
}

// Node is what became of a column.
type Node struct {
	Starts  []int         // of a grid: the first fine bin of each state
	Parents []int         // none, or the target and then others
	Table   []float64     // without parents, the states' shares
	Tuning  *model.Tuning // with parents: what gives the table from the counts
}

const (
	// fittedTerms bounds rows × columns × classes of the sample that arrows, exponents and offsets are fitted to. Bins
	// and counts come from all rows.
	fittedTerms   = 4 << 20
	minFittedRows = 2000
)

// Learn finds bins, arrows and tables from the chosen rows. It skips those without the target or without weight.
func (p *Problem) Learn(ctx context.Context, chosen func(row int) bool) ([]Node, error) {
	memory, err := budget.Reserve(ctx, int64(p.Rows.Len)*int64(3*len(p.Columns)+32))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	d, err := p.gather(ctx, chosen)
	if err != nil {
		return nil, err
	}
	families, err := d.chooseFamilies(ctx, &memory)
	if err != nil {
		return nil, err
	}
	f, err := newFit(ctx, d, families, &memory)
	if err != nil {
		return nil, err
	}
	if err := f.run(ctx); err != nil {
		return nil, err
	}
	nodes := make([]Node, len(p.Columns))
	for node, v := range d.variables {
		nodes[node] = Node{Starts: v.starts, Table: v.shares()}
	}
	for _, t := range f.tables {
		parents := append(slices.Clone(t.parents), p.Target)
		slices.Reverse(parents)
		nodes[t.node].Parents = parents
		nodes[t.node].Table = t.finish()
		nodes[t.node].Tuning = t.tuning(d)
	}
	return nodes, nil
}

// data is the rows that are learned from, the sample first.
type data struct {
	*Problem
	variables []*variable
	label     *variable // the target
	strata    *variable // the target in few enough states to condition on
	weights   []float64
	total     float64 // of the weights
	sampled   int
}

// gather copies the chosen rows, and merges the bins of each grid.
func (p *Problem) gather(ctx context.Context, chosen func(row int) bool) (*data, error) {
	var rows []int
	for row, class := range p.Rows.Column(p.Target) {
		if class != model.Missing && p.Rows.Weight(row) > 0 && chosen(row) {
			rows = append(rows, row)
		}
	}
	d := &data{Problem: p, variables: make([]*variable, len(p.Columns)), weights: make([]float64, len(rows))}
	d.sampled = min(len(rows), max(minFittedRows, fittedTerms/len(p.Columns)/p.Columns[p.Target].States))
	sampleFirst(rows, d.sampled)
	for i, row := range rows {
		d.weights[i] = p.Rows.Weight(row)
		d.total += d.weights[i]
	}
	if d.total > tuned.MaxWeight {
		for i := range d.weights {
			d.weights[i] *= tuned.MaxWeight / d.total
		}
		d.total = tuned.MaxWeight
	}
	d.label = d.newVariable(p.Target, rows)
	d.strata = d.label
	if d.label.states > maxNumberedClasses {
		d.strata = d.coarsened(d.label, len(rows))
	}
	d.variables[p.Target] = d.label
	return d, parallel.Each(ctx, len(p.Columns), func(_ context.Context, _, node int) error {
		if node == p.Target {
			return nil
		}
		d.variables[node] = d.newVariable(node, rows)
		if p.Columns[node].Grid {
			d.variables[node] = d.binned(d.variables[node])
		}
		return nil
	})
}
