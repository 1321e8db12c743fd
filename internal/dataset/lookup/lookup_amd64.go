//go:build !purego

package lookup

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// The kernels take a slot to be three words.
var _ = [1]struct{}{}[unsafe.Sizeof(slot{})-slotBytes]

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// findRows is findPortable, for at least one row.
func (t *Table) findRows(column *table.Column, rows []uint32, states []model.State) int {
	text := &column.Text[:1][0]
	switch {
	case !hasVectors || t.longest > keyBytes+frontBytes:
		return t.findPortable(column, rows, states)
	case t.longest > keyBytes:
		return findLongAVX2(t, text, &column.Bounds[0], &rows[0], &states[0], len(rows))
	case t.longest > 8:
		return findWideBMI(t, text, &column.Bounds[0], &rows[0], &states[0], len(rows))
	}
	return findNarrowBMI(t, text, &column.Bounds[0], &rows[0], &states[0], len(rows))
}

//go:noescape
func findNarrowBMI(t *Table, text *byte, bounds, rows *uint32, states *uint16, count int) int

//go:noescape
func findLongAVX2(t *Table, text *byte, bounds, rows *uint32, states *uint16, count int) int

//go:noescape
func findWideBMI(t *Table, text *byte, bounds, rows *uint32, states *uint16, count int) int
