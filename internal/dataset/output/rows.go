package output

import (
	"context"
	"io"
	"slices"
	"strconv"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// FillFunc gives the block with an index its states. It is called concurrently.
// All blocks but the last have Network.BlockRows rows.
type FillFunc = func(index int64, b *model.Block)

// WriteRows writes rows that can be read back.
func WriteRows(ctx context.Context, w io.Writer, format Format, network *model.Network, rows int64,
	fill FillFunc) error {
	return WriteSteps(ctx, w, format, network, rows, 0, fill)
}

// WriteSteps is WriteRows for sequences of so many steps each, which a first column numbers from 1.
func WriteSteps(
	ctx context.Context, w io.Writer, format Format, network *model.Network, rows, steps int64, fill FillFunc,
) error {
	cells, err := cellTextsOf(network, format)
	if err != nil {
		return err
	}
	writer := rowWriter{cells: cells, format: format, steps: steps}
	var header []byte
	if format == CSV && steps > 0 {
		header = csvLine(slices.Concat([]string{model.SequenceColumn}, network.NodeNames()))
	} else if format == CSV {
		header, writer.gaps = csvLine(network.NodeNames()), lineOfGaps(network)
	}
	nodes, blockRows := len(network.Nodes), int64(network.BlockRows())
	stride := table.Stride(int(min(rows, blockRows)))
	blocks := pieces{count: (rows + blockRows - 1) / blockRows}
	blocks.newWorker = func(memory *budget.Reservation) pieceFunc {
		b, writer := &model.Block{Stride: stride}, writer
		return func(ctx context.Context, index int64, dst []byte) ([]byte, error) {
			if err := memory.Cover(ctx, int64(stride*(cells.rowBytes+4*nodes))); err != nil {
				return dst, err
			}
			b.Cells = model.Resized(b.Cells, nodes*stride)
			b.Len = int(min(blockRows, rows-index*blockRows))
			fill(index, b)
			writer.speller.load(cells, b)
			if format == CSV {
				return writer.appendLines(dst, b, index*blockRows), nil
			}
			return writer.appendObjects(dst, b, index*blockRows), nil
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

type rowWriter struct {
	cells   *cellTexts
	speller speller
	format  Format
	steps   int64  // of each sequence, or 0
	gaps    []byte // the CSV line of a row without any state
}

// appendLines appends a block that has so many rows before it, as appendObjects does.
func (w *rowWriter) appendLines(dst []byte, b *model.Block, before int64) []byte {
	if w.steps == 0 && !b.Gaps {
		return w.speller.appendLines(dst, 0, b.Len, false)
	}
	for row := range b.Len {
		start := len(dst)
		if w.steps > 0 {
			dst = w.appendSequence(dst, before+int64(row))
		}
		dst = w.speller.appendRow(dst, row)
		if onlyCommas := len(dst)-start == w.cells.nodes(); onlyCommas {
			dst = append(dst[:start], w.gaps...)
		}
		dst = closeWith(dst, '\n')
	}
	return dst
}

func (w *rowWriter) appendObjects(dst []byte, b *model.Block, before int64) []byte {
	for row := range b.Len {
		dst = append(dst, '{')
		if w.steps > 0 {
			dst = append(dst, `"`+model.SequenceColumn+`":`...)
			dst = w.appendSequence(dst, before+int64(row))
		}
		dst = w.speller.appendRow(dst, row)
		dst = closeWith(dst, '}')
		dst = append(dst, w.format.rowEnd())
	}
	return dst
}

func (w *rowWriter) appendSequence(dst []byte, row int64) []byte {
	return append(strconv.AppendInt(dst, row/w.steps+1, 10), ',')
}
