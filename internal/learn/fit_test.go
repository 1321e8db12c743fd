package learn

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// fitted returns the model with the outcome of a fit.
func fitted(t testing.TB, p *Posterior, options FitOptions) (*Posterior, *FitResult) {
	t.Helper()
	result, err := p.Fit(t.Context(), engine, options)
	testkit.Must(t, err)
	after := *p.Model
	after.Fit = &model.Fit{Rows: after.Incomplete, Expected: model.Counts{}.Plus(result.Expected)}
	return NewPosterior(&after), result
}

func allTables(p *Posterior) []float64 { return slices.Concat(netOf(p).Tables...) }

var positive = nettest.Shape{Nodes: 6, FewestStates: 1, MostStates: 3, MostParents: 2}

func TestOneStepAgreesWithEnumeration(t *testing.T) {
	for seed := range 240 {
		random, alpha := nettest.Random(seed), float64(seed%3)/2
		start := nettest.Shape{Nodes: 6, FewestStates: 1, MostStates: 3 + seed%2, MostParents: 2}.Net(random)
		// With few rows or few gaps, a fit leaves out tables and states.
		rows := start.Sample(random, []int{3, 10, 40, 40}[seed%4], []float64{0.3, 0.1, 0.02, 0.1, 0.05}[seed%5])
		want, logLikelihood := slices.Repeat([]float64{alpha}, start.Cells()), 0.0
		for _, row := range rows {
			worlds := start.Enumerate(nettest.Observing(row))
			floats.Add(want, worlds.Families())
			logLikelihood += math.Log(worlds.Total)
		}
		after, result := fitted(t, learned(t, withAlpha(start.Network, alpha), rows),
			FitOptions{MaxIterations: 1, Start: start.Tables})
		got, final := make([]float64, len(want)), 0.0
		for node := range start.Nodes {
			after.PseudoCounts(got[start.Offset(node):start.Offset(node+1)], node, 0)
		}
		for _, row := range rows {
			final += math.Log(netOf(after).Enumerate(nettest.Observing(row)).Total)
		}
		testkit.Close(t, "pseudo-counts", got, want, 1e-11)
		testkit.Close(t, "log-likelihoods", append(result.LogLikelihoods, result.FinalLogLikelihood),
			[]float64{logLikelihood, final}, 1e-11)
	}
}

// Without a prior, the objective is the log-likelihood.
func TestTheObjectiveNeverFalls(t *testing.T) {
	for seed := range 20 {
		random := nettest.Random(seed)
		truth := positive.Net(random)
		p := learned(t, withAlpha(truth.Network, 0), truth.Sample(random, 200, 0.5))
		_, result := fitted(t, p, FitOptions{MaxIterations: 60, Accelerate: seed%2 == 0})
		trace := append(slices.Clone(result.LogLikelihoods), result.FinalLogLikelihood)
		for i := range trace[1:] {
			if trace[i+1] < trace[i]-1e-9 {
				t.Fatalf("seed %d: it fell after iteration %d: %v", seed, i+1, trace)
			}
		}
		if result.Iterations != 60 || result.Converged {
			t.Fatalf("without a tolerance, it ran %d iterations", result.Iterations)
		}
	}
}

func TestTheDefaultFitReachesTheFixedPointInAThirdOfThePasses(t *testing.T) {
	quickPasses, plainPasses := 0, 0
	for seed := range 5 {
		random := nettest.Random(seed)
		truth := nettest.Shape{Nodes: 8, FewestStates: 2, MostStates: 3, MostParents: 3}.Net(random)
		p := learned(t, withAlpha(truth.Network, 1), truth.Sample(random, 1500, 0.65))
		quick, quickResult := fitted(t, p, DefaultFitOptions)
		_, plainResult := fitted(t, p, FitOptions{MaxIterations: 5000, Tolerance: DefaultFitOptions.Tolerance})
		limit, _ := fitted(t, quick, FitOptions{MaxIterations: 5000, Tolerance: 1e-7})
		testkit.Close(t, "tables", allTables(quick), allTables(limit), 3*DefaultFitOptions.Tolerance)
		if !quickResult.Converged {
			t.Errorf("seed %d did not converge", seed)
		}
		quickPasses += quickResult.Iterations
		plainPasses += plainResult.Iterations
	}
	if 3*quickPasses > plainPasses {
		t.Errorf("it took %d passes, and plain EM %d", quickPasses, plainPasses)
	}
}

func TestAHiddenClassSeparates(t *testing.T) {
	nodes := []model.NodeDefinition{{Name: "class", States: []string{"a", "b"}, Table: model.Table{{0.3, 0.7}}}}
	for i := range 5 {
		nodes = append(nodes, model.NodeDefinition{Name: fmt.Sprint(i), States: []string{"on", "off"},
			Parents: []string{"class"}, Table: model.Table{{0.9, 0.1}, {0.2, 0.8}}})
	}
	truth := nettest.NetOf(model.Definition{Nodes: nodes})
	rows := truth.Sample(nettest.Random(1), 4000, 0)
	for _, row := range rows {
		row[0] = model.Missing
	}
	// One row leaves the states alike, and a stream must get past that.
	early, _ := fitted(t, learned(t, withAlpha(truth.Network, 1), rows[:1]), DefaultFitOptions)
	for _, earlier := range []*model.Fit{nil, early.Model.Fit} {
		p := learned(t, withAlpha(truth.Network, 1), rows)
		p.Model.Fit = earlier
		after, _ := fitted(t, p, DefaultFitOptions)
		testkit.Close(t, "the smaller class", []float64{slices.Min(after.Table(0))}, []float64{0.3}, 0.03)
	}
	first, _ := fitted(t, learned(t, withAlpha(truth.Network, 1), rows), DefaultFitOptions)
	for last, doublings := first, 0; doublings < 8; doublings++ {
		doubled := *last.Model
		doubled.Incomplete = doubled.Incomplete.Plus(doubled.Incomplete.Rows())
		last, _ = fitted(t, NewPosterior(&doubled), DefaultFitOptions)
		testkit.Close(t, "the classes, in the same order", last.Table(0), first.Table(0), 0.03)
	}
}

func TestAnImpossibleRowIsLearnedFrom(t *testing.T) {
	definition := model.Definition{Nodes: []model.NodeDefinition{
		{Name: "X", States: []string{"0", "1"}, Table: model.Table{{0.25, 0.75}}, Fixed: true},
		{Name: "Y", States: []string{"0", "1"}, Parents: []string{"X"}, Table: model.Table{{1, 0}, {1, 0}},
			Strength: &model.Numbers{Number: 10}},
	}}
	_, result := fitted(t, learned(t, definition, slices.Repeat([][]model.State{{model.Missing, 1}}, 4)),
		FitOptions{MaxIterations: 1})
	testkit.Close(t, "counts", result.Expected.Weights, []float64{1, 3, 1, 3}, 1e-9)
	if !math.IsInf(result.LogLikelihoods[0], -1) || math.IsInf(result.FinalLogLikelihood, 0) {
		t.Errorf("the log-likelihood went from %v to %v", result.LogLikelihoods[0], result.FinalLogLikelihood)
	}
}

func TestCompleteKeepsWhatIsObserved(t *testing.T) {
	random := nettest.Random(1)
	truth := positive.Net(random)
	rows := nettest.Block(truth.Sample(random, 5000, 0.3))
	completed, err := Complete(t.Context(), engine, truth.Network, rows, 1)
	testkit.Must(t, err)
	for at, state := range completed.Cells {
		if state == model.Missing || rows.Cells[at] != model.Missing && rows.Cells[at] != state {
			t.Fatalf("cell %d went from %d to %d", at, rows.Cells[at], state)
		}
	}
	for node := range truth.Nodes {
		shares := make([]float64, truth.Arity(node))
		for _, state := range completed.Column(node) {
			shares[state] += 1 / float64(rows.Len)
		}
		testkit.Close(t, "shares", shares, truth.Enumerate(model.Evidence{}).Joint(node), 0.04)
	}
}

func TestOneNodeWithAGap(t *testing.T) {
	after, _ := fitted(t, learned(t, die(1), [][]model.State{{model.Missing}, {0}}), DefaultFitOptions)
	testkit.Close(t, "table", after.Table(0), []float64{0.5, 0.25, 0.25}, 1e-9)
}
