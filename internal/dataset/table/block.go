package table

import (
	"bytes"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Block is some rows that are to be answered, with what their results repeat of them.
type Block struct {
	model.Block
	Kept    []Kept
	IDs     Runs      // of the rows' sequences, if a column tells them apart
	Numbers []float64 // by row, of a node that was measured; NaN where its cell is no number
	Unknown []Place   // the cells that were taken as gaps because they name no state, by row and then by node
	Buffer  []byte    // for whoever fills the block
}

// Place is one cell of a Block.
type Place struct{ Row, Node int }

// Stride returns the distance between the columns of a block, which keeps them from sharing a few cache sets.
func Stride(rows int) int { return (rows+31)&^31 | 32 }

// Kept is a column that is carried through to the results. A cell is a Kind and its text, or nothing for a null.
type Kept struct {
	Data []byte
	Ends []uint32 // by row
}

// Kind says how a cell goes into JSON.
type Kind byte

// The kinds of cell.
const (
	Text    Kind = iota
	Literal      // a JSON number, true or false
	Nested       // a JSON list or object
	Null
)

// PadTo adds nulls up to the given number of rows.
func (k *Kept) PadTo(rows int) {
	for len(k.Ends) < rows {
		k.Ends = append(k.Ends, uint32(len(k.Data)))
	}
}

// Add sets the cell of a row below all that have one.
func (k *Kept) Add(row int, kind Kind, text []byte) {
	k.PadTo(row)
	k.Data = append(k.Data, byte(kind))
	k.Data = append(k.Data, text...)
	k.PadTo(row + 1)
}

// Cell returns the cell of a row.
func (k *Kept) Cell(row int) (Kind, []byte) {
	stored := k.stored(row)
	if len(stored) == 0 {
		return Null, nil
	}
	return Kind(stored[0]), stored[1:]
}

func (k *Kept) stored(row int) []byte {
	if row == 0 {
		return k.Data[:k.Ends[0]]
	}
	return k.Data[k.Ends[row-1]:k.Ends[row]]
}

// Repeat adds so many rows like the last.
func (k *Kept) Repeat(rows int) {
	size, end := len(k.stored(len(k.Ends)-1)), len(k.Data)
	k.Data = slices.Grow(k.Data, rows*size)[:end+rows*size]
	for run, filled := k.Data[end-size:], size; filled < len(run); {
		filled += copy(run[filled:], run[:filled])
	}
	used := len(k.Ends)
	k.Ends = slices.Grow(k.Ends, rows)[:used+rows]
	ends := k.Ends[used:]
	for row := range ends {
		end += size
		ends[row] = uint32(end)
	}
}

// Append adds all rows of another column.
func (k *Kept) Append(other *Kept) {
	for _, end := range other.Ends {
		k.Ends = append(k.Ends, uint32(len(k.Data))+end)
	}
	k.Data = append(k.Data, other.Data...)
}

// Runs is a column whose cells repeat.
type Runs struct {
	Cells Kept     // by run
	Ends  []uint32 // by run: the row after its last
}

// Set makes r the runs of at most so many rows of a column, from first on.
func (r *Runs) Set(column *Kept, first, rows int) {
	*r = Runs{Cells: Kept{Data: r.Cells.Data[:0], Ends: r.Cells.Ends[:0]}, Ends: r.Ends[:0]}
	part := Kept{Data: column.Data, Ends: column.Ends[:min(first+rows, len(column.Ends))]}
	for row := first; row < len(part.Ends); {
		r.Cells.Data = append(r.Cells.Data, part.stored(row)...)
		r.Cells.PadTo(len(r.Ends) + 1)
		row = part.NextChange(row)
		r.Ends = append(r.Ends, uint32(row-first))
	}
}

// NextChange returns the first later row whose cell differs from this one's, or the number of rows.
func (k *Kept) NextChange(row int) int {
	for stride := 1; stride > 0; {
		if k.repeats(row, stride) {
			row += stride
			stride *= 2
		} else {
			stride /= 2
		}
	}
	return row + 1
}

// repeats reports whether so many rows after one have its cell.
func (k *Kept) repeats(row, rows int) bool {
	if row+rows >= len(k.Ends) {
		return false
	}
	size, ends := uint32(len(k.stored(row))), k.Ends[row:][:rows+1]
	for i, end := range ends[1:] {
		if end-ends[i] != size {
			return false
		}
	}
	return bytes.Equal(k.Data[ends[0]-size:ends[rows]-size], k.Data[ends[0]:ends[rows]])
}
