package lookup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

const room = 1 << 20

func columnOf(cells []string) *table.Column {
	c := &table.Column{Text: table.Padded([]byte(strings.Join(cells, ",")), 0), Bounds: []uint32{^uint32(0)}}
	for i, cell := range cells {
		c.Bounds = append(c.Bounds, c.Bounds[i]+uint32(len(cell))+1)
		c.Rows = append(c.Rows, uint32(i))
	}
	return c
}

// A table may forget a spelling, but it never confuses two, and every way to look one up agrees.
func TestTableAgreesWithAMap(t *testing.T) {
	spelling := rapid.Custom(func(t *rapid.T) string {
		text := []byte(strings.Repeat("a", rapid.IntRange(0, 52).Draw(t, "size")))
		if len(text) > 0 {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("ab\x00")).Draw(t, "byte")
		}
		return string(text)
	})
	rapid.Check(t, func(t *rapid.T) {
		longest := rapid.SampledFrom([]int{8, 16, 20, 48, 50}).Draw(t, "longest")
		cells := rapid.SliceOfN(spelling, 50, 200).Draw(t, "cells")
		column, known, want := columnOf(cells), Table{misses: missesBefore}, map[string]model.State{}
		for i, cell := range cells[:len(cells)/2] {
			if _, seen := want[cell]; !seen && len(cell) <= longest {
				want[cell] = model.State(i)
				known.Remember(column.Cell(i), want[cell], room)
			}
		}
		for i, cell := range cells {
			state, found := known.Find(column.Cell(i))
			if given, ok := want[cell]; found && (!ok || given != state) {
				t.Fatalf("%q has the state %d", cell, state)
			}
			fast, portable := make([]model.State, len(cells)-i), make([]model.State, len(cells)-i)
			count := known.FindColumn(column, i, fast)
			if count != known.findPortable(column, column.Rows[i:], portable) || !slices.Equal(fast, portable) ||
				found != (count > 0) {
				t.Fatalf("%q: Find gives %d, %v; FindColumn %v; findPortable %v", cell, state, found, fast, portable)
			}
		}
	})
}

func TestTableHoldsTheStatesOfAnOrdinaryNode(t *testing.T) {
	for _, form := range []string{"s%d", "%d_and_up", "a_long_state_name_%d"} {
		var cells []string
		for i := range 60 {
			cells = append(cells, fmt.Sprintf(form, i))
		}
		column, known := columnOf(cells), Table{misses: missesBefore}
		for i := range cells {
			known.Remember(column.Cell(i), model.State(i), room)
		}
		states := make([]model.State, len(cells))
		if count := known.FindColumn(column, 0, states); count != len(cells) || !slices.IsSorted(states) {
			t.Fatalf("%s: found %d, %v", form, count, states)
		}
	}
}
