package uncertainty

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// drawnTable is some cells of a table that learns, ready to be drawn. Each of their rows has a part for each
// of them, and a last part for its other cells together, which leaves their distribution as it is.
type drawnTable struct {
	node          int
	centre        []float64 // the whole table that its draws lie around
	cells         []int32   // rising
	rows          []int32   // how many of the cells lie in each
	dependsOnGaps bool

	// By part.
	shares []float64 // its probability at the centre
	counts []float64 // its pseudo-count; if the table depends on gaps, without theirs
	shapes []gammaShape
	keys   []uint64
}

// drawnCellBytes is the memory for each cell of a drawnTable, and of a start for each worker.
func drawnCellBytes(workers int) int64 { return 2 * int64(30+4*workers) }

// leastTotal is the pseudo-count to which a row's is raised, so that its variates do not all underflow.
// Either way, nearly every draw gives all to one state, and to each as often.
const leastTotal = 0.02

func (s *Sampler) newDrawnTable(ctx context.Context, node int, centre []float64, cells []int32) (drawnTable, error) {
	var pacer budget.Pacer
	p, width := s.posterior, s.posterior.Network.Arity(node)
	t := drawnTable{node: node, centre: centre, cells: cells}
	for i, cell := range cells {
		if i == 0 || int(cell)/width != int(cells[i-1])/width {
			t.rows = append(t.rows, 0)
			t.dependsOnGaps = t.dependsOnGaps || s.dependsOnGaps(node, int(cell)/width)
		}
		t.rows[len(t.rows)-1]++
	}
	parts := len(cells) + len(t.rows)
	t.shares, t.counts = make([]float64, 0, parts), make([]float64, 0, parts)
	t.shapes, t.keys = make([]gammaShape, parts), make([]uint64, parts)
	counts := make([]float64, width)
	for _, count := range t.rows {
		own, row := cells[:count], int(cells[0])/width
		if t.dependsOnGaps {
			p.CompleteCounts(counts, node, row)
		} else {
			s.pseudoCounts(counts, 0, node, row)
		}
		first := len(t.counts)
		t.shares = appendParts(t.shares, centre[row*width:][:width], own, row*width)
		t.counts = appendParts(t.counts, counts, own, row*width)
		if !t.dependsOnGaps {
			raise(t.counts[first:], t.shares[first:])
		}
		cells = cells[count:]
		if err := pacer.Visit(ctx, width); err != nil {
			return t, err
		}
	}
	keys := splitmix.Source(splitmix.Scramble(s.seed) ^ splitmix.Scramble(uint64(node)+1))
	for part, count := range t.counts {
		t.shapes[part], t.keys[part] = nearestShape(count), keys.Next()
	}
	return t, nil
}

// raise brings the pseudo-counts of a row's parts up to leastTotal. Without any, it takes them from their shares.
func raise(counts, shares []float64) {
	total := model.Sum(counts)
	if total >= leastTotal {
		return
	}
	if total == 0 {
		copy(counts, shares)
		total = 1
	}
	for part, count := range counts {
		counts[part] = count / total * leastTotal
	}
}

// appendParts appends the numbers that a row, which begins at a cell, has for some cells, and the sum of its others.
func appendParts(parts, row []float64, cells []int32, first int) []float64 {
	others := 0.0
	for state, x := range row {
		if len(cells) > 0 && int(cells[0]) == first+state {
			parts, cells = append(parts, x), cells[1:]
		} else {
			others += x
		}
	}
	return append(parts, others)
}
