package discover

import (
	"slices"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/model"
)

// Use is what a column has become.
type Use string

// The uses of a column.
const (
	States  Use = "states"
	Binned  Use = "binned"
	Skipped Use = "skipped"
)

// Usage says what became of a column.
type Usage struct {
	Use          Use
	Reason       string // why it was skipped, or why some cells were
	MissingCells int    // the gaps in a column that is used, however they were spelled
	UnknownCells int    // among those, the words in a column of numbers
}

// Table is rows with the nodes that their columns have become.
//
// A grid is a node of many fine bins. It is there to be merged into the few that predict the target best.
type Table struct {
	Nodes   *model.Network // without arrows
	Rows    *model.Block
	Columns map[string]Usage
	Summary dataset.Summary // its IgnoredColumns are the skipped ones

	Target        int       // below 0: none
	TargetNumbers []float64 // by row, if the target is binned

	binWeights [][]float64 // by node; nil unless it is a grid
}

func (d *discovery) table(rows *model.Block, target *column, summary dataset.Summary) (*Table, error) {
	t := &Table{Rows: rows, Columns: map[string]Usage{}, Summary: summary, Target: -1}
	for _, name := range summary.IgnoredColumns {
		t.Columns[name] = Usage{Use: Skipped, Reason: "it is ignored"}
	}
	var nodes []model.Node
	rows.Cells = make([]model.State, 0, d.rows*len(d.columns))
	for _, c := range d.columns {
		t.Columns[c.name] = c.Usage
		if c.Use == Skipped {
			t.Summary.IgnoredColumns = append(t.Summary.IgnoredColumns, c.name)
			continue
		}
		if c == target {
			t.Target, t.TargetNumbers = len(nodes), c.rowNumbers
		}
		nodes, t.binWeights = append(nodes, c.node), append(t.binWeights, c.binWeights)
		rows.Cells = append(rows.Cells, c.cells...)
		rows.Gaps = rows.Gaps || c.MissingCells > 0
		c.cells = nil
	}
	if len(nodes) == 0 {
		problems := []*model.Error{model.Errorf(model.Invalid, `no column is left to be a node; pass one as "states"`)}
		for _, c := range d.columns {
			problems = append(problems, refuse(c.name, "is skipped, since %s", c.Reason))
		}
		return nil, together(problems)
	}
	var err error
	t.Nodes, err = model.NewNetwork(nodes, d.options.Limits)
	return t, err
}

// IsGrid reports whether a node is a grid.
func (t *Table) IsGrid(node int) bool { return t.binWeights[node] != nil }

// Merged returns a grid with the bins from each start up to the next made one. Without starts, it is the node as it is.
func (t *Table) Merged(node int, starts []int) model.Node {
	fine := t.Nodes.Nodes[node]
	if starts == nil {
		return fine
	}
	var cuts []float64
	means, weights := make([]float64, len(starts)), make([]float64, len(starts))
	for bin, state := range mergedStates(starts, len(fine.States)) {
		if bin > 0 && bin == starts[state] {
			cuts = append(cuts, fine.Cuts[bin-1])
		}
		addToMean(&means[state], &weights[state], fine.Values[bin], t.binWeights[node][bin])
	}
	return binnedNode(fine.Name, cuts, means)
}

func mergedStates(starts []int, bins int) []model.State {
	states := make([]model.State, bins)
	for bin := range states {
		later, _ := slices.BinarySearch(starts, bin+1)
		states[bin] = model.State(later - 1)
	}
	return states
}

// Select copies some rows, in the states of the nodes that Merged makes of each node's starts.
func (t *Table) Select(rows []int, starts [][]int) *model.Block {
	block := model.NewBlock(len(starts), len(rows))
	block.Len, block.Gaps = len(rows), t.Rows.Gaps
	for node := range starts {
		from, to := t.Rows.Column(node), block.Column(node)
		for i, row := range rows {
			to[i] = from[row]
		}
		if starts[node] == nil {
			continue
		}
		states := mergedStates(starts[node], t.Nodes.Arity(node))
		for i, bin := range to {
			if bin != model.Missing {
				to[i] = states[bin]
			}
		}
	}
	if t.Rows.Weights != nil {
		block.Weights = make([]float64, len(rows))
		for i, row := range rows {
			block.Weights[i] = t.Rows.Weights[row]
		}
	}
	return block
}
