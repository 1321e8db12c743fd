package netfile

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// dneNode is what reading a node's table needs.
type dneNode struct {
	fields     scan.Fields
	levels     []float64 // the value of each state, or the ends of the intervals
	continuous bool
}

// impossible stands in a table where the parents' states cannot occur together.
const impossible = "@imposs"

func (n dneNode) readTable(t *table) {
	f := n.fields
	t.definition.Fixed = strings.EqualFold(f.Text("chance"), "determin")
	switch {
	case t.utilities && f.Has("functable"):
		t.set(f["functable"].Token.At, dneNumbers(t, f["functable"], impossible))
	case f.Has("probs") && !t.utilities:
		t.set(f["probs"].Token.At, dneProbabilities(t, f["probs"]))
	case f.Has("functable"):
		t.set(f["functable"].Token.At, n.function(t, f["functable"]))
		t.definition.Fixed = true
	case f.Has("equation"):
		t.refusef(t.at, "it has an equation but no table; use Equation to Table in Netica and save again, %s",
			structureAdvice)
	case t.utilities:
		t.missing()
	case f.Has("numcases"):
		t.set(t.at, slices.Repeat(t.uniform(), t.rows()))
		t.definition.Fixed = false
	default: // Netica's table is then uniform, as is that of a node with only a prior
		t.definition.Fixed = false
	}
	if totals := f["numcases"]; f.Has("numcases") && !t.definition.Fixed && !t.utilities {
		t.setStrength(totals.Token.At, dneNumbers(t, totals, impossible, "@undef", "*"))
	}
}

// dneNumbers reads a list in which some words stand for 0.
func dneNumbers(t *table, value scan.Field, zeros ...string) (numbers []float64) {
	for range value.Items() {
		if slices.ContainsFunc(zeros, value.Accept) {
			numbers = t.add(numbers, 0)
		} else {
			numbers = t.add(numbers, value.Number())
		}
	}
	value.Expect(";")
	return numbers
}

func dneProbabilities(t *table, value scan.Field) (cells []float64) {
	width, impossibles, longest := t.width(), 0, 0 // longest is of the inner lists
	for run := range dneRuns(&value.Lexer) {
		longest = max(longest, run)
		switch {
		case value.Accept(impossible):
			cells = t.add(cells, 0)
			impossibles++
			if impossibles >= width && len(cells)%width == 0 && t.OK() {
				copy(cells[len(cells)-width:], t.uniform())
			}
			continue
		case strings.HasPrefix(value.Token.Text, "#"):
			cells = t.add(cells, t.certain(dneStateIndex(t, value.Take()))...)
		default:
			cells = t.add(cells, value.Number())
		}
		impossibles = 0
	}
	value.Expect(";")
	if len(cells) == t.rows()*(width-1) && longest < width {
		return withLastStates(t, cells)
	}
	return cells
}

// dneRuns is lexer.items, but yields each item's position in an inner list, from 1, or 0 in the outer list.
func dneRuns(l *scan.Lexer) iter.Seq[int] {
	return func(yield func(int) bool) {
		run := 0
		for depth := range l.Items() {
			run++
			if depth < 2 {
				run = 0
			}
			if !yield(run) {
				return
			}
			if l.Is(")") {
				run = 0
			}
		}
	}
}

// withLastStates completes the rows of old files, which leave out the last probability.
func withLastStates(t *table, short []float64) []float64 {
	cells, given := make([]float64, 0, t.size()), t.width()-1
	for i := range t.rows() {
		row, rest := short[i*given:][:given], 1.0
		for _, probability := range row {
			rest -= probability
		}
		cells = append(append(cells, row...), max(rest, 0))
	}
	return cells
}

func dneStateIndex(t *table, item scan.Token) int {
	state, err := strconv.Atoi(item.Text[1:])
	if err != nil || state < 0 || state >= t.width() {
		t.refusef(item.At, "its table names the state %s, but they run from #0 to #%d", model.Quote(item.Text), t.width()-1)
		return 0
	}
	return state
}

func (n dneNode) function(t *table, value scan.Field) (cells []float64) {
	for range value.Items() {
		if value.Accept(impossible) {
			cells = t.add(cells, t.uniform()...)
		} else {
			cells = t.add(cells, t.certain(n.state(t, value.Take()))...)
		}
	}
	value.Expect(";")
	return cells
}

// state returns the state that a name, an index such as #2 or a value stands for.
func (n dneNode) state(t *table, item scan.Token) int {
	if strings.HasPrefix(item.Text, "#") {
		return dneStateIndex(t, item)
	}
	if x, isNumber := model.ParseNumber(item.Text); isNumber {
		if state := n.stateOfValue(x); state >= 0 {
			return state
		}
	}
	return t.state(item.At, t.node, item.Text)
}

// stateOfValue returns the state with a value, or -1. Intervals rise or fall, and
// each includes its lower end. The highest includes its upper end too.
func (n dneNode) stateOfValue(x float64) int {
	if !n.continuous {
		return slices.Index(n.levels, x)
	}
	closed := -1
	for i, next := range n.levels[1:] {
		lower, upper := min(n.levels[i], next), max(n.levels[i], next)
		if x == lower || lower < x && x < upper {
			return i
		}
		if x == upper {
			closed = i
		}
	}
	return closed
}
