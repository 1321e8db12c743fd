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

// StratifiedSampler draws tables for one goroutine, many times as fast as a Sampler. Its draws are stratified, so they
// are not independent, and serve only as a whole set. A cell's value follows from the seed and the index of its draw.
type StratifiedSampler struct {
	*Sampler
	ctx    context.Context
	pacer  budget.Pacer
	tables []drawnTable
	number map[int]int // by node: its place among tables
	// computed says that the variates are, for a level whose tails the cycles do not resolve.
	computed bool

	blocks []int      // by table: 1 + the block of draws that its starts are for
	starts [][]uint32 // by table and part
	parts  []float64
	source rand.PCG
}

func (s *Sampler) stratified(ctx context.Context, tables []drawnTable, level float64) *StratifiedSampler {
	return &StratifiedSampler{
		Sampler: s, ctx: ctx, tables: tables, computed: level > mostStratifiedLevel,
		blocks: make([]int, len(tables)), starts: make([][]uint32, len(tables)),
	}
}

// Stratified returns a StratifiedSampler of some nodes' whole tables, for intervals of a level.
// Its memory stays reserved until the account ends.
func (s *Sampler) Stratified(ctx context.Context, nodes []int32, level float64) (*StratifiedSampler, error) {
	var tables []drawnTable
	var cells []int32
	var memory budget.Reservation
	number := map[int]int{}
	for _, node := range nodes {
		if !s.posterior.Priors[node].Learns() {
			continue
		}
		size := s.posterior.Network.TableSize(int(node))
		if err := memory.Grow(ctx, int64(size)*drawnCellBytes(1)); err != nil {
			return nil, err
		}
		for len(cells) < size {
			cells = append(cells, int32(len(cells)))
		}
		t, err := s.newDrawnTable(ctx, int(node), cells[:size])
		if err != nil {
			return nil, err
		}
		number[int(node)] = len(tables)
		tables = append(tables, t)
	}
	sampler := s.stratified(ctx, tables, level)
	sampler.number = number
	return sampler, nil
}

// Draw writes a node's table in the draw with this index.
func (s *StratifiedSampler) Draw(index, node int, dst []float64) error {
	if prior := &s.posterior.Priors[node]; !prior.Learns() {
		gaps.Default(dst, prior, 0, s.posterior.Network.Arity(node))
		return s.pacer.Visit(s.ctx, len(dst))
	}
	return s.drawOne(s.number[node], index, func(at int, probability, _ float64) { dst[at] = probability })
}

// drawRatios is a circuit.Drawer for the draws from first on, which is a multiple of kernel.Draws.
func (s *StratifiedSampler) drawRatios(dst []float64, table, first int) error {
	if t := &s.tables[table]; !t.dependsOnGaps && !s.computed {
		kernel.Dirichlet(dst, variates[:], t.shares, s.startsFor(table, first), t.rows, first%strata)
		return s.pacer.Visit(s.ctx, len(t.shares))
	}
	for draw := range kernel.Draws {
		err := s.drawOne(table, first+draw, func(at int, probability, share float64) {
			dst[at*kernel.Draws+draw] = probability / share
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// startsFor returns where the variates of a table's parts begin in the block of a draw.
func (s *StratifiedSampler) startsFor(table, index int) []uint32 {
	if t, block := &s.tables[table], index/strata; s.blocks[table] != 1+block {
		s.blocks[table], s.starts[table] = 1+block, model.Resized(s.starts[table], len(t.keys))
		for part, key := range t.keys {
			s.starts[table][part] = t.shapes[part].start(key, block)
		}
	}
	return s.starts[table]
}

// drawOne calls set with each cell's place among a table's, its probability in one draw, and its predictive one.
func (s *StratifiedSampler) drawOne(table, index int, set func(at int, probability, share float64)) error {
	t := &s.tables[table]
	s.parts = append(s.parts[:0], t.counts...)
	if t.dependsOnGaps {
		s.complete(t, index)
	}
	starts, at, first := s.startsFor(table, index), 0, 0
	for _, cells := range t.rows {
		row, total := s.parts[first:][:cells+1], 0.0
		if t.dependsOnGaps {
			raise(row, t.shares[first:])
		}
		for i, count := range row {
			row[i] = s.gamma(t, first+i, count, starts[first+i], index)
			total += row[i]
		}
		for i, x := range row[:cells] {
			set(at+i, x/total, t.shares[first+i])
		}
		at, first = at+int(cells), first+len(row)
	}
	return s.pacer.Visit(s.ctx, len(s.parts))
}

// gamma returns a part's variate, whose shape is its pseudo-count in this draw. Only that of 0 is 0.
func (s *StratifiedSampler) gamma(t *drawnTable, part int, count float64, start uint32, index int) float64 {
	if count == 0 {
		return 0
	}
	if s.computed {
		s.source.Seed(t.keys[part], infer.Stream(t.keys[part], uint64(index)))
		return drawGamma(rand.New(&s.source), count) + smallestDraw
	}
	at := kernel.VariateAt(start, index)
	if count != t.counts[part] {
		at += nearestShape(count).cycle(0) - t.shapes[part].cycle(0)
	}
	return count*variates[at] + smallestDraw
}

// complete adds to a table's parts the counts that the incomplete rows have in a draw.
func (s *StratifiedSampler) complete(t *drawnTable, index int) {
	p := s.posterior
	offset, width := p.FirstCell(t.node, 0), p.Network.Arity(t.node)
	counts := s.completion(index).Within(offset, p.Network.TableSize(t.node))
	next, at, part := 0, 0, 0
	for _, cells := range t.rows {
		own, parts := t.cells[at:][:cells], s.parts[part:][:cells+1]
		first := offset + int(own[0])/width*width
		for i := 0; next < len(counts.Cells) && int(counts.Cells[next]) < first+width; next++ {
			cell := int32(int(counts.Cells[next]) - offset)
			for i < len(own) && own[i] < cell {
				i++
			}
			if i < len(own) && own[i] == cell {
				parts[i] += counts.Weights[next]
			} else if int(counts.Cells[next]) >= first {
				parts[cells] += counts.Weights[next]
			}
		}
		at, part = at+len(own), part+len(parts)
	}
}
