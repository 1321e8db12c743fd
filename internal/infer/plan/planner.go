package plan

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// Planner turns shapes into plans. It reuses its memory, the plan's too.
type Planner struct {
	variables variables
	hint      []int32
	search    order.Search
	builder   builder
}

const (
	// mostBatchedCells is the size above which one row fills the vector kernels by itself.
	mostBatchedCells = 50_000
	mostBatchedBytes = 32 << 20
	// mostProductCells is as many as are sooner read back from a cache than multiplied again.
	mostProductCells = 1 << 16
)

// Build returns a plan that takes at most limit bytes to run, or TooComplex. It is valid
// until the next call, and is not batched if it is too large for that.
func (p *Planner) Build(ctx context.Context, g *prune.Graph, s *prune.Shape, limit int64) (*Plan, error) {
	limit = min(limit, 4*math.MaxInt32) // arena offsets are 32 bits
	elimination, err := p.Order(ctx, g, s, limit)
	if err != nil {
		return nil, err
	}
	need := p.memoryFor(elimination)
	if need > float64(limit) {
		return nil, TooComplex(need, limit)
	}
	spare := min(int(float64(limit)-need)/8/2, mostProductCells)
	small := elimination.Cells <= mostBatchedCells
	built, err := p.builder.build(ctx, &p.variables, elimination, s.Batched && small, spare)
	if err == nil && built.Batched && built.Memory() > min(limit, mostBatchedBytes) {
		return p.builder.build(ctx, &p.variables, elimination, false, spare)
	}
	return built, err
}

// Need returns the bytes that Build would hold against the limit, without laying out a plan.
func (p *Planner) Need(ctx context.Context, g *prune.Graph, s *prune.Shape, limit int64) (float64, error) {
	elimination, err := p.Order(ctx, g, s, limit)
	if err != nil {
		return 0, err
	}
	return p.memoryFor(elimination), nil
}

// Forget drops what would keep a model in memory.
func (p *Planner) Forget() { p.variables.graph, p.variables.shape = nil, nil }

// Bytes returns about how much memory the planner holds.
func (p *Planner) Bytes() int64 {
	const perVariable = 200
	return p.builder.plan.Bytes() + perVariable*int64(cap(p.variables.Arity))
}

// Order returns the elimination that Build would use, over the positions in the shape's Free.
func (p *Planner) Order(ctx context.Context, g *prune.Graph, s *prune.Shape, limit int64) (*order.Elimination, error) {
	p.variables.start(g, s)
	effort := order.Effort{Passes: 1, Limit: float64(limit / 8)}
	if len(s.Wanted) > 1 || s.Families || s.Gradient || len(s.Utilities) > 0 {
		effort.Passes = 3
	}
	if s.Batched || s.Families { // such plans run many times
		effort.Passes *= 2.5
	}
	var err error
	p.hint, err = p.variables.appendHint(ctx, p.hint[:0])
	if err != nil {
		return nil, err
	}
	return p.search.Find(ctx, &p.variables.Problem, p.hint, effort)
}

// memoryFor estimates the bytes of the messages, masses, joint and offsets of tiles, before any is laid out.
func (p *Planner) memoryFor(elimination *order.Elimination) float64 {
	if math.IsInf(elimination.Cells, 1) {
		return elimination.Cells
	}
	vs, cells := &p.variables, 1.0
	for _, node := range vs.shape.Joint {
		cells *= float64(vs.graph.Arities[node])
	}
	for _, scope := range [...][]int32{vs.incomingScope(), vs.outgoingScope()} {
		if len(scope) > 0 {
			cells += 2 * vs.Cells(scope)
		}
	}
	return 8 * (cells + elimination.Cells/tileCells + 2*elimination.Messages)
}

// TooComplex is the refusal of a computation that needs more bytes than the limit.
func TooComplex(need float64, limit int64) error {
	const advice = `observe more nodes, ask for fewer targets, use "method": "sampling" in a query, ` +
		`or raise the server's query memory`
	if math.IsInf(need, 0) {
		return model.Errorf(model.TooComplex, "the exact answer needs more memory than any machine has; %s", advice)
	}
	return model.Errorf(model.TooComplex, "the exact answer needs %.4g MB, and one query may use %.4g MB; %s",
		need/1e6, float64(limit)/1e6, advice)
}
