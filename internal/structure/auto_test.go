package structure

import (
	"fmt"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

func TestOrderSearchFindsTheBestGraph(t *testing.T) {
	for seed := range 6 {
		f, o := randomFixture(seed, 12, 1500), constrained(options(algorithmExact, scores[seed%3]), seed)
		want, _ := f.learn(t, o)
		dag, err := newOrderSearch(f.problem(t, o), 1).run(t.Context(), work.Silent)
		if err != nil || !obeys(dag, o) {
			t.Fatalf("seed %d: %v, %v", seed, dag, err)
		}
		near(t, fmt.Sprint("seed ", seed), f.scorer(o)(dag), want.Score, 1e-6)
	}
}

func TestAutoBeatsTheTrueGraphWhereClimbingFallsShort(t *testing.T) {
	f, o := randomFixture(1, 40, 10_000), options("", score.BIC)
	truth := f.scorer(o)(f.Truth)
	if climbed, _ := f.learn(t, options(algorithmHillClimb, score.BIC)); climbed.Score >= truth {
		t.Fatal("the case is too easy")
	}
	if result, _ := f.learn(t, o); result.Score < truth {
		t.Errorf("auto scores %v, and the true graph %v", result.Score, truth)
	}
}

func TestSearchesEndAtALocalOptimum(t *testing.T) {
	f, previous := randomFixture(2, 16, 600), score.Impossible
	scoreOf := f.scorer(options("", score.BIC))
	for _, algorithm := range []string{algorithmHillClimb, algorithmTabu, algorithmAuto} {
		result, dag := f.learn(t, options(algorithm, score.BIC))
		for i := range 16 * 16 {
			from, to, next := i/16, i%16, slices.Clone(dag)
			next[to] = graph.Toggled(next[to], from)
			if dag.Has(graph.Edge{From: to, To: from}) {
				next[from] = graph.Toggled(next[from], to)
			}
			if nettest.IsAcyclic(next) && scoreOf(next) > result.Score+1e-6 {
				t.Errorf("%s: changing %d -> %d gains %v", algorithm, from, to, scoreOf(next)-result.Score)
			}
		}
		if result.Score < previous-1e-6 {
			t.Errorf("%s scores %v, below the simpler search's %v", algorithm, result.Score, previous)
		}
		previous = result.Score
	}
}

func BenchmarkLearn(b *testing.B) {
	for _, c := range []struct {
		algorithm   string
		nodes, rows int
	}{
		{algorithmHillClimb, 40, 20_000}, {algorithmAuto, 40, 20_000}, {algorithmAuto, 200, 100_000},
		{algorithmExact, 16, 20_000}, {algorithmMCMC, 20, 1000},
	} {
		b.Run(fmt.Sprintf("%s/%dx%d", c.algorithm, c.nodes, c.rows), func(b *testing.B) {
			f := randomFixture(1, c.nodes, c.rows)
			for b.Loop() {
				f.learn(b, options(c.algorithm, score.BIC))
			}
		})
	}
}
