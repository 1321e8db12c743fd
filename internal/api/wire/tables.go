package wire

import (
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
)

// TablesParams asks for a model's tables.
type TablesParams struct {
	Node     []string `query:"node"`
	Estimate string   `query:"estimate" validate:"omitempty,oneof=mean mle map"`
	Interval *float64 `query:"interval" validate:"omitnil,gt=0,lt=1"`
}

// TablesAnswer answers TablesParams.
type TablesAnswer struct {
	Stamp
	Network               *model.Network
	LogMarginalLikelihood float64
	IntervalMethod        string // "" without intervals
	Tables                []Table
}

// Table is what is known of one node's table. Each list is laid out like it, with NaN in a row that does not exist.
type Table struct {
	Node                         int
	Counts, Alpha, Probabilities []float64
	Lower, Upper                 []float64 // nil unless an interval was asked for
}

// Lay implements Paged:
//
//	{"version":2,"pending_rows":0,"log_marginal_likelihood":-2.4,"tables":{"Coin":{...}}}
func (a *TablesAnswer) Lay(page *Page) {
	labels := output.JSONLabels(a.Network)
	page.Text = a.open(page.Text)
	page.addNumber(`,"log_marginal_likelihood":`, a.LogMarginalLikelihood)
	if a.IntervalMethod != "" {
		page.addWord(`,"interval_method":`, a.IntervalMethod)
	}
	page.add(`,"tables":`)
	for i := range a.Tables {
		table := &a.Tables[i]
		page.Text = appendKey(page.Text, i, labels.Nodes[table.Node])
		table.lay(page, a.Network, labels)
	}
	page.add("}}")
}

// lay writes
//
//	{"parents":[],"states":["heads","tails"],"counts":[[3,1]],"alpha":[[1,1]],"probabilities":[[0.67,0.33]]}
func (t *Table) lay(page *Page, network *model.Network, labels *output.Labels) {
	page.add(`{"parents":`)
	page.Text = appendNames(page.Text, labels, network.Nodes[t.Node].Parents)
	page.add(`,"states":`)
	for state, label := range labels.States[t.Node] {
		page.Text = append(page.Text, separator('[', state))
		page.Text = append(page.Text, label...)
	}
	page.add("]")
	width := network.Arity(t.Node)
	page.addTable(`,"counts":`, t.Counts, width)
	page.addTable(`,"alpha":`, t.Alpha, width)
	page.addTable(`,"probabilities":`, t.Probabilities, width)
	if t.Lower != nil {
		page.addTable(`,"lower":`, t.Lower, width)
		page.addTable(`,"upper":`, t.Upper, width)
	}
	page.add("}")
}

// Columns returns the numbers as CSV names them.
func (t *Table) Columns() []output.CellColumn {
	columns := []output.CellColumn{
		{Name: "count", Numbers: t.Counts}, {Name: "alpha", Numbers: t.Alpha},
		{Name: "probability", Numbers: t.Probabilities},
		{Name: "lower", Numbers: t.Lower}, {Name: "upper", Numbers: t.Upper},
	}
	return slices.DeleteFunc(columns, func(column output.CellColumn) bool { return column.Numbers == nil })
}

// CellsOf returns the number of cells in the tables of some nodes.
func CellsOf(network *model.Network, nodes []int) (cells int64) {
	for _, node := range nodes {
		cells += int64(network.TableSize(node))
	}
	return cells
}
