package tractable

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/structure/score"
)

const (
	priceStep = 1.25 // from one sweep to the next, as it rises
	priceFall = 2    // and as it falls
	relief    = 30   // by which the price falls between rounds, to let the graph grow in another way
	// trifle is a part of the score, in nats, for which no arrow is given up.
	trifle = 10
	// orderTrials is about how many greedy orders each sweep tries against its own.
	orderTrials = 4
)

// search climbs on the score less a price for each cell.
type search struct {
	families
	dag      graph.DAG
	children graph.Children
	current  []*family
	buckets  *buckets
	orders   order.Search
	rng      *rand.Rand
	below    graph.Set // scratch: a node and its descendants
	stack    []int

	limit  float64
	price  float64 // in nats a cell
	capped bool    // no change may take the cells past the limit

	best      graph.DAG
	bestOrder []int32
	bestScore float64
}

func newSearch(ctx context.Context, p *score.Problem, start graph.DAG, joined [][]int) (*search, error) {
	if err := p.Memory.Grow(ctx, p.Nodes*(p.Nodes/2+2000)); err != nil {
		return nil, err
	}
	s := &search{
		families: families{Problem: p, counters: p.Counters(), byKey: map[string]*family{}},
		current:  make([]*family, p.Nodes), buckets: newBuckets(p.Arity, joined), below: graph.NewSet(p.Nodes),
		rng: rand.New(rand.NewPCG(0, 0)), bestScore: score.Impossible,
	}
	if err := s.startWithin(ctx, start, math.MaxFloat64); err != nil {
		return nil, err
	}
	s.price = relief * trifle / s.buckets.total
	return s, nil
}

// startWithin goes on from a graph, less as many of its weakest arrows as it takes to have an order of so many cells.
func (s *search) startWithin(ctx context.Context, dag graph.DAG, cells float64) error {
	dag, err := Bound{Limit: cells, Cells: s.reorder}.Trim(ctx, s.Problem, dag)
	if err != nil {
		return err
	}
	s.dag, s.children = slices.Clone(dag), dag.Children()
	requests := score.Requests(dag)
	if err := s.expand(ctx, slices.Clone(requests)); err != nil {
		return err
	}
	for child, r := range requests {
		s.current[child] = s.known(r)
	}
	return nil
}

func (s *search) returnToBest(ctx context.Context) error {
	s.buckets.reset(s.bestOrder, s.best)
	return s.startWithin(ctx, s.best, math.MaxFloat64)
}

// reorder lays out the buckets of a graph in the best order that it finds, and returns their cells.
func (s *search) reorder(ctx context.Context, dag graph.DAG) (float64, error) {
	problem := eliminationProblem(s.Arity, dag, s.buckets.joined)
	found, err := s.orders.Find(ctx, problem, s.buckets.order, order.Effort{Trials: orderTrials})
	if err != nil {
		return 0, err
	}
	if !math.IsInf(found.Cells, 1) {
		s.buckets.reset(found.Order, dag)
	}
	return found.Cells, nil
}

func eliminationProblem(arity []int, dag graph.DAG, joined [][]int) *order.Problem {
	problem := &order.Problem{Stage: make([]int32, len(dag))}
	addScope := func(nodes []int) {
		for _, node := range nodes {
			problem.Scopes.Items = append(problem.Scopes.Items, int32(node))
		}
		problem.Scopes.Close()
	}
	for child, parents := range dag {
		problem.Arity = append(problem.Arity, int32(arity[child]))
		addScope(graph.Toggled(parents, child))
	}
	for _, nodes := range joined {
		if len(nodes) > 0 {
			addScope(nodes)
		}
	}
	return problem
}

func (s *search) score() (total float64) {
	for _, f := range s.current {
		total += f.score
	}
	return total
}

// round raises the price until the cells are within the limit, and then lowers it to spend those that are left.
func (s *search) round(ctx context.Context) error {
	s.price /= relief
	s.capped = false
	for !s.capped {
		if s.price*s.limit > -100*s.score() { // no single change saves a cell
			if err := s.startWithin(ctx, s.dag, s.limit); err != nil {
				return err
			}
			break
		}
		if err := s.sweep(ctx); err != nil {
			return err
		}
		s.capped = s.buckets.total <= s.limit
		s.price *= priceStep
	}
	s.capped = true
	needed := s.price
	for s.price*s.limit > trifle {
		s.price /= priceFall
		if err := s.sweep(ctx); err != nil {
			return err
		}
	}
	s.price = needed
	return nil
}

// sweep reconsiders the parents of each node, and then the order.
func (s *search) sweep(ctx context.Context) error {
	var removals []score.Request
	for _, e := range s.dag.Edges() {
		if !s.Required.Has(e) {
			removals = append(removals, s.toggling(e.From, e.To))
		}
	}
	if err := s.expand(ctx, removals); err != nil {
		return err
	}
	for _, child := range s.rng.Perm(s.Nodes) {
		if err := s.improve(ctx, child); err != nil {
			return err
		}
	}
	_, err := s.reorder(ctx, s.dag)
	return err
}

func (s *search) improve(ctx context.Context, child int) error {
	s.findDescendants(child)
	for _, parent := range s.dag[child] {
		if s.IsRequired(parent, child) {
			continue
		}
		if err := s.reconsider(ctx, parent, child); err != nil {
			return err
		}
	}
	if parent, _ := s.bestAddition(child, s.Tolerance); parent >= 0 {
		return s.toggle(ctx, parent, child)
	}
	return budget.Yield(ctx)
}

// reconsider takes out an arrow, and then does the best of four things: puts it
// back, leaves it out, gives the child another parent, or turns it round.
func (s *search) reconsider(ctx context.Context, parent, child int) error {
	before, cells := s.current[child], s.buckets.total
	if err := s.toggle(ctx, parent, child); err != nil {
		return err
	}
	worth := before.score - s.current[child].score - s.price*(cells-s.buckets.total)
	other, toBeat := s.bestAddition(child, max(worth, 0)+s.Tolerance)
	if _, better := s.netGain(child, parent, s.current[parent].gainOf(child), toBeat); better {
		s.findDescendants(parent)
		if !s.below.Has(child) {
			defer s.findDescendants(child)
			return s.toggle(ctx, child, parent)
		}
		s.findDescendants(child)
	}
	if other >= 0 {
		return s.toggle(ctx, other, child)
	}
	if worth >= 0 {
		s.set(before)
	}
	return nil
}

// bestAddition returns the parent whose gain, less the price of its cells, is highest
// and above toBeat, or else −1 and toBeat. below must hold the child's descendants.
func (s *search) bestAddition(child int, toBeat float64) (parent int, best float64) {
	parent, best = -1, toBeat
	for _, a := range s.current[child].additions {
		if a.gain <= best {
			break
		}
		if s.below.Has(a.parent) {
			continue
		}
		if net, better := s.netGain(a.parent, child, a.gain, best); better {
			parent, best = a.parent, net
		}
	}
	return parent, best
}

// netGain returns an arrow's gain less the price of its cells, if that is above toBeat and the cells are there.
func (s *search) netGain(parent, child int, gain, toBeat float64) (net float64, better bool) {
	affordable := (gain - toBeat) / s.price
	if s.capped {
		affordable = min(affordable, s.limit-s.buckets.total)
	}
	cells := s.buckets.costOfParent(child, parent, affordable)
	return gain - s.price*cells, cells <= affordable
}

func (s *search) findDescendants(node int) {
	s.stack = s.children.FindDescendants(s.below, s.stack, node, -1)
}

// toggling names the family of an arrow's child, with the arrow added or removed.
func (s *search) toggling(parent, child int) score.Request {
	return score.Request{Child: child, Parents: graph.Toggled(s.dag[child], parent)}
}

func (s *search) toggle(ctx context.Context, parent, child int) error {
	f, err := s.get(ctx, s.toggling(parent, child))
	if err == nil {
		s.set(f)
	}
	return err
}

func (s *search) set(f *family) {
	s.children.Move(f.Child, s.dag[f.Child], f.Parents)
	s.dag[f.Child], s.current[f.Child] = f.Parents, f
	s.buckets.setParents(f.Child, f.Parents)
}
