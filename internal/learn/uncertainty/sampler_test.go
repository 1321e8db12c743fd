package uncertainty

import (
	"testing"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var engine = infer.NewEngine(infer.DefaultOptions)

const gap = model.Missing

func withAlpha(network *model.Network, alpha float64) model.Definition {
	definition := network.Definition()
	definition.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}}
	return definition
}

func edited(t testing.TB, p *learn.Posterior, step edit.Edit) *learn.Posterior {
	t.Helper()
	change, err := step(p.Model)
	testkit.Must(t, err)
	return learn.NewPosterior(edit.Apply(change, p.Model, "m", p.Version+1))
}

// batchOf counts rows, with the given weights or else 1.
func batchOf(t testing.TB, p *learn.Posterior, rows [][]model.State, weights ...float64) *model.Batch {
	t.Helper()
	counter := learn.NewCounter(t.Context(), p, len(rows))
	if len(rows) > 0 {
		block := nettest.Block(rows)
		block.Weights = weights
		testkit.Must(t, counter.Add(block))
	}
	batch, _, err := counter.Finish()
	testkit.Must(t, err)
	return batch
}

// learned returns a model that has counted the rows, and not fitted the incomplete ones.
func learned(t testing.TB, definition model.Definition, rows [][]model.State, weights ...float64) *learn.Posterior {
	t.Helper()
	spec, err := model.Compile(definition, model.NoLimits)
	testkit.Must(t, err)
	p := learn.NewPosterior(&model.Model{Spec: spec})
	return edited(t, p, edit.Learn(p.Model, batchOf(t, p, rows, weights...), 1, true, model.NoLimits))
}

func fitOf(t testing.TB, p *learn.Posterior) edit.Edit {
	t.Helper()
	result, err := p.Fit(t.Context(), engine, learn.DefaultFitOptions)
	testkit.Must(t, err)
	return edit.RecordFit(p.Model, result.Expected, result.Converged)
}

func fitted(t testing.TB, p *learn.Posterior) *learn.Posterior { return edited(t, p, fitOf(t, p)) }

func samplerOf(t testing.TB, p *learn.Posterior) *Sampler {
	t.Helper()
	sampler, err := NewSampler(t.Context(), engine, p, 1)
	testkit.Must(t, err)
	return sampler
}

func tableIntervals(t testing.TB, p *learn.Posterior, node int) (lower, upper []float64) {
	t.Helper()
	lower, upper, err := samplerOf(t, p).TableIntervals(t.Context(), node, 0.95)
	testkit.Must(t, err)
	return lower, upper
}

func TestDrawsHaveTheDirichletMoments(t *testing.T) {
	const count = 20_000
	for _, alpha := range []float64{0, 1e-4, 0.5, 1} {
		die := model.Definition{
			Prior: &model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}},
			Nodes: []model.NodeDefinition{{Name: "Die", States: []string{"red", "green", "blue"}}},
		}
		sampler := samplerOf(t, learned(t, die, [][]model.State{{0}}, 3))
		got, row := make([]float64, 3), make([]float64, 3)
		for index := range count {
			sampler.Draw(index, 0, row)
			got[0] += row[0] / count
			got[1] += row[0] * row[0] / count
			got[2] += model.Sum(row) / count
		}
		a, m := 3+alpha, 3+3*alpha
		testkit.Close(t, "moments", got, []float64{a / m, a * (a + 1) / (m * (m + 1)), 1}, 0.008)
	}
}
