package infer

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// eachBatch calls check with rows that lead to both ways of scheduling, with and
// without lanes. Rows from other tables on the same graph are often impossible.
func eachBatch(t *testing.T, check func(t *testing.T, net nettest.Net, rows [][]model.State)) {
	t.Helper()
	for seed := range 72 {
		random, shape := nettest.Random(seed), nettest.Awkward
		if seed%4 == 3 {
			shape = nettest.Shape{Nodes: 7, FewestStates: 3, MostStates: 4, MostParents: 5, Zeros: float64(seed%5) / 8}
		}
		net := shape.Net(random)
		rows := net.Sample(random, []int{1, 5, 70}[seed%3], []float64{0, 0.1, 0.3, 0.7}[seed/4%4])
		for _, row := range rows[len(rows)*2/3:] {
			node := random.IntN(len(row))
			row[node] = model.State(random.IntN(net.Arity(node)))
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, net, rows) })
	}
}

func TestRowsAgreeWithEnumeration(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	eachBatch(t, func(t *testing.T, net nettest.Net, rows [][]model.State) {
		var predicted, scored, imputed model.Answers
		targets, filled := []int{2, 0}, nettest.Block(rows)
		testkit.Must(t, engine.Predict(t.Context(), net.Network, net, targets, nettest.Block(rows), &predicted))
		testkit.Must(t, engine.Score(t.Context(), net.Network, net, nettest.Block(rows), &scored))
		testkit.Must(t, engine.Impute(t.Context(), net.Network, net, filled, &imputed))
		for i, row := range rows {
			evidence := nettest.Observing(row)
			want, failure := net.Enumerate(evidence), model.Code("")
			if want.Total == 0 {
				failure = model.ImpossibleEvidence
			}
			if got := []model.Code{predicted.Failed[i], scored.Failed[i], imputed.Failed[i]}; !slices.Equal(got,
				[]model.Code{failure, failure, failure}) {
				t.Fatalf("row %d failed with %q, want %q", i, got, failure)
			}
			if failure != "" {
				continue
			}
			for at, node := range targets {
				testkit.Close(t, "marginal", predicted.Marginals[at][i*net.Arity(node):][:net.Arity(node)], want.Joint(node), 1e-11)
			}
			testkit.Close(t, "log-likelihood and imputed share of the best",
				[]float64{scored.LogLikelihoods[i], net.Weight(filled.AppendRow(nil, i, len(row)), evidence) / want.Best},
				[]float64{math.Log(want.Total), 1}, 1e-11)
		}
	})
}

// Impute leaves only large groups of gaps to plans.
func TestImputingByPlansAgreesWithEnumeration(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	eachBatch(t, func(t *testing.T, net nettest.Net, rows [][]model.State) {
		w, filled := engine.workspace(t.Context(), net.Network, net), nettest.Block(rows)
		defer w.release()
		question := rowQuestion{Mode: prune.Mode{Maximise: true}}
		testkit.Must(t, question.fillGaps(w, run.ChooseBest, filled, new(model.Answers)))
		for i, row := range rows {
			evidence := nettest.Observing(row)
			if best := net.Enumerate(evidence).Best; best > 0 {
				share := net.Weight(filled.AppendRow(nil, i, len(row)), evidence) / best
				testkit.Close(t, "share of the best", []float64{share}, []float64{1}, 1e-11)
			}
		}
	})
}

func flat(net nettest.Net) FlatTables {
	return FlatTables{Network: net.Network, Cells: slices.Concat(net.Tables...)}
}

func weighted(rows [][]model.State, weight float64) model.Rows {
	return model.Rows{Width: len(rows[0]), Cells: slices.Concat(rows...),
		Weights: slices.Repeat([]float64{weight}, len(rows))}
}

func TestExpectedCountsAgreeWithEnumeration(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	eachBatch(t, func(t *testing.T, net nettest.Net, rows [][]model.State) {
		want, wantLog := make([]float64, net.Cells()), 0.0
		rows = slices.DeleteFunc(rows, func(row []model.State) bool {
			worlds := net.Enumerate(nettest.Observing(row))
			if worlds.Total > 0 {
				floats.AddScaled(want, 1.5, worlds.Families())
				wantLog += 1.5 * math.Log(worlds.Total)
			}
			return worlds.Total == 0
		})
		if len(rows) == 0 {
			return
		}
		for _, collapse := range []bool{true, false} {
			expectation, err := engine.NewExpectation(t.Context(), net.Network, weighted(rows, 1.5),
				ExpectationOptions{Collapse: collapse})
			testkit.Must(t, err)
			counts := NewFlatTables(net.Network)
			likelihood, err := expectation.Expect(t.Context(), flat(net), counts)
			testkit.Must(t, err)
			testkit.Close(t, "log-likelihood", []float64{likelihood.Log()}, []float64{wantLog}, 1e-11)
			if !collapse {
				testkit.Close(t, "counts", counts.Cells, want, 1e-11)
			}
		}
	})
}

func TestDrawnCountsHaveTheExpectedShares(t *testing.T) {
	const weight = 1e8 + 0.5
	engine := NewEngine(DefaultOptions)
	eachBatch(t, func(t *testing.T, net nettest.Net, rows [][]model.State) {
		expectation, err := engine.NewExpectation(t.Context(), net.Network, weighted(rows, weight),
			ExpectationOptions{Collapse: len(rows) == 5})
		testkit.Must(t, err)
		drawn, expected := NewFlatTables(net.Network), NewFlatTables(net.Network)
		testkit.Must(t, expectation.Draw(t.Context(), flat(net), drawn, 1))
		_, err = expectation.Expect(t.Context(), flat(net), expected)
		testkit.Must(t, err)
		for cell, mean := range expected.Cells {
			if math.Abs(drawn.Cells[cell]-mean) > 6*math.Sqrt(mean)+1e-6 || math.IsNaN(mean) {
				t.Fatalf("cell %d: drew %v, expected %v", cell, drawn.Cells[cell], mean)
			}
		}
	})
}

func TestRowsPastTheBudget(t *testing.T) {
	net, engine := nettest.Lattice(40), NewEngine(DefaultOptions)
	rows := net.Sample(nettest.Random(1), 2, 0.1)
	testkit.Must(t, engine.CheckRows(t.Context(), net.Network, weighted(rows, 1)))
	for node := range len(rows[1]) - 1 {
		rows[1][node] = model.Missing
	}
	rows[1][1599] = 0
	if err := engine.CheckRows(t.Context(), net.Network, weighted(rows, 1)); model.CodeOf(err) != model.TooComplex {
		t.Errorf("a row of gaps gave %v", err)
	}
	var answers model.Answers
	testkit.Must(t, engine.Score(t.Context(), net.Network, net, nettest.Block(rows), &answers))
	if !slices.Equal(answers.Failed, []model.Code{"", model.TooComplex}) {
		t.Errorf("the rows failed with %q", answers.Failed)
	}
}

// Predict takes a short cut to learn that a group of gaps is possible, and Score does not.
func TestPredictAndScoreFindTheSameImpossibleRows(t *testing.T) {
	random, engine := nettest.Random(1), NewEngine(DefaultOptions)
	net := nettest.Shape{Nodes: 60, FewestStates: 3, MostStates: 6, MostParents: 3, Window: 8, Zeros: 0.75}.Net(random)
	rows := net.Sample(random, 400, 0.5)
	for _, row := range rows[100:] {
		node := random.IntN(len(row))
		row[node] = model.State(random.IntN(net.Arity(node)))
	}
	var predicted, scored model.Answers
	testkit.Must(t, engine.Predict(t.Context(), net.Network, net, []int{0}, nettest.Block(rows), &predicted))
	testkit.Must(t, engine.Score(t.Context(), net.Network, net, nettest.Block(rows), &scored))
	if !slices.Equal(predicted.Failed, scored.Failed) || !slices.Contains(scored.Failed, model.ImpossibleEvidence) {
		t.Errorf("predict failed with %q, and score with %q", predicted.Failed, scored.Failed)
	}
}
