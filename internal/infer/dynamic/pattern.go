package dynamic

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// pattern is what the steps with the same role and the same gaps share. Its lists are of nodes.
type pattern struct {
	number    int
	graph     *prune.Graph
	opens     bool
	free      []int32
	in, out   []int32 // those of the free ones that its messages are over
	soft      []int32 // those that may be observed all the same
	tables    []int32 // with a free member
	constants []int32 // the other tables

	inCells, outCells int
	padded            int // outCells, rounded up for the kernels

	plans    [uses]atomic.Pointer[plan.Plan]
	question *pattern // of the same steps when their targets are asked for
}

// use is what a plan does for a pattern.
type use uint8

const (
	passing    use = iota // one message through one step
	tabulating            // the transfer matrices of many kinds
	asking                // for the targets, at many steps
	uses
)

type patterns struct {
	byGaps    map[string]*pattern
	soft      []bool // by node of a step
	key       []byte
	planBytes atomic.Int64
}

func (s *series) findPatterns(ctx context.Context) (err error) {
	s.patterns.byGaps = map[string]*pattern{}
	if err := s.chooseSoftNodes(ctx); err != nil {
		return err
	}
	for number := range s.kinds {
		if err := budget.YieldEvery(ctx, number, cellsPerYield/s.rows.RowStep); err != nil {
			return err
		}
		if s.kinds[number].pattern, err = s.patternOf(ctx, s.row(int32(number))); err != nil {
			return err
		}
	}
	return nil
}

// chooseSoftNodes lets the steps share few patterns where gaps are scattered over a small network:
// a node outside the interface is then always a variable, and its cell enters as weights of 0 and 1.
func (s *series) chooseSoftNodes(ctx context.Context) error {
	const fewestNodes, mostBytes = 3, 32 << 10
	shown, missing := make([]bool, s.nodes), make([]bool, s.nodes)
	for number := range s.kinds {
		for node, state := range s.row(int32(number))[:s.nodes] {
			shown[node] = shown[node] || state != model.Missing
			missing[node] = missing[node] || state == model.Missing
		}
	}
	s.patterns.soft = make([]bool, s.nodes)
	typical, count := make([]model.State, s.rows.RowStep), 0
	for node, before := range s.network.Dynamics.Before {
		if shown[node] && missing[node] && before < 0 {
			s.patterns.soft[node] = true
			count++
		}
		if !shown[node] {
			typical[node] = model.Missing
		}
	}
	if count < fewestNodes {
		clear(s.patterns.soft)
		return nil
	}
	p := s.newPattern(typical)
	need, err := new(plan.Planner).Need(ctx, p.graph, s.shape(p, passing), mostBytes)
	if need > mostBytes {
		clear(s.patterns.soft)
	}
	return err
}

func (s *series) isFree(row []model.State, node int) bool {
	return s.network.Arity(node) > 1 && (row[node] == model.Missing || node < s.nodes && s.patterns.soft[node])
}

// patternOf returns the pattern of a kind's row.
func (s *series) patternOf(ctx context.Context, row []model.State) (*pattern, error) {
	key := s.patterns.key[:0]
	key = append(key, byte(row[len(row)-1]))
	for node := range s.network.Nodes {
		if s.isFree(row, node) {
			key = append(key, byte(node), byte(node>>8), byte(node>>16))
		}
	}
	s.patterns.key = key
	if p := s.patterns.byGaps[string(key)]; p != nil {
		return p, nil
	}
	p := s.newPattern(row)
	for _, nodes := range [][]int32{p.in, p.out} {
		if need := 4 * 8 * s.cellsOf(nodes); need > float64(s.limit) { // a plan holds each message and its mass
			return nil, errWideInterface(need, s.limit)
		}
	}
	p.number = len(s.patterns.byGaps)
	p.inCells, p.outCells = int(s.cellsOf(p.in)), int(s.cellsOf(p.out))
	p.padded = padded(p.outCells)
	s.patterns.byGaps[string(key)] = p
	return p, s.memory.Grow(ctx, int64(400+16*len(row)))
}

func padded(cells int) int { return (cells + kernel.Lanes - 1) / kernel.Lanes * kernel.Lanes }

func errWideInterface(need float64, limit int64) error {
	return model.Errorf(model.TooComplex,
		`the nodes that a step does not show and that some "previous" names need %.4g MB together, and one computation `+
			`may use %.4g MB; show more of them, name fewer, or raise the server's query memory`,
		need/1e6, float64(limit)/1e6)
}

func (s *series) cellsOf(nodes []int32) float64 {
	cells := 1.0
	for _, node := range nodes {
		cells *= float64(s.network.Arity(int(node)))
	}
	return cells
}

func (s *series) newPattern(row []model.State) *pattern {
	role := row[len(row)-1]
	p := &pattern{graph: prune.GraphOf(s.network), opens: role&opens != 0}
	if p.opens {
		p.graph = prune.GraphOf(s.network.Step())
	}
	for node, before := range s.network.Dynamics.Before {
		if before >= 0 && !p.opens && s.isFree(row, before) {
			p.in = append(p.in, int32(before))
		}
		if slices.ContainsFunc(p.graph.Families[node], func(a prune.Axis) bool { return s.isFree(row, int(a.Node)) }) {
			p.tables = append(p.tables, int32(node))
		} else {
			p.constants = append(p.constants, int32(node))
		}
		if !s.isFree(row, node) {
			continue
		}
		p.free = append(p.free, int32(node))
		if s.patterns.soft[node] {
			p.soft = append(p.soft, int32(node))
		}
		if before >= 0 && role&closes == 0 {
			p.out = append(p.out, int32(node))
		}
	}
	p.free = append(p.free, p.in...)
	return p
}

// findQuestions sets each pattern's question, to that of its row after a change.
func (s *series) findQuestions(ctx context.Context, change func(row []model.State)) (err error) {
	for number, k := range s.kinds {
		if k.question != nil {
			continue
		}
		row := slices.Clone(s.row(int32(number)))
		change(row)
		if k.question, err = s.patternOf(ctx, row); err != nil {
			return err
		}
		if err := budget.Yield(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *series) shape(p *pattern, u use) *prune.Shape {
	shape := &prune.Shape{Free: p.free, Tables: p.tables, Soft: p.soft, Incoming: p.in, Outgoing: p.out}
	shape.Mode = prune.Mode{Maximise: s.goal == imputing, Families: s.goal == expecting, Batched: u != passing}
	switch u {
	case tabulating:
		shape.Incoming, shape.Outgoing = nil, slices.Concat(p.in, p.out)
	case asking:
		for _, node := range s.targets {
			if _, isFree := slices.BinarySearch(p.free, int32(node)); isFree {
				shape.Wanted = append(shape.Wanted, int32(node))
			}
		}
	}
	if s.goal == filtering || s.goal == smoothing { // a score also shows that its sequences can be fitted
		s.dropBarren(p, shape)
	}
	return shape
}

// dropBarren leaves out the free nodes with nothing shown, asked or passed on at or below them, which sum to 1.
func (s *series) dropBarren(p *pattern, shape *prune.Shape) {
	barren := make([]bool, len(s.network.Nodes))
	for _, node := range p.free {
		barren[node] = true
	}
	for _, node := range slices.Concat(p.in, p.out, p.soft, shape.Wanted) {
		barren[node] = false
	}
	for _, node := range slices.Backward(s.network.Step().Order) {
		if barren[node] {
			continue
		}
		for _, axis := range p.graph.Families[node] {
			barren[axis.Node] = false
		}
	}
	isBarren := func(node int32) bool { return barren[node] }
	shape.Free = slices.DeleteFunc(slices.Clone(p.free), isBarren)
	shape.Tables = slices.DeleteFunc(slices.Clone(p.tables), isBarren)
}
