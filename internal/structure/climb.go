package structure

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// tabu says how a climb goes on from a local optimum.
type tabu struct {
	memory   int // it does not return to so many of the last graphs
	patience int // it stops after so many steps without a gain since the best graph
}

var (
	greedy    = tabu{}
	shortTabu = tabu{memory: 10, patience: 15}
	longTabu  = tabu{memory: 100, patience: 200}
)

type moveKind int

const (
	addArrow moveKind = iota
	removeArrow
	reverseArrow
)

// move is a change of one arrow.
type move struct {
	graph.Edge
	kind moveKind
	gain float64
}

// climber searches by changes of one arrow, always taking the best.
type climber struct {
	*score.Cache
	dag       graph.DAG
	current   []*score.Family
	ancestors []graph.Set
	hash      uint64   // of the graph
	recent    []uint64 // the hashes of the graphs that are tabu
}

// climb returns the best graph that it meets on the way up from start.
func climb(
	ctx context.Context, s *score.Cache, start graph.DAG, limits tabu, report work.Progress,
) (graph.DAG, error) {
	current, err := s.FamiliesOf(ctx, start, report.Part(0, 0.3))
	if err != nil {
		return nil, err
	}
	c := &climber{Cache: s, dag: slices.Clone(start), current: current, ancestors: graph.NewSets(s.Nodes)}
	best, sinceBest, setbacks := start, 0.0, 0
	for steps := 1; ; steps++ {
		m := c.bestMove()
		if m.gain <= s.Tolerance {
			setbacks++
		}
		if setbacks > limits.patience || m.gain == score.Impossible {
			return best, nil
		}
		c.recent = append(c.recent, c.hash)
		c.recent = c.recent[max(0, len(c.recent)+1-max(limits.memory, 1)):] // the current graph is one of them
		if err := c.apply(ctx, m); err != nil {
			return nil, err
		}
		sinceBest += m.gain
		if sinceBest > s.Tolerance {
			best, sinceBest, setbacks = slices.Clone(c.dag), 0, 0
		}
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
		report(0.3 + 0.7*float64(steps)/float64(steps+s.Nodes))
	}
}

func (c *climber) bestMove() move {
	c.dag.FindAncestors(c.ancestors)
	best := move{gain: score.Impossible}
	for child, f := range c.current {
		for _, node := range f.Ranked {
			if f.Gains[node] < best.gain-c.Tolerance {
				break
			}
			if !c.ancestors[node].Has(child) {
				c.consider(&best, move{graph.Edge{From: int(node), To: child}, addArrow, f.Gains[node]})
			}
		}
		for _, parent := range f.Parents {
			arrow := graph.Edge{From: parent, To: child}
			c.consider(&best, move{arrow, removeArrow, f.Gains[parent]})
			isDetour := func(other int) bool { return other != parent && c.ancestors[other].Has(parent) }
			if !slices.ContainsFunc(f.Parents, isDetour) {
				c.consider(&best, move{arrow, reverseArrow, f.Gains[parent] + c.current[parent].Gains[child]})
			}
		}
	}
	return best
}

// toggling names the family of an arrow's child, with the arrow added or removed.
func (c *climber) toggling(from, to int) score.Request {
	return score.Request{Child: to, Parents: graph.Toggled(c.dag[to], from)}
}

// consider keeps the better move. Ties go by the order of the columns, so that rounding decides nothing.
func (c *climber) consider(best *move, m move) {
	if m.gain == score.Impossible || m.gain < best.gain-c.Tolerance {
		return
	}
	tied := m.gain <= best.gain+c.Tolerance
	if tied && cmp.Or(cmp.Compare(m.kind, best.kind), cmp.Compare(m.From, best.From), cmp.Compare(m.To, best.To)) > 0 {
		return
	}
	if !slices.Contains(c.recent, c.hash^m.hash()) {
		*best = m
	}
}

// hash is what the move changes in a graph's hash.
func (m move) hash() uint64 {
	arrow := func(from, to int) uint64 { return rand.NewPCG(uint64(from), uint64(to)).Uint64() }
	if m.kind == reverseArrow {
		return arrow(m.From, m.To) ^ arrow(m.To, m.From)
	}
	return arrow(m.From, m.To)
}

// apply makes a move. If that takes counting, the likeliest next moves are counted beside it, on the other cores.
func (c *climber) apply(ctx context.Context, m move) error {
	c.hash ^= m.hash()
	requests := []score.Request{c.toggling(m.From, m.To)}
	if m.kind == reverseArrow {
		requests = append(requests, c.toggling(m.To, m.From))
	}
	changed := requests
	if slices.ContainsFunc(requests, func(r score.Request) bool { return c.Cached(r) == nil }) {
		requests = append(requests, c.foresee(m)...)
	}
	families, err := c.Families(ctx, requests, work.Silent)
	if err != nil {
		return err
	}
	for i, r := range changed {
		c.dag[r.Child], c.current[r.Child] = r.Parents, families[i]
	}
	return nil
}

// foresee returns the families that the best additions elsewhere in the graph would make.
func (c *climber) foresee(m move) (requests []score.Request) {
	const most = 7
	var moves []move
	for child, f := range c.current {
		at := slices.IndexFunc(f.Ranked, func(node int32) bool { return !c.ancestors[node].Has(child) })
		if at >= 0 && f.Gains[f.Ranked[at]] > 0 && child != m.To && child != m.From {
			parent := int(f.Ranked[at])
			moves = append(moves, move{graph.Edge{From: parent, To: child}, addArrow, f.Gains[parent]})
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.gain, a.gain) })
	for _, next := range moves {
		if r := c.toggling(next.From, next.To); c.Cached(r) == nil {
			requests = append(requests, r)
		}
		if len(requests) == most {
			break
		}
	}
	return requests
}

// k2 gives each node the best further parent for as long as that raises the
// score (Cooper and Herskovits, 1992). The rules hold the order, which rules out cycles.
func k2(ctx context.Context, p *score.Problem, report work.Progress) (graph.DAG, error) {
	dag, step := slices.Clone(p.Required), report.Counting(p.Nodes)
	counters := p.Counters()
	return dag, parallel.EachAmong(ctx, len(counters), p.Nodes, func(ctx context.Context, worker, child int) error {
		defer step()
		for {
			f, err := counters[worker].Expand(ctx, score.Request{Child: child, Parents: dag[child]})
			if err != nil || len(f.Ranked) == 0 || f.Gains[f.Ranked[0]] <= p.Tolerance {
				return err
			}
			dag[child] = graph.Toggled(dag[child], int(f.Ranked[0]))
		}
	})
}
