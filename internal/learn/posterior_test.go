package learn

import (
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var engine = infer.NewEngine(infer.DefaultOptions)

func withAlpha(network *model.Network, alpha float64) model.Definition {
	definition := network.Definition()
	definition.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}}
	return definition
}

// learned returns a model that has counted the rows, and not fitted the incomplete ones.
func learned(t testing.TB, definition model.Definition, rows [][]model.State) *Posterior {
	t.Helper()
	spec, err := model.Compile(definition, model.NoLimits)
	testkit.Must(t, err)
	counter := NewCounter(t.Context(), NewPosterior(&model.Model{Spec: spec}), len(rows))
	for part := range slices.Chunk(rows, 301) {
		testkit.Must(t, counter.Add(nettest.Block(part)))
	}
	batch, _, err := counter.Finish()
	testkit.Must(t, err)
	return NewPosterior(&model.Model{Spec: spec, Counts: model.Counts{}.Plus(batch.Complete),
		Incomplete: model.RowSet{}.Plus(batch.Incomplete)})
}

func netOf(p *Posterior) nettest.Net {
	net := nettest.Net{Network: p.Network}
	for node := range p.Priors {
		net.Tables = append(net.Tables, p.Table(node))
	}
	return net
}

func die(alpha float64) model.Definition {
	return model.Definition{Nodes: []model.NodeDefinition{{
		Name: "Die", States: []string{"red", "green", "blue"},
		Prior: &model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}},
	}}}
}

func throws(red, green int) [][]model.State {
	return append(slices.Repeat([][]model.State{{0}}, red), slices.Repeat([][]model.State{{1}}, green)...)
}

func TestEstimates(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		alpha      float64
		red, green int
		estimate   Estimate
		want       []float64
	}{
		{1, 5, 2, Mean, []float64{0.6, 0.3, 0.1}},
		{0, 0, 0, Mean, []float64{1. / 3, 1. / 3, 1. / 3}},
		{1, 6, 2, MLE, []float64{0.75, 0.25, 0}},
		{1, 0, 0, MLE, []float64{nan, nan, nan}},
		{2, 5, 2, MAP, []float64{0.6, 0.3, 0.1}},
		{0.5, 5, 2, MAP, []float64{nan, nan, nan}},
		{1, 0, 0, MAP, []float64{nan, nan, nan}},
	} {
		report := learned(t, die(c.alpha), throws(c.red, c.green)).Report(0, c.estimate)
		testkit.Close(t, string(c.estimate), report.Probabilities, c.want, 1e-15)
	}
}

// The marginal likelihood is the product of each row's predictive probability given those before it.
func TestMarginalLikelihoodIsPrequential(t *testing.T) {
	for seed, alpha := range []float64{0.3, 1, 7, 1e9} {
		random := nettest.Random(seed)
		truth := nettest.Awkward.Net(random)
		rows, want := truth.Sample(random, 30, 0), 0.0
		for i, row := range rows {
			want += math.Log(netOf(learned(t, withAlpha(truth.Network, alpha), rows[:i])).Weight(row, model.Evidence{}))
		}
		testkit.Close(t, "log marginal likelihood",
			[]float64{learned(t, withAlpha(truth.Network, alpha), rows).LogMarginalLikelihood()}, []float64{want}, 1e-10)
	}
	equalRows := rowLogMarginal([]float64{1, 1}, []float64{1e15, 0}, new(risingFactorials))
	testkit.Close(t, "of n equal rows", []float64{equalRows},
		[]float64{-math.Log(1e15 + 1)}, 1e-12)
	if got := learned(t, die(0), throws(1, 0)).LogMarginalLikelihood(); !math.IsNaN(got) {
		t.Errorf("an observed cell without prior gave %v", got)
	}
}
