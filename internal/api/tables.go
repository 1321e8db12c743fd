package api

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
)

type tablesParams struct {
	Node     []string `query:"node"`
	Estimate string   `query:"estimate" validate:"omitempty,oneof=mean mle map"`
	Interval *float64 `query:"interval" validate:"omitnil,gt=0,lt=1"`
}

func tables(c *call, params *tablesParams) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	nodes, err := nodesOrAll(p.Network, "node", params.Node)
	if err != nil {
		return reply{}, err
	}
	if err := c.beginCopy(cellsOf(p.Network, nodes)); err != nil {
		return reply{}, err
	}
	var sampler *uncertainty.Sampler
	if params.Interval != nil {
		if sampler, err = uncertainty.NewSampler(c.ctx, c.Engine, p, 0); err != nil {
			return reply{}, err
		}
	}
	labels := dataset.JSONLabels(p.Network)
	var page tablePage
	page.text = dataset.AppendNumber(append(c.stamp.open(nil), `,"log_marginal_likelihood":`...), p.LogMarginalLikelihood())
	page.text = append(page.text, `,"tables":`...)
	for i, node := range nodes {
		page.text = appendShape(append(page.text, separator('{', i)), labels, node, p.Network.Nodes[node].Parents)
		report, width := p.Report(node, cmp.Or(learn.Estimate(params.Estimate), learn.Mean)), p.Network.Arity(node)
		page.addTable(`,"counts":`, report.Counts, width)
		page.addTable(`,"alpha":`, report.Alpha, width)
		page.addTable(`,"probabilities":`, report.Probabilities, width)
		if params.Interval != nil {
			lower, upper, err := sampler.TableIntervals(c.ctx, node, *params.Interval)
			if err != nil {
				return reply{}, err
			}
			page.addTable(`,"lower":`, lower, width)
			page.addTable(`,"upper":`, upper, width)
		}
		page.text = append(page.text, '}')
	}
	page.text = append(page.text, "}}"...)
	return reply{stream: func(w io.Writer) error { return page.write(c.ctx, w) }}, nil
}

// appendShape begins a node's member of "tables".
func appendShape(dst []byte, labels *dataset.Labels, node int, parents []int) []byte {
	dst = append(append(dst, labels.Nodes[node]...), `:{"parents":`...)
	dst = append(appendNames(dst, labels, parents), `,"states":`...)
	for state, label := range labels.States[node] {
		dst = append(append(dst, separator('[', state)), label...)
	}
	return append(dst, ']')
}

func cellsOf(network *model.Network, nodes []int) (cells int) {
	for _, node := range nodes {
		cells += network.TableSize(node)
	}
	return cells
}

// pieceCells is about how many numbers one core spells at a time.
const pieceCells = 16 << 10

// tablePage is JSON text with tables in it, whose numbers are yet to be spelled.
type tablePage struct {
	text   []byte
	pieces [][]tableRows
	filled int // cells in the last piece
	taken  int // bytes of text that pieces hold
}

// tableRows is some rows of a table, and the text before them.
type tableRows struct {
	before []byte
	cells  []float64
	width  int
}

func (p *tablePage) addTable(key string, cells []float64, width int) {
	p.text = append(p.text, key...)
	if cells == nil {
		p.text = append(p.text, "null"...)
		return
	}
	for i, step := 0, max(pieceCells/width, 1)*width; i < len(cells); i += step {
		if p.pieces == nil || p.filled >= pieceCells {
			p.pieces, p.filled = append(p.pieces, nil), 0
		}
		p.text = append(p.text, separator('[', i))
		rows, last := tableRows{p.text[p.taken:], cells[i:min(i+step, len(cells))], width}, &p.pieces[len(p.pieces)-1]
		*last, p.taken, p.filled = append(*last, rows), len(p.text), p.filled+len(rows.cells)
	}
	p.text = append(p.text, ']')
}

func (p *tablePage) write(ctx context.Context, w io.Writer) error {
	err := dataset.WriteInOrder(ctx, w, int64(len(p.pieces)), func(index int64, dst []byte) ([]byte, error) {
		for _, rows := range p.pieces[index] {
			dst = appendRows(append(dst, rows.before...), rows.cells, rows.width)
		}
		return dst, nil
	})
	if err == nil {
		_, err = w.Write(p.text[p.taken:])
	}
	return err
}

// appendRows writes cells as lists of the given width, with commas between
// them. A row of NaN is null. Priors and rows without data repeat themselves,
// so a row or number equal to the one before it is copied and not spelled again.
func appendRows(dst []byte, cells []float64, width int) []byte {
	var previous []byte
	for at := 0; at < len(cells); at += width {
		if at > 0 {
			dst = append(dst, ',')
		}
		row, start := cells[at:at+width], len(dst)
		if at > 0 && slices.Equal(row, cells[at-width:at]) {
			dst = append(dst, previous...)
			continue
		}
		dst = appendRow(dst, row)
		previous = dst[start:]
	}
	return dst
}

func appendRow(dst []byte, row []float64) []byte {
	if !slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) }) {
		return append(dst, "null"...)
	}
	var previous []byte
	for i, x := range row {
		dst = append(dst, separator('[', i))
		if i > 0 && x == row[i-1] {
			dst = append(dst, previous...)
			continue
		}
		start := len(dst)
		dst = dataset.AppendNumber(dst, x)
		previous = dst[start:]
	}
	return append(dst, ']')
}
