package output

import (
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/model"
)

// maxLabelBytes bounds the labels in the text of one block of rows.
const maxLabelBytes = 256 << 20

// cellTexts is every cell that a row of a network can have, written out with the comma after it.
type cellTexts struct {
	texts      [][]byte // for each node: its states, then a gap
	first      []int    // by node, into those, and then their number
	rowBytes   int      // of the longest row
	phrasebook func() *phrasebook
}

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
	c, total := &cellTexts{first: make([]int, len(n.Nodes)+1)}, 0
	for node := range n.Nodes {
		longest := 0
		for _, state := range slices.Concat(n.Nodes[node].States, []string{""}) {
			text := append(textOf(node, state), ',')
			total += len(text)
			if total > maxLabelBytes {
				return nil
			}
			c.texts = append(c.texts, text)
			longest = max(longest, len(text))
		}
		c.first[node+1] = len(c.texts)
		c.rowBytes += longest
	}
	c.phrasebook = sync.OnceValue(func() *phrasebook { return newPhrasebook(c) })
	return c
}

func (c *cellTexts) nodes() int { return len(c.first) - 1 }

// of returns the cells of a node.
func (c *cellTexts) of(node int) [][]byte { return c.texts[c.first[node]:c.first[node+1]] }
