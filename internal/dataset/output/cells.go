package output

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// CellColumn is a number for each cell of a node's table, or NaN where there is none.
type CellColumn struct {
	Name    string
	Numbers []float64
}

// WriteCells writes a node's table as CSV, with a line per cell: the states of its parents, its own, and the numbers.
func WriteCells(ctx context.Context, w io.Writer, network *model.Network, node int, columns []CellColumn) error {
	family := append(slices.Clone(network.Nodes[node].Parents), node)
	header := network.NamesOf(family)
	for _, column := range columns {
		header = append(header, column.Name)
	}
	if _, err := w.Write(csvLine(header)); err != nil {
		return err
	}
	const linesAtOnce = 1024
	size := network.TableSize(node)
	pieces := int64((size + linesAtOnce - 1) / linesAtOnce)
	return WriteInOrder(ctx, w, pieces, func(piece int64, dst []byte) ([]byte, error) {
		states := make([]model.State, len(network.Nodes))
		first := int(piece) * linesAtOnce
		for cell := first; cell < min(first+linesAtOnce, size); cell++ {
			network.FamilyStates(states, node, cell)
			for _, member := range family {
				dst = appendCSVCell(dst, network.Nodes[member].States[states[member]])
				dst = append(dst, ',')
			}
			for _, column := range columns {
				if number := column.Numbers[cell]; !math.IsNaN(number) {
					dst = decimal.Append(dst, number)
				}
				dst = append(dst, ',')
			}
			dst = closeWith(dst, '\n')
		}
		return dst, nil
	})
}
