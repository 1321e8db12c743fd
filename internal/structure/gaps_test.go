package structure

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
)

func (f fixture) hide(share float64) {
	rng := seeded(8)
	f.rows.Gaps = true
	for i := range f.rows.Cells {
		if rng.Float64() < share {
			f.rows.Cells[i] = model.Missing
		}
	}
}

func TestGapsMakeNoArrowsBetweenIndependentColumns(t *testing.T) {
	rng := seeded(1)
	f := generate(rng, slices.Repeat([]int{2}, 10), 3000)
	for i := range f.rows.Cells {
		f.rows.Cells[i] = model.State(rng.IntN(2))
	}
	f.hide(0.6)
	if result, graph := f.learn(t, options("", scoreBIC)); len(graph.arrows()) > 0 || result.Gaps == "" {
		t.Errorf("got %v, with the note %q", graph, result.Gaps)
	}
}

func TestGapsInEveryRowStillGiveTheGraphOfTheCompleteRows(t *testing.T) {
	for seed := range 3 {
		f, o := randomFixture(seed, 7, 20_000), options("", scoreBIC)
		_, want := f.learn(t, o)
		f.hide(0.1)
		for row := range f.rows.Len {
			f.rows.Column(row % 7)[row] = model.Missing
		}
		before := slices.Clone(f.rows.Cells)
		if _, got := f.learn(t, o); nettest.Pattern(got) != nettest.Pattern(want) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
		if !slices.Equal(before, f.rows.Cells) {
			t.Error("the caller's rows were changed")
		}
	}
}

func TestGapsUnderEveryAlgorithmAndNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	f, rng := randomFixture(2, 5, 200), seeded(2)
	f.weigh(func() float64 { return 3 * rng.Float64() })
	f.hide(0.2)
	for _, algorithm := range algorithms {
		o := usable(algorithm, scoreBDeu, 5)
		o.Require = []Edge{{4, 1}}
		runtime.GOMAXPROCS(1)
		want, _ := f.learn(t, o)
		runtime.GOMAXPROCS(3)
		if got, graph := f.learn(t, o); got.Score != want.Score || !obeys(graph, o) {
			t.Errorf("%s: %v scores %v, and %v on one core", algorithm, graph, got.Score, want.Score)
		}
	}
}

func TestHeavyRowsAreSplit(t *testing.T) {
	rows := &model.Block{Len: 3, Stride: 3, Cells: []model.State{model.Missing, 0, 1}, Weights: []float64{2.25, 0, 1}, Gaps: true}
	split := splitHeavyRows(1, rows)
	if !slices.Equal(split.Weights, []float64{0.75, 0.75, 0.75, 1}) ||
		!slices.Equal(split.Column(0), []model.State{model.Missing, model.Missing, model.Missing, 1}) {
		t.Errorf("got %+v", split)
	}
}

func TestATreeCompletesTheRowsOfANetworkThatIsTooComplex(t *testing.T) {
	f, o := generate(seeded(1), slices.Repeat([]int{8}, 7), 300), options(algorithmHillClimb, scoreBIC)
	o.Require = []Edge{{0, 5}, {1, 5}, {2, 5}, {3, 5}, {4, 5}}
	f.hide(0.7)
	limits := infer.DefaultOptions
	limits.QueryBytes = 1 << 17
	result, err := Learn(t.Context(), infer.NewEngine(limits), f.net, f.rows, o)
	if err != nil || !strings.HasSuffix(result.Gaps, treeNote) {
		t.Errorf("got %+v, %v", result, err)
	}
}
