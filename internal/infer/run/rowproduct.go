package run

import (
	"math"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// RowProduct multiplies table entries into each row's likelihood. It takes a
// logarithm only when a product gets small.
type RowProduct struct {
	logs    []float64
	pending []float64
	cells   []int32
}

// Reset begins empty products, whose logarithms go to logs.
func (p *RowProduct) Reset(logs []float64) {
	p.logs, p.pending = logs, model.Resized(p.pending, len(logs))
	clear(logs)
	model.Fill(p.pending, 1)
}

// Multiply takes the cell that each of some rows selects of a table.
func (p *RowProduct) Multiply(grid *Grid, table []float64, axes []prune.Axis, rows []Row) {
	p.cells = model.Resized(p.cells, len(rows))
	grid.SelectCells(p.cells, axes, rows)
	for i, row := range rows {
		p.MultiplyRow(row.Index, table[p.cells[i]])
	}
}

// MultiplyRow takes one factor.
func (p *RowProduct) MultiplyRow(row int32, factor float64) {
	if product := p.pending[row] * factor; product >= SmallestSafe {
		p.pending[row] = product
	} else {
		p.restart(row, factor)
	}
}

// restart takes what is pending for a row, and one more factor, into its logarithm.
func (p *RowProduct) restart(row int32, factor float64) {
	p.logs[row] += math.Log(p.pending[row]) + math.Log(factor)
	p.pending[row] = 1
}

// FindZeros is Multiply for rows of which it matters only whether they are possible.
func (p *RowProduct) FindZeros(grid *Grid, table []float64, axes []prune.Axis, rows []Row) {
	p.cells = model.Resized(p.cells, len(rows))
	grid.SelectCells(p.cells, axes, rows)
	for i, cell := range p.cells {
		if table[cell] == 0 {
			p.logs[rows[i].Index] = math.Inf(-1)
		}
	}
}

// Finish takes what is pending into the logarithms.
func (p *RowProduct) Finish() {
	for row, pending := range p.pending {
		p.logs[row] += math.Log(pending)
	}
}
