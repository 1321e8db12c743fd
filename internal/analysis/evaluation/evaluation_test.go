package evaluation

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func evaluated(t *testing.T, node *model.Node, p *Predictions) *Result {
	t.Helper()
	e := New(node)
	testkit.Must(t, e.Add(t.Context(), p))
	result, err := e.Result(t.Context())
	testkit.Must(t, err)
	return result
}

func figures(l Losses) []float64 { return []float64{l.Accuracy, l.LogLoss, l.Brier, l.RMSE} }

func TestFiguresWorkedByHand(t *testing.T) {
	got := evaluated(t, &model.Node{States: []string{"low", "high"}, Values: []float64{0, 10}}, &Predictions{
		Truth:     []model.State{0, 1, 1, model.Missing, 0, 0},
		Numbers:   []float64{1, math.NaN(), 12, 0, 0, 0},
		Weights:   []float64{1, 2, 1, 1, 1, 0},
		Failed:    []model.Code{"", "", "", "", model.ImpossibleEvidence, ""},
		Marginals: []float64{0.75, 0.25, 0.75, 0.25, 0, 1, 0.5, 0.5, 0, 0, 0, 1},
		Baseline:  []float64{0.4, 0.6},
	})
	if rows := []int64{got.Rows, got.UnlabelledRows, got.ImpossibleRows}; !slices.Equal(rows, []int64{4, 1, 1}) {
		t.Errorf("got the rows %v", rows)
	}
	testkit.Close(t, "losses", figures(got.Losses), []float64{
		0.5, -(math.Log(0.75) + 2*math.Log(0.25)) / 4, (0.125 + 2*1.125) / 4, math.Sqrt((1.5*1.5 + 2*7.5*7.5 + 4) / 4),
	}, 1e-12)
	testkit.Close(t, "baseline", figures(got.Baseline), []float64{
		0.75, -(math.Log(0.4) + 3*math.Log(0.6)) / 4, (0.72 + 3*0.32) / 4, math.Sqrt((25 + 2*16 + 36) / 4.0),
	}, 1e-12)
	testkit.Close(t, "auc", got.AUC, []float64{2.0 / 3, 2.0 / 3}, 1e-12)
	if want := (map[Outcome]float64{{0, 0}: 1, {1, 0}: 2, {1, 1}: 1}); !maps.Equal(got.Confusion, want) {
		t.Errorf("got the confusion %v, want %v", got.Confusion, want)
	}
	if want := []Tenth{{0.75, 1.0 / 3, 2}, {1, 1, 2}}; !slices.Equal(got.Calibration, want) {
		t.Errorf("got the calibration %v, want %v", got.Calibration, want)
	}
}

func TestWhatDoesNotExistIsNotFinite(t *testing.T) {
	got := evaluated(t, &model.Node{States: []string{"a", "b"}}, &Predictions{
		Truth: []model.State{1}, Failed: []model.Code{""}, Marginals: []float64{1, 0}, Baseline: []float64{0.5, 0.5},
	})
	if !math.IsInf(got.LogLoss, 1) || !math.IsNaN(got.RMSE) || !math.IsNaN(got.AUC[0]) || !math.IsNaN(got.AUC[1]) {
		t.Errorf("got %+v", got)
	}
}

func TestAUCOfManyRowsIsThatOfTheirCurve(t *testing.T) {
	const rows = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	for name, score := range map[string]func(signal float64) float64{
		"spread":    func(signal float64) float64 { return 1 / (1 + math.Exp(-signal)) },
		"crowded":   func(signal float64) float64 { return 0.5 + 1e-9*signal },
		"half tied": func(signal float64) float64 { return 1 / (1 + math.Exp(-max(0, signal))) },
	} {
		p := &Predictions{Failed: make([]model.Code, rows), Baseline: []float64{0.5, 0.5}}
		scores, classes := make([]float64, rows), make([]bool, rows)
		for row := range rows {
			truth := random.IntN(2)
			scores[row], classes[row] = score(float64(truth)+random.NormFloat64()), truth == 1
			p.Truth = append(p.Truth, model.State(truth))
			p.Weights = append(p.Weights, random.ExpFloat64())
			p.Marginals = append(p.Marginals, 1-scores[row], scores[row])
		}
		got := evaluated(t, &model.Node{States: []string{"a", "b"}}, p)
		stat.SortWeightedLabeled(scores, classes, p.Weights)
		hits, falseAlarms, _ := stat.ROC(nil, scores, classes, p.Weights)
		testkit.Close(t, name, got.AUC[1:], []float64{integrate.Trapezoidal(falseAlarms, hits)}, 1e-4)
	}
}

func TestTheSmallestSketchKeepsRanks(t *testing.T) {
	const scores = 500_000
	random := rand.New(rand.NewPCG(3, 4))
	s := sketch{size: summarySize(model.MaxStates)}
	var all []point
	for range scores {
		all = append(all, point{random.Float64(), random.ExpFloat64()})
		s.add(all[len(all)-1])
	}
	exact, sketched := sorted(all), s.points()
	for score := 0.01; score < 1; score += 0.02 {
		one := []point{{score, 1}}
		testkit.Close(t, "rank", []float64{chanceAbove(one, sketched)}, []float64{chanceAbove(one, exact)}, 1e-3)
	}
}

func TestInformation(t *testing.T) {
	nodes := make([]model.Node, 4)
	for i, name := range []string{"Y", "Copy", "Noise", "Half"} {
		nodes[i] = model.Node{Name: name, States: []string{"a", "b"}}
	}
	network, err := model.NewNetwork(nodes, model.NoLimits)
	testkit.Must(t, err)
	const gap = model.Missing
	rows := &model.Block{Len: 5, Stride: 5, Weights: []float64{1, 1, 3, 3, 9}, Cells: []model.State{
		0, 0, 1, 1, gap,
		1, 1, 0, 0, 0,
		0, 1, 0, 1, 1,
		0, 1, 1, gap, 0,
	}}
	got, err := Information(t.Context(), network, rows, 0)
	testkit.Must(t, err)
	entropy := func(p float64) float64 { return stat.Entropy([]float64{p, 1 - p}) }
	want := []float64{entropy(0.25), entropy(0.25), 0, entropy(0.2) - 0.4*entropy(0.5)}
	testkit.Close(t, "information", got, want, 1e-12)
}
