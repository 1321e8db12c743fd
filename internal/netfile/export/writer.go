package export

import (
	"bufio"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// writer is what the formats' writers share. The first error of out is returned when it is flushed.
type writer struct {
	out                      *bufio.Writer
	name, title, description string
	network                  *model.Network // of one step
	nodes                    []node         // the network's, and then the utility nodes
}

func (w *writer) print(texts ...string) {
	for _, text := range texts {
		_, _ = w.out.WriteString(text)
	}
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w.out, format, args...) }

// failed reports whether out has an error, after which spelling more would be wasted.
func (w *writer) failed() bool {
	_, err := w.out.Write(nil)
	return err != nil
}

// numbers writes each number with the fewest digits that give it back exactly.
func (w *writer) numbers(numbers []float64, separator string) {
	before := ""
	for piece := range slices.Chunk(numbers, 128) {
		text := w.out.AvailableBuffer()
		for _, number := range piece {
			text = decimal.Append(append(text, before...), number)
			before = separator
		}
		if _, err := w.out.Write(text); err != nil {
			return
		}
	}
}

// rows yields the state of each parent, and the probabilities, of each row of a table.
func (w *writer) rows(t table) iter.Seq2[[]int, []float64] {
	return func(yield func([]int, []float64) bool) {
		parents := t.parents
		states := make([]int, len(parents))
		for row := range slices.Chunk(t.cells, t.width) {
			if w.failed() || !yield(states, row) {
				return
			}
			for i, parent := range slices.Backward(parents) {
				states[i]++
				if states[i] < w.network.Arity(parent) {
					break
				}
				states[i] = 0
			}
		}
	}
}

// nested writes an item for each row of a table, in one level of parentheses per parent.
func (w *writer) nested(t table, separator string, item func(index int, row []float64)) {
	parents, index := t.parents, 0
	for states, row := range w.rows(t) {
		opened := 0
		for opened < len(states) && states[len(states)-1-opened] == 0 {
			opened++
		}
		if index > 0 {
			w.print(strings.Repeat(")", opened), separator)
		}
		w.print(strings.Repeat("(", opened))
		item(index, row)
		index++
	}
	w.print(strings.Repeat(")", len(parents)))
}

// nestedTable writes a table with each row in parentheses too.
func (w *writer) nestedTable(t table, betweenRows, betweenNumbers string) {
	w.nested(t, betweenRows, func(_ int, row []float64) {
		w.print("(")
		w.numbers(row, betweenNumbers)
		w.print(")")
	})
}

// perRow is nested, but with parentheses around the one item of a node without parents too.
func (w *writer) perRow(t table, separator string, item func(row int)) {
	if len(t.parents) == 0 {
		w.print("(")
		defer w.print(")")
	}
	w.nested(t, separator, func(row int, _ []float64) { item(row) })
}

func (w *writer) numberPerRow(t table, separator string, numbers []float64) {
	w.perRow(t, separator, func(row int) { w.numbers(numbers[row:row+1], "") })
}

// head returns "child | parent, parent".
func (w *writer) head(node int, ids []string, separator string) string {
	if len(w.nodes[node].table.parents) == 0 {
		return ids[node]
	}
	return ids[node] + " | " + strings.Join(pick(ids, w.nodes[node].table.parents), separator)
}

func (w *writer) networkID(rule naming) string { return rule.identifiers([]string{w.name})[0] }

func (w *writer) ids(rule naming) []string { return rule.identifiers(w.network.AllNames()) }

func (w *writer) hasPositions() bool {
	return slices.ContainsFunc(w.nodes, func(n node) bool { return n.Position != nil })
}

func pick(texts []string, indexes []int) []string {
	picked := make([]string, len(indexes))
	for i, index := range indexes {
		picked[i] = texts[index]
	}
	return picked
}

// quote escapes texts and puts each in quotes. Besides the quote and the backslash it
// escapes the given characters, which readers that go by lines would take for syntax.
func quote(unsafe, separator string, texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = `"` + escape(text, `"\`+unsafe) + `"`
	}
	return strings.Join(quoted, separator)
}
