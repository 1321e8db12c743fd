package run

import (
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// Grid is rows of states in any layout: node v of a row is Cells[row*RowStep+v*NodeStep].
type Grid struct {
	Cells             []model.State
	RowStep, NodeStep int
}

// GridOf returns a view of a block.
func GridOf(block *model.Block) Grid {
	return Grid{Cells: block.Cells, RowStep: 1, NodeStep: block.Stride}
}

// At returns the place of a node's state in a row.
func (g *Grid) At(row, node int32) *model.State {
	return &g.Cells[int(row)*g.RowStep+int(node)*g.NodeStep]
}

// Barren marks a gap with nothing observed or asked below it, which sums out to 1.
const Barren = model.Missing - 1

// IsGap is 1 for Missing and Barren, and otherwise 0, without a branch to mispredict.
func IsGap(state model.State) uint32 { return (uint32(state) + 2) >> 16 }

// Row is one row of a grid to run a plan on. Lists of them have rising indexes.
type Row struct {
	Index  int32
	Weight float64 // what its marginals sum to
}

// SelectCell returns the table cell that a row's states on these axes select.
func (g *Grid) SelectCell(axes []prune.Axis, row int32) (cell int32) {
	for _, axis := range axes {
		cell += int32(*g.At(row, axis.Node)) * axis.Stride
	}
	return cell
}

// SelectCells is SelectCell for each of some rows.
func (g *Grid) SelectCells(cells []int32, axes []prune.Axis, rows []Row) {
	if len(rows) == 1 {
		cells[0] = g.SelectCell(axes, rows[0].Index)
		return
	}
	cells = cells[:len(rows)]
	clear(cells)
	last := len(rows) - 1
	consecutive := g.RowStep == 1 && last > 0 && int(rows[last].Index-rows[0].Index) == last
	for _, axis := range axes {
		states, step := g.Cells[int(axis.Node)*g.NodeStep:], g.RowStep
		if consecutive {
			for i, state := range states[rows[0].Index:][:len(cells)] {
				cells[i] += int32(state) * axis.Stride
			}
			continue
		}
		for i, row := range rows {
			cells[i] += int32(states[int(row.Index)*step]) * axis.Stride
		}
	}
}
