package output

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// maxLabelBytes bounds the labels in the text of one block of rows.
const maxLabelBytes = 256 << 20

// cellTexts is every cell that a row of a network can have, written out with the comma after it.
type cellTexts struct {
	texts    [][]byte    // for each node: a gap, then its states
	short    []shortCell // like texts
	first    []int       // by node, into those
	rowBytes int         // of the longest row
}

// shortCell is a cell's text, and in its last byte the length of that, or 0 if it does not fit.
type shortCell [16]byte

var (
	csvCells = model.Derivation[*cellTexts]{Build: func(n *model.Network) *cellTexts {
		return newCellTexts(n, func(_ int, state string) []byte { return appendCSVCell(nil, state) })
	}}
	jsonCells = model.Derivation[*cellTexts]{Build: func(n *model.Network) *cellTexts {
		return newCellTexts(n, func(node int, state string) []byte {
			key := append(appendJSONString(nil, n.Nodes[node].Name), ':')
			if state == "" {
				return append(key, "null"...)
			}
			return appendJSONString(key, state)
		})
	}}
)

func cellTextsOf(network *model.Network, format Format) (*cellTexts, error) {
	derivation := &jsonCells
	if format == CSV {
		derivation = &csvCells
	}
	if cells := derivation.Of(network); cells != nil && cells.rowBytes <= maxLabelBytes/network.BlockRows() {
		return cells, nil
	}
	return nil, labelsTooLong()
}

func labelsTooLong() error {
	return model.Errorf(model.TooLarge, "the names of nodes and states would take more than the limit of %d bytes "+
		"in one block of rows; shorten them", maxLabelBytes)
}

// newCellTexts returns nil if the texts would pass maxLabelBytes. The state of a gap is "".
func newCellTexts(n *model.Network, textOf func(node int, state string) []byte) *cellTexts {
	c, total := &cellTexts{first: make([]int, len(n.Nodes))}, 0
	for node := range n.Nodes {
		c.first[node] = len(c.texts)
		longest := 0
		for _, state := range slices.Concat([]string{""}, n.Nodes[node].States) {
			text := append(textOf(node, state), ',')
			total += len(text)
			if total > maxLabelBytes {
				return nil
			}
			var short shortCell
			if len(text) < len(short) {
				short[len(short)-1] = byte(copy(short[:], text))
			}
			c.texts = append(c.texts, text)
			c.short = append(c.short, short)
			longest = max(longest, len(text))
		}
		c.rowBytes += longest
	}
	return c
}

func (c *cellTexts) cell(node int, state model.State) []byte {
	return c.texts[c.first[node]+int(state+1)] // Missing wraps around to the gap
}

// appendRow appends the cells of all nodes. It is the hot loop of writing: a copy
// of a fixed size takes no call, and no branch on the length.
func (c *cellTexts) appendRow(dst []byte, b *model.Block, row int) []byte {
	used := len(dst)
	dst = slices.Grow(dst, c.rowBytes+len(shortCell{}))
	dst = dst[:cap(dst)]
	states, stride, short := b.Cells, b.Stride, c.short
	for _, first := range c.first {
		index := first + int(states[row]+1)
		row += stride
		cell := &short[index]
		if size := int(cell[len(cell)-1]); size > 0 {
			*(*shortCell)(dst[used : used+len(cell)]) = *cell
			used += size
		} else {
			used += copy(dst[used:], c.texts[index])
		}
	}
	return dst[:used]
}
