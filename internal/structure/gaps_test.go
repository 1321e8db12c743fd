package structure

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
)

func (f fixture) hide(share float64) {
	rng := structuretest.Seeded(8)
	f.Rows.Gaps = true
	for i := range f.Rows.Cells {
		if rng.Float64() < share {
			f.Rows.Cells[i] = model.Missing
		}
	}
}

func TestGapsMakeNoArrowsBetweenIndependentColumns(t *testing.T) {
	rng := structuretest.Seeded(1)
	f := generate(rng, slices.Repeat([]int{2}, 10), 3000)
	for i := range f.Rows.Cells {
		f.Rows.Cells[i] = model.State(rng.IntN(2))
	}
	f.hide(0.6)
	if result, dag := f.learn(t, options("", score.BIC)); len(dag.Edges()) > 0 || result.Gaps == "" {
		t.Errorf("got %v, with the note %q", dag, result.Gaps)
	}
}

func TestGapsInEveryRowStillGiveTheGraphOfTheCompleteRows(t *testing.T) {
	for seed := range 3 {
		f, o := randomFixture(seed, 7, 20_000), options("", score.BIC)
		_, want := f.learn(t, o)
		f.hide(0.1)
		for row := range f.Rows.Len {
			f.Rows.Column(row % 7)[row] = model.Missing
		}
		before := slices.Clone(f.Rows.Cells)
		if _, got := f.learn(t, o); nettest.Pattern(got) != nettest.Pattern(want) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
		if !slices.Equal(before, f.Rows.Cells) {
			t.Error("the caller's rows were changed")
		}
	}
}

func TestGapsUnderEveryAlgorithmAndNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	f, rng := randomFixture(2, 5, 200), structuretest.Seeded(2)
	f.Weigh(func() float64 { return 3 * rng.Float64() })
	f.hide(0.2)
	for _, algorithm := range algorithms {
		o := usable(algorithm, score.BDeu, 5)
		o.Require = arrows(4, 1)
		runtime.GOMAXPROCS(1)
		want, _ := f.learn(t, o)
		runtime.GOMAXPROCS(3)
		if got, dag := f.learn(t, o); got.Score != want.Score || !obeys(dag, o) {
			t.Errorf("%s: %v scores %v, and %v on one core", algorithm, dag, got.Score, want.Score)
		}
	}
}

func TestHeavyRowsAreSplitAndEmptyOnesLeftOut(t *testing.T) {
	const gap = model.Missing
	rows := &model.Block{Len: 4, Stride: 4, Cells: []model.State{gap, 0, 1, gap, 0, 0, 0, gap}, Gaps: true}
	rows.Weights = []float64{2.25, 0, 1, 5}
	search := &task{net: structuretest.NetworkOf([]int{2, 2})}
	split := must(search.rowsToComplete(t.Context(), new(budget.Shared), rows))
	if !slices.Equal(split.Weights, []float64{0.75, 0.75, 0.75, 1}) ||
		!slices.Equal(split.Column(0), []model.State{gap, gap, gap, 1}) {
		t.Errorf("got %+v", split)
	}
}

func TestATreeCompletesTheRowsOfANetworkThatIsTooComplex(t *testing.T) {
	f, o := generate(structuretest.Seeded(1), slices.Repeat([]int{8}, 7), 300), options(algorithmHillClimb, score.BIC)
	o.Require = arrows(0, 5, 1, 5, 2, 5, 3, 5, 4, 5)
	f.hide(0.7)
	limits := infer.DefaultOptions
	limits.QueryBytes = 1 << 17
	result, err := Learn(t.Context(), infer.NewEngine(limits), f.Net, f.Rows, o)
	if err != nil || !strings.HasSuffix(result.Gaps, treeNote) {
		t.Errorf("got %+v, %v", result, err)
	}
}

// The blank cell is in a row of almost no weight, so that it cannot tip any choice.
func TestOneBlankCellChangesNoSearch(t *testing.T) {
	for seed, algorithm := range slices.Concat(algorithms, algorithms, algorithms) {
		f, o := randomFixture(seed, 5, 60), usable(algorithm, scores[seed/len(algorithms)], 5)
		if algorithm == algorithmMCMC && seed > len(algorithms) {
			continue
		}
		if seed%2 == 1 {
			o.Require, o.Forbid = arrows(4, 1), arrows(2, 0)
		}
		o.EdgeProbabilities = algorithm == algorithmExact || algorithm == algorithmAuto
		f.Weigh(func() float64 { return 1 })
		f.Rows.Weights[0] = 1e-7
		want, wantGraph := f.learn(t, o)
		f.Rows.Column(1)[0], f.Rows.Gaps = model.Missing, true
		got, gotGraph := f.learn(t, o)
		if nettest.Pattern(gotGraph) != nettest.Pattern(wantGraph) {
			t.Errorf("%s with %s: got %v, want %v", algorithm, o.Score, gotGraph, wantGraph)
		}
		near(t, algorithm, got.Score, want.Score, 1e-4)
		nearMatrix(t, algorithm, got.EdgeProbabilities, want.EdgeProbabilities, 1e-4)
	}
}

func TestK2KeepsAParentThatLaterOnesMadeUseless(t *testing.T) {
	f, rng := generate(structuretest.Seeded(1), []int{2, 2, 3, 3}, 3000), structuretest.Seeded(2)
	for row := range f.Rows.Len { // node 3 is a sum, and node 2 a noisy copy of it
		a, b := model.State(rng.IntN(2)), model.State(rng.IntN(2))
		f.Rows.Column(0)[row], f.Rows.Column(1)[row], f.Rows.Column(3)[row] = a, b, a+b
		if rng.IntN(20) > 0 {
			f.Rows.Column(2)[row] = a + b
		}
	}
	o := options(algorithmK2, score.BIC)
	o.Order = []int{0, 1, 2, 3}
	_, want := f.learn(t, o)
	f.Rows.Column(3)[0], f.Rows.Gaps = model.Missing, true
	if _, got := f.learn(t, o); len(want[3]) != 3 || !slices.Equal(got.Edges(), want.Edges()) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Under BDeu, rows that show only one of two columns say nothing about an arrow between them.
func TestDrawnCellsAreNoEvidenceForAnArrow(t *testing.T) {
	for seed := range 12 {
		const complete = 30
		f, o := randomFixture(seed, 2, 3000), options(algorithmExact, score.BDeu)
		o.EdgeProbabilities = true
		f.Rows.Len = complete
		_, want := enumerate(nettest.AllDAGs[graph.DAG](2), o, f.scorer(o))
		f.Rows.Len, f.Rows.Gaps = 3000, true
		model.Fill(f.Rows.Column(1)[complete:], model.Missing)
		got, _ := f.learn(t, o)
		nearMatrix(t, fmt.Sprint("seed ", seed), got.EdgeProbabilities, want, 1e-6)
	}
}
