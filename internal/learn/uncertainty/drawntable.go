package uncertainty

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// drawnTable is the cells that a query reads of one table, ready to be drawn. Of an observed node it
// reads one state, so the pseudo-counts of the others are pooled, which leaves its distribution as it is.
type drawnTable struct {
	infer.TableCells
	observed bool
	stride   int // from the place of one state to that of the next

	counts []float64 // by place: the pseudo-count; in a row that depends on gaps, without theirs
	rowOf  []int32   // by place: its row among rows
	rows   []drawnRow
	plain  []int32 // the rows that are not stratified
}

type drawnRow struct {
	number, place int32   // in the table; and of its first cell that is read
	others        float64 // the pseudo-count of the states that are not read
	dependsOnGaps bool
}

// drawnTables is what the samplers of one query share.
type drawnTables struct {
	*Sampler
	stratify bool
	byNode   map[int]*drawnTable
	memory   budget.Reservation
	pacer    budget.Pacer

	mostRows, widest int
}

func (s *Sampler) newDrawnTables(level float64) *drawnTables {
	return &drawnTables{Sampler: s, stratify: level <= mostStratifiedLevel, byNode: map[int]*drawnTable{}}
}

// samplerBytes returns the memory of a StratifiedSampler of so many draws at once.
func (s *drawnTables) samplerBytes(draws int) int64 { return 12 * int64(s.mostRows*draws+s.widest) }

// add prepares some cells of a table.
func (s *drawnTables) add(ctx context.Context, cells infer.TableCells, observed bool) error {
	const cellBytes, rowBytes = 12, 32
	p, node := s.posterior, cells.Node
	t, width := &drawnTable{TableCells: cells, observed: observed}, p.Network.Arity(node)
	s.byNode[node] = t
	if !p.Priors[node].Learns() {
		return nil
	}
	read := width
	if observed {
		read = 1
	}
	rows := len(cells.Offsets) / read
	if err := s.memory.Grow(ctx, int64(cellBytes*len(cells.Offsets)+rowBytes*rows)); err != nil {
		return err
	}
	s.mostRows, s.widest = max(s.mostRows, rows), max(s.widest, width)
	t.stride = max(slices.Index(cells.Offsets, 1), 0)
	t.counts, t.rowOf = make([]float64, len(cells.Offsets)), make([]int32, len(cells.Offsets))
	t.rows = make([]drawnRow, 0, rows)
	counts, state := make([]float64, width), int(cells.Base)%width
	for place, offset := range cells.Offsets {
		if offset%int32(width) != 0 {
			continue
		}
		number := int(cells.Base+offset) / width
		row := drawnRow{number: int32(number), place: int32(place), dependsOnGaps: s.dependsOnGaps(node, number)}
		if row.dependsOnGaps {
			p.CompleteCounts(counts, node, number)
		} else {
			s.pseudoCounts(counts, 0, node, number)
		}
		if !s.stratify || row.dependsOnGaps || slices.Max(counts) < leastStratifiedShape {
			t.plain = append(t.plain, int32(len(t.rows)))
		}
		for i, count := range counts[state:][:read] {
			t.counts[place+i*t.stride], t.rowOf[place+i*t.stride] = count, int32(len(t.rows))
		}
		row.others = model.Sum(counts[:state]) + model.Sum(counts[state+read:])
		t.rows = append(t.rows, row)
		if err := s.pacer.Visit(ctx, drawCells*width); err != nil {
			return err
		}
	}
	return nil
}
