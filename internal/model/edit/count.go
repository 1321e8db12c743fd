package edit

import (
	"iter"

	"github.com/bayesd/bayesd/internal/model"
)

// sums adds up weights by the cell of one table: densely, unless they are few.
type sums struct {
	dense   []float64
	entries []model.Entry
}

func newSums(cells, terms int) sums {
	if cells <= 4*terms {
		return sums{dense: make([]float64, cells)}
	}
	return sums{}
}

func (s *sums) add(cell int, weight float64) {
	if s.dense != nil {
		s.dense[cell] += weight
	} else {
		s.entries = append(s.entries, model.Entry{Cell: uint32(cell), Weight: weight})
	}
}

func (s *sums) delta() model.Delta {
	if s.dense != nil {
		return model.DeltaOf(s.dense)
	}
	return model.SumEntries(s.entries)
}

type weightedRows = iter.Seq2[[]model.State, float64]

// countRows counts rows or sequences in each family that they show whole. If only is not nil, it marks those to count.
func countRows(network *model.Network, rows weightedRows, only []bool) model.Delta {
	count, _ := network.Measure(rows)
	if network.Dynamics != nil {
		rows = slicesOf(network, rows)
	}
	var nodes []int
	var tables []sums
	for node := range network.Tables() {
		if only == nil || only[node] {
			nodes = append(nodes, node)
			tables = append(tables, newSums(network.TableSize(node), count))
		}
	}
	if len(nodes) == 0 {
		return model.Delta{}
	}
	for row, weight := range rows {
		for i, node := range nodes {
			if cell := network.FamilyCell(row, node); cell >= 0 {
				tables[i].add(cell, weight)
			}
		}
	}
	var counts model.Delta
	for i, node := range nodes {
		table := tables[i].delta()
		for j, cell := range table.Cells {
			counts.Append(cell+uint32(network.Offset(node)), table.Weights[j])
		}
	}
	return counts
}
