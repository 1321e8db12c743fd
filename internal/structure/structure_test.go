package structure

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
)

// usable returns the least options with which an algorithm runs.
func usable(algorithm, scoreName string, nodes int) Options {
	o := options(algorithm, scoreName)
	switch algorithm {
	case algorithmK2:
		for node := range nodes {
			o.Order = append(o.Order, nodes-1-node)
		}
	case algorithmTAN, algorithmNaiveBayes:
		o.Class = nodes - 1
	}
	return o
}

func TestEveryAlgorithmObeysConstraintsAndReportsItsScore(t *testing.T) {
	f := randomFixture(3, 6, 800)
	for i, algorithm := range algorithms {
		o := usable(algorithm, scores[i%3], 6)
		_, free := f.learn(t, o)
		o.Require, o.MaxParents = arrows(5, 0), 2
		for _, e := range free.Edges() {
			if e.From != 5 {
				o.Forbid = append(o.Forbid, e)
			}
		}
		if o.Order == nil {
			o.Order = []int{3, 1, 2}
		}
		result, dag := f.learn(t, o)
		near(t, algorithm, result.Score, f.scorer(o)(dag), 1e-7)
		if !obeys(dag, o) || result.Algorithm != algorithm || result.Gaps != "" || result.EdgeProbabilities != nil {
			t.Errorf("%s: %v, %+v", algorithm, dag, result)
		}
	}
}

func TestK2FindsTheTrueGraphFromItsOrder(t *testing.T) {
	f, o := randomFixture(4, 6, 20_000), options(algorithmK2, score.BIC)
	o.Order = f.Truth.RandomOrder(structuretest.Seeded(1))
	if _, dag := f.learn(t, o); !slices.Equal(dag.Edges(), f.Truth.Edges()) {
		t.Errorf("got %v, want %v", dag, f.Truth)
	}
}

func TestDegenerateRows(t *testing.T) {
	for _, f := range []fixture{generate(structuretest.Seeded(1), []int{2, 1, 3, 1}, 50),
		generate(structuretest.Seeded(1), []int{1, 1}, 1), randomFixture(1, 1, 9)} {
		for _, algorithm := range algorithms {
			o := usable(algorithm, score.BIC, len(f.Truth))
			result, dag := f.learn(t, o)
			near(t, algorithm, result.Score, f.scorer(o)(dag), 1e-9)
			for _, e := range dag.Edges() {
				if e.From != o.Class && min(f.Net.Arity(e.From), f.Net.Arity(e.To)) == 1 {
					t.Errorf("%s joins a constant: %v", algorithm, dag)
				}
			}
		}
	}
}

func TestTablesStayWithinTheLimit(t *testing.T) {
	f := randomFixture(1, 8, 5000)
	for _, algorithm := range []string{algorithmTabu, algorithmExact} {
		o := options(algorithm, score.BDeu)
		free, _ := f.learn(t, o)
		o.Limits.TableCells = free.Network.Cells() / 2
		if result, dag := f.learn(t, o); result.Network.Cells() > o.Limits.TableCells || len(dag.Edges()) == 0 {
			t.Errorf("%s: %v", algorithm, dag)
		}
	}
}

func TestTheSameResultOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for algorithm, nodes := range map[string]int{algorithmAuto: 40, algorithmTabu: 20, algorithmExact: 10,
		algorithmMCMC: 6} {
		f, o := randomFixture(6, nodes, 300), options(algorithm, score.BDeu)
		o.EdgeProbabilities = nodes <= 10
		runtime.GOMAXPROCS(1)
		want, _ := f.learn(t, o)
		runtime.GOMAXPROCS(5)
		got, _ := f.learn(t, o)
		sameNodes := reflect.DeepEqual(got.Network.Nodes, want.Network.Nodes)
		got.Network = want.Network
		if !sameNodes || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", algorithm, got, want)
		}
	}
}

func TestProgressRisesAndCancellingStops(t *testing.T) {
	f := randomFixture(7, 14, 500)
	for _, algorithm := range slices.DeleteFunc(slices.Clone(algorithms),
		func(a string) bool { return a == algorithmNaiveBayes }) {
		ctx, cancel := context.WithCancel(t.Context())
		o := usable(algorithm, score.BIC, 14)
		fractions := []float64{0}
		o.Progress = func(fraction float64) {
			fractions = append(fractions, fraction)
			if fraction > 0.4 {
				cancel()
			}
		}
		_, err := Learn(ctx, engine, f.Net, f.Rows, o)
		cancel()
		if !errors.Is(err, context.Canceled) || !slices.IsSorted(fractions) || slices.Max(fractions) > 1 {
			t.Errorf("%s: %v after %v", algorithm, err, fractions)
		}
	}
}

func TestSearchesReserveTheirMemory(t *testing.T) {
	for algorithm, nodes := range map[string]int{algorithmHillClimb: 300, algorithmChowLiu: 600, algorithmExact: 17} {
		f, o := randomFixture(1, nodes, 20), options(algorithm, score.BIC)
		for bytes, fits := range map[int64]bool{1: false, 64 << 20: true} {
			pool := budget.NewPool(budget.Limits{Bytes: bytes})
			ctx, account := pool.Open(t.Context(), budget.Job)
			_, err := Learn(ctx, engine, f.Net, f.Rows, o)
			if fits && err != nil || !fits && model.CodeOf(err) != model.TooComplex || pool.Stats().ReservedBytes != 0 {
				t.Errorf("%s in %d bytes: %v, and %+v", algorithm, bytes, err, pool.Stats())
			}
			account.Close()
		}
	}
}

func TestHugeRequiredTablesAreScoredSparsely(t *testing.T) {
	f := generate(structuretest.Seeded(3), []int{300, 300, 300, 2}, 200)
	for _, algorithm := range []string{algorithmHillClimb, algorithmExact} {
		o := options(algorithm, score.BDeu)
		o.Require = arrows(0, 2, 1, 2)
		result, dag := f.learn(t, o)
		near(t, algorithm, result.Score, f.scorer(o)(dag), 1e-7)
	}
}

// Each later column copies one of two earlier ones, so the true network is far too dense.
func TestTheDefaultSearchIsTractable(t *testing.T) {
	const nodes, states = 100, 5
	rng := structuretest.Seeded(1)
	f := generate(rng, slices.Repeat([]int{states}, nodes), 1500)
	for node := range nodes {
		a, b := rng.IntN(max(node, 1)), rng.IntN(max(node, 1))
		for row := range f.Rows.Len {
			copied := f.Rows.Column([]int{a, b}[rng.IntN(2)])[row]
			f.Rows.Column(node)[row] = model.State(rng.IntN(states))
			if node >= 30 && rng.IntN(30) > 0 {
				f.Rows.Column(node)[row] = copied
			}
		}
	}
	o := options("", score.BIC)
	for _, c := range []struct{ intractable, gaps bool }{{true, false}, {false, false}, {false, true}} {
		o.Intractable = c.intractable
		if c.gaps {
			f.hide(0.001)
		}
		result, dag := f.learn(t, o)
		_, cells, err := engine.Cliques(t.Context(), result.Network)
		if err != nil || (cells > 1e7) != c.intractable || len(dag.Edges()) < 100 {
			t.Errorf("%+v: %d arrows and %g cells: %v", c, len(dag.Edges()), cells, err)
		}
	}
}
