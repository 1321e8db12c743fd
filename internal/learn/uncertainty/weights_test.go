package uncertainty

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// integrated returns the 95% interval of a number from 0 to 1, from its log density up to a constant.
func integrated(points int, logDensity func(x float64) float64) []float64 {
	below := make([]float64, points)
	for i := range below {
		below[i] = logDensity((float64(i) + 0.5) / float64(points))
	}
	peak := slices.Max(below)
	for i, x := range below {
		below[i] = math.Exp(x - peak)
	}
	floats.CumSum(below, below)
	from, _ := slices.BinarySearch(below, 0.025*below[points-1])
	to, _ := slices.BinarySearch(below, 0.975*below[points-1])
	return []float64{(float64(from) + 0.5) / float64(points), (float64(to) + 0.5) / float64(points)}
}

func checkFirstCell(t *testing.T, name string, p *learn.Posterior, want []float64) {
	t.Helper()
	lower, upper := tableIntervals(t, p, 0)
	width := want[1] - want[0]
	t.Logf("%s: %.2f of the width", name, (upper[0]-lower[0])/width)
	testkit.Close(t, name, []float64{(lower[0] - want[0]) / width, (upper[0] - want[1]) / width}, []float64{0, 0}, 0.08)
}

// A row of weight w enters the posterior as its likelihood to the power w. Here only the table of a hidden
// class learns, and its many weak signs make all rows differ, so that no light ones merge into a heavy one.
func TestLightRowsGiveTheIntervalOfThePowerPosterior(t *testing.T) {
	t.Parallel()
	const signs = 12
	two := []string{"0", "1"}
	nodes := []model.NodeDefinition{{Name: "class", States: two, Table: model.Table{{0.35, 0.65}}, Fixed: true}}
	for i := range signs {
		nodes = append(nodes, model.NodeDefinition{Name: fmt.Sprint(i), States: two, Parents: []string{"class"},
			Table: model.Table{{0.59, 0.41}, {0.41, 0.59}}, Fixed: true})
	}
	truth := nettest.NetOf(model.Definition{Nodes: nodes})
	nodes[0].Table, nodes[0].Fixed = nil, false
	rows := truth.Sample(nettest.Random(1), 300, 0)
	odds := make([]float64, len(rows))
	for i, row := range rows {
		row[0] = 0
		odds[i] = truth.Weight(row, model.Evidence{}) / 0.35
		row[0] = 1
		odds[i] /= truth.Weight(row, model.Evidence{}) / 0.65
		row[0] = gap
	}
	for name, weightOf := range map[string]func(row int) float64{
		"whole":  func(int) float64 { return 1 },
		"light":  func(int) float64 { return 0.1 },
		"slight": func(int) float64 { return 0.01 },
		"faded":  func(row int) float64 { return math.Pow(0.98, float64(row)) },
	} {
		weights := make([]float64, len(rows))
		for i := range weights {
			weights[i] = weightOf(i)
		}
		want := integrated(500, func(x float64) (log float64) {
			for i, weight := range weights {
				log += weight * math.Log(x*odds[i]+1-x)
			}
			return log
		})
		checkFirstCell(t, name, fitted(t, learned(t, model.Definition{Nodes: nodes}, rows, weights...)), want)
	}
}

// Only the first row of the moves is open, so the forward algorithm gives its posterior in one dimension.
func TestASequenceGivesTheIntervalOfThePowerPosterior(t *testing.T) {
	t.Parallel()
	emit := model.Table{{0.75, 0.25}, {0.3, 0.7}}
	definition := nettest.HiddenMarkov(model.Table{{0.8, 0.2}, {0.3, 0.7}}, emit)
	truth := nettest.NetOf(definition)
	sequence := truth.Hide(truth.Sequence(nettest.Random(1), 1500), 0)
	state := &definition.Nodes[0]
	state.Table, state.Fixed = nil, false
	state.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Table: model.Table{{1, 1}, {3e8, 7e8}}}}
	for _, weight := range []float64{1, 0.2} {
		want := integrated(500, func(stay float64) (log float64) {
			first := 0.5
			for at := 3; at < len(sequence); at += 2 {
				a, b := first*emit[0][sequence[at]], (1-first)*emit[1][sequence[at]]
				log += weight * math.Log(a+b)
				first = (a*stay + b*0.3) / (a + b)
			}
			return log
		})
		p, batch := learned(t, definition, nil), new(model.Batch)
		batch.Network = p.Network
		batch.Incomplete.Append(sequence, weight)
		p = edited(t, p, edit.Learn(p.Model, batch, 1, true, model.NoLimits))
		checkFirstCell(t, fmt.Sprint("weight ", weight), fitted(t, p), want)
	}
}
