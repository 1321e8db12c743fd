package table

import "github.com/bayesd/bayesd/internal/model"

// Block is some rows that are to be answered, with what their results repeat of them.
type Block struct {
	model.Block
	Kept    []Kept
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
	start := uint32(0)
	if row > 0 {
		start = k.Ends[row-1]
	}
	if start == k.Ends[row] {
		return Null, nil
	}
	return Kind(k.Data[start]), k.Data[start+1 : k.Ends[row]]
}
