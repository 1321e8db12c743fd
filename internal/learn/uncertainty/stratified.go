package uncertainty

import (
	"context"
	"math/rand/v2"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
)

// StratifiedSampler draws tables for one goroutine, several times as fast as a Sampler. Its
// draws are stratified, so they are not independent, and serve only as a whole set.
type StratifiedSampler struct {
	tables *drawnTables
	ctx    context.Context
	pacer  budget.Pacer

	gammas      stratifier
	source      rand.PCG
	totals, row []float64
}

// Stratified returns a StratifiedSampler of some nodes' whole tables, for intervals of a level.
// Its memory stays reserved until the account ends.
func (s *Sampler) Stratified(ctx context.Context, nodes []int32, level float64) (*StratifiedSampler, error) {
	tables, largest := s.newDrawnTables(level), 0
	for _, node := range nodes {
		largest = max(largest, s.posterior.Network.TableSize(int(node)))
	}
	if err := tables.memory.Grow(ctx, 4*int64(largest)); err != nil {
		return nil, err
	}
	offsets := make([]int32, largest)
	for cell := range offsets {
		offsets[cell] = int32(cell)
	}
	for _, node := range nodes {
		cells := infer.TableCells{Node: int(node), Offsets: offsets[:s.posterior.Network.TableSize(int(node))]}
		if err := tables.add(ctx, cells, false); err != nil {
			return nil, err
		}
	}
	return &StratifiedSampler{tables: tables, ctx: ctx}, tables.memory.Grow(ctx, tables.samplerBytes(1))
}

// Draw writes a node's table in the draw with this index.
func (s *StratifiedSampler) Draw(index, node int, dst []float64) error {
	return s.draw(dst, node, []infer.Draw{{Index: int32(index)}})
}

// draw is an infer.TableSampler. A cell's value follows from the seed and the index of its draw.
func (s *StratifiedSampler) draw(dst []float64, node int, draws []infer.Draw) error {
	t := s.tables.byNode[node]
	if prior := &s.tables.posterior.Priors[node]; !prior.Learns() {
		kernel.Fill.Across(dst, prior.Given[t.Base:], t.Offsets, 1, len(draws))
		return s.pacer.Visit(s.ctx, len(dst))
	}
	if len(t.plain) < len(t.rows) {
		if err := s.drawStratified(dst, t, draws); err != nil {
			return err
		}
	}
	for position := 0; position < len(draws) && len(t.plain) > 0; position++ {
		if err := s.drawPlain(dst[position:], len(draws), t, int(draws[position].Index)); err != nil {
			return err
		}
	}
	return nil
}

// drawStratified divides a gamma variate for each cell by the sum of its row's.
func (s *StratifiedSampler) drawStratified(dst []float64, t *drawnTable, draws []infer.Draw) error {
	count, first := len(draws), s.tables.posterior.FirstCell(t.Node, 0)+int(t.Base)
	s.gammas.begin(s.tables.seed, draws)
	for place, offset := range t.Offsets {
		s.gammas.fill(dst[place*count:][:count], t.counts[place], first+int(offset))
		if err := s.pacer.Visit(s.ctx, count); err != nil {
			return err
		}
	}
	s.totals = model.Resized(s.totals, len(t.rows)*count)
	for i, row := range t.rows {
		s.gammas.fill(s.totals[i*count:][:count], row.others, -1-first-int(t.Offsets[row.place]))
	}
	kernel.Add.Along(dst, s.totals, t.rowOf, count, count)
	for i, total := range s.totals {
		s.totals[i] = 1 / total
	}
	kernel.Multiply.Along(dst, s.totals, t.rowOf, count, count)
	return nil
}

// drawPlain writes the rows that are not stratified in one draw, each cell so many numbers after the last.
func (s *StratifiedSampler) drawPlain(dst []float64, step int, t *drawnTable, index int) error {
	p, width := s.tables.posterior, s.tables.posterior.Network.Arity(t.Node)
	stream := infer.Stream(s.tables.seed, uint64(index))
	random, state := rand.New(&s.source), int(t.Base)%width
	var completion model.Delta
	if s.tables.completions != nil {
		completion = s.tables.completion(index).Within(p.FirstCell(t.Node, 0), p.Network.TableSize(t.Node))
	}
	s.row = model.Resized(s.row, width+1)
	for _, i := range t.plain {
		row, first := &t.rows[i], p.FirstCell(t.Node, int(t.rows[i].number))
		cells, read := s.row[:width], width
		if t.observed {
			cells, read = s.row[:2], 1
			cells[1] = row.others
		}
		for at := range read {
			cells[at] = t.counts[int(row.place)+at*t.stride]
		}
		if row.dependsOnGaps {
			t.addCompletion(cells, completion.Within(first, width), first+state)
		}
		s.source.Seed(stream, infer.Stream(stream, uint64(first)))
		drawRows(random, cells, len(cells), func(cells []float64, _ int) { s.writeDefault(cells, t, int(row.number)) })
		for at, x := range cells[:read] {
			dst[(int(row.place)+at*t.stride)*step] = x
		}
		if err := s.pacer.Visit(s.ctx, drawCells*len(cells)); err != nil {
			return err
		}
	}
	return nil
}

// addCompletion adds a row's counts to its cells, given the network's cell of the first that is read.
func (t *drawnTable) addCompletion(cells []float64, counts model.Delta, first int) {
	for i, cell := range counts.Cells {
		at := int(cell) - first
		if t.observed && at != 0 {
			at = 1
		}
		cells[at] += counts.Weights[i]
	}
}

// writeDefault writes what a row predicts without any pseudo-count.
func (s *StratifiedSampler) writeDefault(cells []float64, t *drawnTable, row int) {
	prior, width := &s.tables.posterior.Priors[t.Node], s.tables.posterior.Network.Arity(t.Node)
	if !t.observed {
		gaps.Default(cells, prior, row, width)
		return
	}
	cells[0] = 1 / float64(width)
	if prior.Given != nil {
		cells[0] = prior.Given[row*width+int(t.Base)%width]
	}
	cells[1] = 1 - cells[0]
}
