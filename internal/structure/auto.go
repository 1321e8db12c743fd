package structure

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/exact"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

const (
	walkers   = 4   // whatever the number of cores, so that the result does not depend on it
	walkShare = 240 // a walker's work in one round is the effort over this

	// With most of its effort spent, the search ends once so many rounds have gained less than so many nats a node.
	patience  = 12
	leastGain = 0.05

	mostForExactProbabilities = 16 // nodes, under auto
)

// effort is the work that auto spends beyond its first climb: in proportion to
// what any search must spend on all pairs of columns, within bounds.
func effort(p *score.Problem) int {
	pairs := float64(p.Nodes * p.Nodes)
	return int(min(3*pairs*float64(max(p.Rows, 20_000)), 1e10))
}

// auto is exact where that takes no more than its effort, and otherwise searches over orders.
func auto(ctx context.Context, p *score.Problem, o Options, report work.Progress) (finding, error) {
	switch {
	case o.EdgeProbabilities && p.Nodes > mostForExactProbabilities:
		return mcmc(ctx, p, o.Seed, report)
	case o.EdgeProbabilities || p.Nodes <= MaxExactNodes && exact.Work(p) <= effort(p):
		dag, probabilities, err := exact.Search(ctx, p, o.EdgeProbabilities, report)
		return finding{dag: dag, probabilities: probabilities}, err
	}
	dag, err := newOrderSearch(p, o.Seed).run(ctx, report)
	return finding{dag: dag}, err
}

// orderSearch alternates between walkers, which search over orders among the
// candidate parent sets, and counting, which expands the sets that they used most.
type orderSearch struct {
	cache      *score.Cache
	candidates *candidateSets
	walkers    []*walker
	rng        *rand.Rand
	best       scoredGraph
}

func newOrderSearch(p *score.Problem, seed uint64) *orderSearch {
	return &orderSearch{cache: score.NewCache(p), rng: rand.New(rand.NewPCG(seed, 0))}
}

// run improves on a tabu search, and returns a graph that no change of one arrow improves.
func (s *orderSearch) run(ctx context.Context, report work.Progress) (graph.DAG, error) {
	if err := s.start(ctx, report.Part(0, 0.2)); err != nil {
		return nil, err
	}
	total, climbing, walking := effort(s.cache.Problem), s.cache.Work, 0
	enough := leastGain * float64(s.cache.Nodes)
	var scores []float64 // before each round
	for spent := 0; spent < total; spent = s.cache.Work - climbing + walking {
		scores = append(scores, model.Sum(s.best.scores))
		stalled := len(scores) > patience && scores[len(scores)-1] < scores[len(scores)-1-patience]+enough
		if stalled && spent > total*3/5 {
			break
		}
		report(0.2 + 0.8*float64(spent)/float64(total))
		if err := s.round(ctx, total/walkShare); err != nil {
			return nil, err
		}
		for _, w := range s.walkers {
			walking += w.cycles
		}
	}
	return climb(ctx, s.cache, s.best.parents, greedy, work.Silent)
}

func (s *orderSearch) start(ctx context.Context, report work.Progress) error {
	p := s.cache.Problem
	dag, err := climb(ctx, s.cache, p.Required, shortTabu, report)
	if err != nil {
		return err
	}
	climbed, err := s.cache.FamiliesOf(ctx, dag, work.Silent)
	if err != nil {
		return err
	}
	bare, err := s.cache.FamiliesOf(ctx, p.Required, work.Silent)
	if err != nil {
		return err
	}
	s.candidates = newCandidateSets(p)
	s.best = graphOf(climbed)
	for range walkers {
		w := newWalker(s.candidates, rand.New(rand.NewPCG(s.rng.Uint64(), s.rng.Uint64())))
		w.startFrom(dag)
		s.walkers = append(s.walkers, w)
	}
	return s.candidates.absorb(ctx, slices.Concat(climbed, bare, s.cache.Kept))
}

// round ends with one walker at the best graph, and those that are stuck in random orders.
func (s *orderSearch) round(ctx context.Context, cycles int) error {
	err := parallel.Each(ctx, walkers, func(ctx context.Context, _, i int) error { return s.walkers[i].walk(ctx, cycles) })
	if err != nil {
		return err
	}
	for _, w := range s.walkers {
		s.best.adopt(w.graph(), w.Tolerance, s.rng)
	}
	s.walkers[0].startFrom(s.best.parents)
	for _, w := range s.walkers[1:] {
		if w.stalled > w.Nodes/3 {
			w.startFrom(w.Required)
		}
	}
	families, err := s.cache.Families(ctx, s.candidates.wanted(2+s.cache.Nodes*2/5), work.Silent)
	if err != nil {
		return err
	}
	return s.candidates.absorb(ctx, families)
}
