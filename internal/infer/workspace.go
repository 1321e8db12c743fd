package infer

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/direct"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// workspace is the reusable memory of one goroutine's computations: one of each step, and what they reserve.
type workspace struct {
	ctx    context.Context
	engine *Engine
	graph  *prune.Graph

	pruner    prune.Pruner
	planner   plan.Planner
	runner    run.Runner
	direct    direct.Solver
	completer prune.Completer

	weights  [][]float64 // by node
	position []int32     // by node
	schedule schedule
	rows     []run.Row
	product  run.RowProduct

	reservation budget.Reservation
	cached      *budget.Cached // its memory while it is idle, if that is large
}

// idleWorkspaces is a stack, so that the next to be taken is warm and has grown to the work
// at hand. A sync.Pool would keep one per thread, and lose them to the collector.
type idleWorkspaces struct {
	lock  sync.Mutex
	stack []*workspace
}

func (i *idleWorkspaces) take() *workspace {
	i.lock.Lock()
	defer i.lock.Unlock()
	if len(i.stack) == 0 {
		return new(workspace)
	}
	return i.remove(len(i.stack) - 1)
}

func (i *idleWorkspaces) remove(at int) *workspace {
	w := i.stack[at]
	i.stack = slices.Delete(i.stack, at, at+1)
	w.cached.Release()
	w.cached = nil
	return w
}

// keep keeps a workspace if there is room. A large one gives way when the budget needs its memory.
func (i *idleWorkspaces) keep(ctx context.Context, w *workspace) {
	const alwaysKept, mostPerCore = 2, 4
	i.lock.Lock()
	defer i.lock.Unlock()
	if len(i.stack) >= alwaysKept && len(i.stack) >= mostPerCore*parallel.Cores() {
		return
	}
	if bytes := w.runner.Bytes() + w.planner.Bytes(); bytes > budget.FreeBytes {
		w.cached = budget.Cache(ctx, bytes, func() { i.evict(w) })
		if w.cached == nil {
			return
		}
	}
	i.stack = append(i.stack, w)
}

func (i *idleWorkspaces) evict(w *workspace) {
	i.lock.Lock()
	defer i.lock.Unlock()
	if at := slices.Index(i.stack, w); at >= 0 {
		i.remove(at)
	}
}

// workspace returns one that the caller must release.
func (e *Engine) workspace(ctx context.Context, network *model.Network, tables Tables) *workspace {
	w := e.idle.take()
	w.ctx, w.engine, w.graph = ctx, e, prune.GraphOf(network)
	w.runner.Inputs = run.Inputs{Tables: tables, ZeroLog: math.Inf(-1)}
	return w
}

// release returns the workspace for reuse, without what would keep a model in memory.
func (w *workspace) release() {
	ctx := w.ctx
	w.unreserve()
	w.pruner.Forget()
	w.planner.Forget()
	w.runner.Forget()
	w.direct.Forget()
	w.completer.Forget()
	w.schedule.forget()
	w.ctx, w.graph = nil, nil
	w.engine.idle.keep(ctx, w)
}

// reserve raises the workspace's share of the memory budget to so many bytes.
func (w *workspace) reserve(bytes int64) error { return w.reservation.Cover(w.ctx, bytes) }

func (w *workspace) unreserve() {
	w.runner.Shrink()
	w.reservation.Release()
}

// plan returns the plan for the pruner's shape.
func (w *workspace) plan() (*plan.Plan, error) {
	return w.engine.plan(w.ctx, &w.planner, w.graph, &w.pruner.Shape)
}

// solve runs a plan on some rows, within the memory budget.
func (w *workspace) solve(p *plan.Plan, rows []run.Row, visit func() error) error {
	if err := w.reserve(p.Memory()); err != nil {
		return err
	}
	return w.runner.Solve(w.ctx, p, rows, visit)
}

// readMarginals writes the marginals of those targets that the runner has distributed to.
func (w *workspace) readMarginals(targets []int, marginals [][]float64) {
	position := w.positions(targets)
	w.runner.EachMarginal(func(node int32, marginal []float64) {
		if i := int(position[node]); i < len(targets) && targets[i] == int(node) {
			model.Normalise(marginals[i], marginal)
		}
	})
}

// positions returns, by node, each target's position among the targets. Those of other nodes are arbitrary.
func (w *workspace) positions(targets []int) []int32 {
	w.position = model.Resized(w.position, len(w.graph.Arities))
	for i, node := range targets {
		w.position[node] = int32(i)
	}
	return w.position
}
