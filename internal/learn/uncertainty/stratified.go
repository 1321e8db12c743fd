package uncertainty

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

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
		t, err := s.newDrawnTable(ctx, int(node), s.posterior.Table(int(node)), cells[:size])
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
	return s.drawOne(dst, 1, s.number[node], index)
}

// drawRatios is a circuit.Drawer for the draws from first on, which is a multiple of kernel.Draws.
func (s *StratifiedSampler) drawRatios(dst []float64, table, first int) error {
	t := &s.tables[table]
	if !t.dependsOnGaps && !s.computed {
		kernel.Dirichlet(dst, variates[:], t.shares, s.startsFor(table, first), t.rows, first%strata)
		return s.pacer.Visit(s.ctx, len(t.shares))
	}
	for draw := range kernel.Draws {
		if err := s.drawOne(dst[draw:], kernel.Draws, table, first+draw); err != nil {
			return err
		}
	}
	for at, cell := range t.cells {
		floats.Scale(1/max(t.centre[cell], smallestDraw), kernel.Slot(dst, int32(at))[:])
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

// drawOne writes the probabilities of a table's cells in one draw, each so many numbers after the last.
func (s *StratifiedSampler) drawOne(dst []float64, step, table, index int) error {
	t := &s.tables[table]
	s.parts = append(s.parts[:0], t.counts...)
	if t.dependsOnGaps {
		s.complete(t, index)
	}
	if s.computed {
		s.computeGammas(t, index)
	} else {
		s.lookUpGammas(t, s.startsFor(table, index), index)
	}
	at, rest := 0, s.parts
	for _, cells := range t.rows {
		scale := 1 / model.Sum(rest[:cells+1])
		for _, x := range rest[:cells] {
			dst[at] = x * scale
			at += step
		}
		rest = rest[cells+1:]
	}
	return s.pacer.Visit(s.ctx, len(s.parts))
}

// lookUpGammas replaces the parts' pseudo-counts by variates of those shapes. Only that of 0 is 0.
func (s *StratifiedSampler) lookUpGammas(t *drawnTable, starts []uint32, index int) {
	for part, count := range s.parts {
		at := kernel.VariateAt(starts[part], index)
		if count != t.counts[part] {
			at += nearestShape(count).cycle(0) - t.shapes[part].cycle(0)
		}
		if count > 0 {
			s.parts[part] = count*variates[at] + smallestDraw
		}
	}
}

// computeGammas is lookUpGammas with independent variates.
func (s *StratifiedSampler) computeGammas(t *drawnTable, index int) {
	s.source.Seed(t.keys[0], infer.Stream(t.keys[0], uint64(index)))
	drawGammas(rand.New(&s.source), s.parts)
}

// complete adds to a table's parts the counts that the incomplete rows have in a draw, and raises them.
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
		raise(parts, t.shares[part:])
		at, part = at+len(own), part+len(parts)
	}
}
