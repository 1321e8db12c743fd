package netfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// table takes one node's probabilities in whichever form a file has them.
type table struct {
	*scan.Source
	at         int
	network    *model.Network
	node       int
	stateNames []*model.Names // by node
	definition *model.NodeDefinition
	utilities  bool // its rows are one number each, of any size
	optional   bool // utilities that are absent are 0

	// Of a table that is given row by row:
	cells      []float64
	given      []bool
	defaultRow []float64
}

func (t *table) width() int     { return t.network.Arity(t.node) }
func (t *table) rows() int      { return t.network.TableRows(t.node) }
func (t *table) size() int      { return t.network.TableSize(t.node) }
func (t *table) parents() []int { return t.network.Nodes[t.node].Parents }

func (t *table) refusef(at int, format string, args ...any) {
	t.Refuse(at, t.definition.Name, format, args...)
}

const structureAdvice = "or import only the structure with tables=ignore"

func (t *table) missing() {
	if t.optional {
		t.set(t.at, make([]float64, t.size()))
	} else {
		t.refusef(t.at, "it has no table; give it one, %s", structureAdvice)
	}
}

// add appends to a list of the table's numbers, unless that would make it longer than any can be.
func (t *table) add(numbers []float64, more ...float64) []float64 {
	if len(numbers)+len(more) > t.size() {
		t.refusef(t.at, "a list has more numbers than the %d cells of its table; check its states and parents, "+
			"and that decimals have a point", t.size())
		return numbers
	}
	if len(numbers) > model.MaxStates && cap(numbers) < t.size() { // copying it as it grows would hold up other requests
		numbers = append(make([]float64, 0, t.size()), numbers...)
	}
	return append(numbers, more...)
}

func (t *table) hasLength(at int, what string, length, needed int) bool {
	if length != needed {
		t.refusef(at, "%s has %d entries, but needs %d", what, length, needed)
	}
	return t.OK()
}

// set takes all cells, the node's state changing fastest and then the last parent's.
func (t *table) set(at int, cells []float64) {
	if t.definition.Table != nil || t.given != nil {
		t.refusef(at, "its table is given twice; remove one")
	}
	if !t.hasLength(at, "its table", len(cells), t.size()) {
		return
	}
	t.definition.Table = model.TableOf(cells, t.width())
	for i, row := range t.definition.Table {
		t.rescale(at, row, func() string { return t.rowName(i) })
	}
}

// setChildSlowest takes all cells, the last parent's state changing fastest and the node's slowest.
func (t *table) setChildSlowest(at int, columns []float64) {
	if !t.hasLength(at, "its table", len(columns), t.size()) {
		return
	}
	cells, rows, width := make([]float64, len(columns)), t.rows(), t.width()
	for i, probability := range columns {
		cells[i%rows*width+i/rows] = probability
	}
	t.set(at, cells)
}

func (t *table) rescale(at int, row model.Row, name func() string) {
	t.Pace()
	if !t.OK() || t.utilities {
		return
	}
	if err := row.Rescale(); err != nil {
		t.refusef(at, "its table is not normalised: %s %v", name(), err)
	}
}

func (t *table) rowName(row int) string {
	if len(t.parents()) == 0 {
		return "its row"
	}
	states := make([]string, len(t.parents()))
	for i, parent := range slices.Backward(t.parents()) {
		arity := t.network.Arity(parent)
		states[i], row = t.network.Nodes[parent].States[row%arity], row/arity
	}
	return fmt.Sprintf("the row (%s)", model.QuoteList(states))
}

// state returns the index of a state of this node or of another.
func (t *table) state(at, node int, name string) int {
	state, found := t.stateNames[node].Exact(name)
	if !found {
		declared := &t.network.Nodes[node]
		t.Fail(at, model.NodeErrorf(model.UnknownState, t.definition.Name, "its table names %s, but the states of %s are %s",
			model.Quote(name), model.Quote(declared.Name), model.QuoteList(declared.States)))
		return 0
	}
	return state
}

// certain returns the row in which one state has probability 1.
func (t *table) certain(state int) []float64 {
	row := make([]float64, t.width())
	row[state] = 1
	return row
}

func (t *table) uniform() []float64 {
	return slices.Repeat([]float64{1 / float64(t.width())}, t.width())
}

// rowNamed returns the row for the named state of each parent.
func (t *table) rowNamed(at int, states []string) (row int) {
	if t.hasLength(at, "the label of a row", len(states), len(t.parents())) {
		for i, parent := range t.parents() {
			row = row*t.network.Arity(parent) + t.state(at, parent, states[i])
		}
	}
	return row
}

// setRow takes one row, which it copies. After the last, call finishRows.
func (t *table) setRow(at, row int, probabilities []float64) {
	if t.definition.Table != nil || t.given != nil && t.given[row] {
		t.refusef(at, "%s is given twice; remove one", t.rowName(row))
	}
	if !t.hasLength(at, "a row of its table", len(probabilities), t.width()) {
		return
	}
	if t.given == nil {
		t.cells, t.given = make([]float64, t.size()), make([]bool, t.rows())
	}
	t.rescale(at, probabilities, func() string { return t.rowName(row) })
	copy(t.cells[row*t.width():], probabilities)
	t.given[row] = true
}

// setDefault takes the row that stands for all that are not given.
func (t *table) setDefault(at int, probabilities []float64) {
	if t.defaultRow != nil {
		t.refusef(at, "its table has two default rows; remove one")
	}
	if t.hasLength(at, "its default row", len(probabilities), t.width()) {
		t.defaultRow = slices.Clone(probabilities)
		t.rescale(at, t.defaultRow, func() string { return "the default row" })
	}
}

func (t *table) finishRows() {
	if t.definition.Table != nil {
		return
	}
	if t.given == nil && t.defaultRow == nil {
		t.missing()
		return
	}
	for row := 0; row < t.rows() && t.OK(); row++ {
		switch {
		case t.given != nil && t.given[row]:
		case t.defaultRow != nil:
			t.setRow(t.at, row, t.defaultRow)
		default:
			t.refusef(t.at, "its table lacks %s; give every row or a default, %s", t.rowName(row), structureAdvice)
		}
	}
	t.definition.Table = model.TableOf(t.cells, t.width())
}

// setStrength takes the number of cases behind all rows, or behind each.
func (t *table) setStrength(at int, totals []float64) {
	if i := slices.IndexFunc(totals, func(total float64) bool { return !model.IsCount(total) }); i >= 0 {
		t.refusef(at, "its experience holds %v; each count must be from 0 to %g", totals[i], model.MaxCount)
	}
	if len(totals) == 1 {
		t.definition.Strength = &model.Numbers{Number: totals[0]}
	} else if t.hasLength(at, "its experience", len(totals), t.rows()) {
		t.definition.Strength = &model.Numbers{Row: totals}
	}
}

// refuseFunction refuses the sparse rows of a causal function, whose leak no format defines.
func (t *table) refuseFunction(at int, function string) {
	t.refusef(at, "its rows are the parameters of the function %s, not a table; save it with full tables, %s",
		model.Quote(strings.TrimSpace(function)), structureAdvice)
}

// numbersOf appends the numbers up to a semicolon, with or without commas, to a list of the table's.
func (t *table) numbersOf(l *scan.Lexer, numbers []float64) []float64 {
	for !l.Token.IsMark("}") && l.Until(";") {
		numbers = l.AppendRun(numbers, t.size())
		numbers = t.add(numbers, l.Number())
		l.Accept(",")
	}
	return numbers
}
