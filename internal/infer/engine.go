// Package infer answers questions about a network with given tables.
//
// Every exact answer comes from one computation. The unobserved variables are
// eliminated one at a time, each in its own bucket; the buckets form a tree. Its
// steps are the subpackages prune, order, plan and run, the last over kernel.
package infer

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
)

// Options bounds the memory of an Engine.
type Options struct {
	QueryBytes     int64 // of one exact computation
	PlanCacheBytes int64
}

// DefaultOptions suit a machine with a few GB to spare.
var DefaultOptions = Options{QueryBytes: 512 << 20, PlanCacheBytes: 64 << 20}

// Stats is what an Engine has done and holds.
type Stats struct {
	PlanHits, PlanMisses, PlanBytes int64
}

// Engine holds what all computations of a process share: plans, and memory to work in.
// Each computation is charged to the budget in its context. It is safe for concurrent use.
type Engine struct {
	options Options
	idle    idleWorkspaces

	hits, misses atomic.Int64
	sighted      [1 << 12]atomic.Uint64 // keys that were planned once
	cacheLock    sync.Mutex
	cache        *simplelru.LRU[prune.Key, *plan.Plan]
	cacheBytes   int64
}

// NewEngine returns an Engine that spreads dear work over all cores.
func NewEngine(options Options) *Engine {
	e := &Engine{options: options}
	onEvict := func(_ prune.Key, evicted *plan.Plan) { e.cacheBytes -= evicted.Bytes() }
	e.cache, _ = simplelru.NewLRU(math.MaxInt, onEvict) // fails only for a size ≤ 0
	return e
}

// QueryBytes returns the memory that one exact computation may take.
func (e *Engine) QueryBytes() int64 { return e.options.QueryBytes }

// Stats returns the current figures.
func (e *Engine) Stats() Stats {
	e.cacheLock.Lock()
	defer e.cacheLock.Unlock()
	return Stats{PlanHits: e.hits.Load(), PlanMisses: e.misses.Load(), PlanBytes: e.cacheBytes}
}

// plan returns the plan for a shape, which may be the planner's own. Most shapes
// never come again, so a plan is cached only when it is built a second time.
func (e *Engine) plan(ctx context.Context, planner *plan.Planner, g *prune.Graph, s *prune.Shape) (*plan.Plan, error) {
	return e.planByKey(ctx, planner, g, s, s.Key(g))
}

func (e *Engine) planByKey(
	ctx context.Context, planner *plan.Planner, g *prune.Graph, s *prune.Shape, key prune.Key,
) (*plan.Plan, error) {
	sighted := e.sighted[key[0]%uint64(len(e.sighted))].Swap(key[1]) == key[1]
	e.cacheLock.Lock()
	cached, found := e.cache.Get(key)
	e.cacheLock.Unlock()
	if found {
		e.hits.Add(1)
		return cached, nil
	}
	e.misses.Add(1)
	built, err := planner.Build(ctx, g, s, e.options.QueryBytes)
	if err == nil && sighted && built.Bytes() <= e.options.PlanCacheBytes/4 {
		e.remember(key, built.Clone())
	}
	return built, err
}

func (e *Engine) remember(key prune.Key, p *plan.Plan) {
	e.cacheLock.Lock()
	defer e.cacheLock.Unlock()
	if e.cache.Contains(key) {
		return
	}
	e.cache.Add(key, p)
	e.cacheBytes += p.Bytes()
	for e.cacheBytes > e.options.PlanCacheBytes {
		e.cache.RemoveOldest()
	}
}
