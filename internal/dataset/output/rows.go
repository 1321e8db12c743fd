package output

import (
	"context"
	"io"
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// WriteRows writes rows that can be read back. fill is called concurrently, to give
// the block with each index its states; all but the last have Network.BlockRows rows.
func WriteRows(
	ctx context.Context, w io.Writer, format Format, network *model.Network, rows int64,
	fill func(index int64, b *model.Block),
) error {
	cells, err := cellTextsOf(network, format)
	if err != nil {
		return err
	}
	var header, gaps []byte
	if format == CSV {
		header, gaps = csvLine(network.NodeNames()), lineOfGaps(network)
	}
	nodes, blockRows := len(network.Nodes), int64(network.BlockRows())
	stride := table.Stride(int(min(rows, blockRows)))
	blocks := pieces{count: (rows + blockRows - 1) / blockRows}
	blocks.newWorker = func(memory *table.Memory) pieceFunc {
		b := &model.Block{Stride: stride}
		return func(ctx context.Context, index int64, dst []byte) ([]byte, error) {
			if err := memory.Cover(ctx, stride*(cells.rowBytes+2*nodes)); err != nil {
				return dst, err
			}
			b.Cells = model.Resized(b.Cells, nodes*stride)
			b.Len = int(min(blockRows, rows-index*blockRows))
			fill(index, b)
			if format == CSV {
				return cells.appendLines(dst, b, gaps), nil
			}
			return cells.appendObjects(dst, b, format.rowEnd()), nil
		}
	}
	return blocks.writeTable(ctx, w, format, header)
}

// lineOfGaps spells out a row without any state, since a line of empty cells is no row to learn from.
func lineOfGaps(network *model.Network) []byte {
	cells := make([]string, len(network.Nodes))
	for node := range cells {
		for _, gap := range []string{"NA", "N/A", "NaN", "NULL", "null", "?", "*"} {
			if !slices.Contains(network.Nodes[node].States, gap) {
				cells[node] = gap
				break
			}
		}
	}
	return csvLine(cells)
}

func (c *cellTexts) appendLines(dst []byte, b *model.Block, gaps []byte) []byte {
	for row := range b.Len {
		start := len(dst)
		dst = c.appendRow(dst, b, row)
		if onlyCommas := len(dst)-start == len(c.first); onlyCommas {
			dst = append(dst[:start], gaps...)
		}
		dst = closeWith(dst, '\n')
	}
	return dst
}

func (c *cellTexts) appendObjects(dst []byte, b *model.Block, rowEnd byte) []byte {
	for row := range b.Len {
		dst = append(dst, '{')
		dst = c.appendRow(dst, b, row)
		dst = closeWith(dst, '}')
		dst = append(dst, rowEnd)
	}
	return dst
}
