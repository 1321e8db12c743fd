package infer

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// Stream derives the seed of one of many independent streams from a user's seed.
func Stream(seed, index uint64) uint64 {
	first := splitmix.Source(seed)
	second := splitmix.Source(first.Next() ^ index)
	return second.Next()
}

// Sampler draws rows exactly from the posterior given some evidence. It is safe for concurrent use.
type Sampler struct {
	given       []model.Assignment
	steps       []step
	reservation budget.Reservation
}

// step draws one node given those drawn before it.
type step struct {
	node, arity int32
	given       []prune.Axis // select a row of slots, by the cell at which it starts
	slots       []aliasSlot
}

// NewSampler prepares to draw. The ancestors of the evidence are drawn down the
// tree of one collecting pass, so rare evidence costs no more than any other; the
// remaining nodes are drawn from their tables.
func (e *Engine) NewSampler(
	ctx context.Context, network *model.Network, tables Tables, evidence model.Evidence,
) (*Sampler, error) {
	q, err := e.Prepare(ctx, network, tables, Question{Evidence: evidence, LogEvidence: true})
	if err != nil {
		return nil, err
	}
	defer q.Close()
	var bytes int64
	for i := range q.plan.Buckets {
		bytes += 8 * int64(q.plan.Buckets[i].Size())
	}
	if need := bytes + q.plan.Memory(); need > e.options.QueryBytes {
		return nil, plan.TooComplex(float64(need), e.options.QueryBytes)
	}
	marks := &q.w.pruner.Marks
	s := &Sampler{given: givenStates(marks)}
	err = s.reservation.Grow(ctx, bytes)
	if err == nil {
		_, err = q.solve(tables, func() error { return s.addBuckets(&q) })
	}
	if err == nil {
		err = s.addTables(q.w, func(node int) bool { return !marks.Is(node, prune.Observed|prune.Gathered) })
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close frees the sampler's memory.
func (s *Sampler) Close() { s.reservation.Release() }

func givenStates(marks *prune.Marks) (given []model.Assignment) {
	for node, state := range marks.States {
		if marks.Is(node, prune.Observed) {
			given = append(given, model.Assignment{Node: node, State: state})
		}
	}
	return given
}

func (s *Sampler) addBuckets(q *PreparedQuery) error {
	var builder aliasBuilder
	rows := 0
	for _, b := range slices.Backward(q.plan.Buckets) {
		next := step{node: b.Node, arity: b.Arity, slots: make([]aliasSlot, 0, b.Size())}
		stride := b.Arity
		for _, node := range slices.Backward(q.plan.Span(b.Separator)) {
			next.given = append(next.given, prune.Axis{Node: node, Stride: stride})
			stride *= q.w.graph.Arities[node]
		}
		for cell := range int(b.Width) {
			if err := budget.YieldEvery(q.w.ctx, rows, cellsPerYield/int(b.Arity)); err != nil {
				return err
			}
			next.slots = builder.appendRow(next.slots, q.w.runner.Conditional(&b, cell, 0))
			rows++
		}
		s.steps = append(s.steps, next)
	}
	return nil
}

// addTables adds the steps that draw some nodes from their own tables.
func (s *Sampler) addTables(w *workspace, drawn func(node int) bool) error {
	g, rows := w.graph, 0
	var builder aliasBuilder
	var nodes []int32
	for _, node := range g.Order {
		if drawn(node) {
			nodes = append(nodes, int32(node))
		}
	}
	if err := s.reservation.Grow(w.ctx, tableBytes(g.Network, nodes)); err != nil {
		return err
	}
	for _, node := range nodes {
		table := w.runner.Tables.Table(int(node))
		next := step{node: node, arity: g.Arities[node], given: g.Families[node][1:]}
		next.slots = make([]aliasSlot, 0, len(table))
		for row := range slices.Chunk(table, int(next.arity)) {
			if err := budget.YieldEvery(w.ctx, rows, 8*cellsPerYield/len(row)); err != nil {
				return err
			}
			next.slots = builder.appendRow(next.slots, row)
			rows++
		}
		s.steps = append(s.steps, next)
	}
	return nil
}

// Fill draws the rows of a block, as a function of the seed alone.
func (s *Sampler) Fill(block *model.Block, seed uint64) {
	for _, a := range s.given {
		column := block.Column(a.Node)
		for row := range column {
			column[row] = a.State
		}
	}
	random, narrow, wide := splitmix.Source(seed), make([]uint16, block.Len), []int32(nil)
	for i := range s.steps {
		step := &s.steps[i]
		states := block.Column(int(step.node))
		if len(step.slots) <= math.MaxUint16 {
			step.findNarrowCells(narrow, block)
			random = drawAliased(states, narrow, step.slots, uint64(step.arity), random)
		} else {
			wide = model.Resized(wide, block.Len)
			step.findWideCells(wide, block)
			random = drawAliased(states, wide, step.slots, uint64(step.arity), random)
		}
	}
}

func (s *step) findNarrowCells(cells []uint16, block *model.Block) {
	clear(cells)
	for _, axis := range s.given {
		model.AddScaled(cells, block.Column(int(axis.Node)), int(axis.Stride))
	}
}

func (s *step) findWideCells(cells []int32, block *model.Block) {
	clear(cells)
	for _, axis := range s.given {
		for row, state := range block.Column(int(axis.Node))[:len(cells)] {
			cells[row] += int32(state) * axis.Stride
		}
	}
}

// Hide blanks each cell of a block with the given probability, except of decisions, which rows must show.
func Hide(block *model.Block, network *model.Network, probability float64, seed uint64) {
	random, threshold := splitmix.Source(seed), uint64(probability*(1<<63))
	for node := range network.Nodes {
		if network.Nodes[node].Decision {
			continue
		}
		column := block.Column(node)
		for row := range column {
			column[row] |= -model.State((random.Next()>>1 - threshold) >> 63)
		}
	}
	block.Gaps = true
}
