package prior_test

import (
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// fitted returns the posterior after a fit of rows, and that fit.
func fitted(
	t *testing.T, net nettest.Net, prior *model.PriorDefinition, rows [][]model.State, options learn.FitOptions,
) (*learn.Posterior, *learn.FitResult) {
	var complete [][]model.State
	var incomplete model.RowMerger
	for _, row := range rows {
		if slices.Contains(row, model.Missing) {
			incomplete.Add(row, 1)
		} else {
			complete = append(complete, row)
		}
	}
	m := *posterior(t, net, prior, complete).Model
	m.Incomplete = m.Incomplete.Plus(incomplete.Rows())
	result, err := learn.NewPosterior(&m).Fit(t.Context(), engine, options)
	testkit.Must(t, err)
	m.Fit = &model.Fit{Rows: m.Incomplete, Expected: model.Counts{}.Plus(result.Expected)}
	return learn.NewPosterior(&m), result
}

func TestAFitReportsTheLikelihoodOfTheTablesThatItLeaves(t *testing.T) {
	for seed, options := range []learn.FitOptions{
		learn.DefaultFitOptions, {MaxIterations: 1}, {MaxIterations: 7}, {MaxIterations: 2, Accelerate: true},
	} {
		random := nettest.Random(seed)
		net := relations["additive"].network(random)
		rows := net.Sample(random, 20, []float64{0.2, 0.02}[seed%2])
		rows[0][0] = model.Missing
		p, result := fitted(t, net, learned, rows, options)
		if options.Tolerance == 0 && result.Iterations != options.MaxIterations {
			t.Errorf("%d of %d iterations ran", result.Iterations, options.MaxIterations)
		}
		served, want := nettest.Net{Network: net.Network}, 0.0
		for node := range net.Nodes {
			served.Tables = append(served.Tables, p.Table(node))
		}
		for _, row := range rows {
			var evidence model.Evidence
			for node, state := range row {
				if state != model.Missing {
					evidence.Observed = append(evidence.Observed, model.Assignment{Node: node, State: state})
				}
			}
			want += math.Log(served.Enumerate(evidence).Total)
		}
		testkit.Close(t, "log-likelihood", []float64{result.FinalLogLikelihood}, []float64{want}, 1e-8)
	}
}

func TestRowsWithGapsGainFromALearnedPriorToo(t *testing.T) {
	for name, least := range map[string]float64{"unrelated": 0.8, "one parent matters": 1.3} {
		var ours, flat float64
		for seed := range 8 {
			random := nettest.Random(seed)
			net := relations[name].network(random)
			rows := net.Sample(random, 500, 0.3)
			p, result := fitted(t, net, learned, rows, learn.DefaultFitOptions)
			if !result.Converged {
				t.Errorf("%s, seed %d: no convergence", name, seed)
			}
			ours += divergence(net, p)
			p, _ = fitted(t, net, nil, rows, learn.DefaultFitOptions)
			flat += divergence(net, p)
		}
		t.Logf("%s: %.2f times as close", name, flat/ours)
		if flat/ours < least {
			t.Errorf("%s: want at least %v", name, least)
		}
	}
}

// If expected rows were evidence, classes that start alike would earn a strong common prior, and stay alike.
func TestLatentClassesStayApart(t *testing.T) {
	states := []string{"a", "b"}
	nodes := []model.NodeDefinition{{Name: "Class", States: states, Table: model.Table{{0.5, 0.5}}, Fixed: true}}
	for _, name := range []string{"A", "B", "C", "D", "E"} {
		nodes = append(nodes, model.NodeDefinition{
			Name: name, States: states, Parents: []string{"Class"}, Table: model.Table{{0.8, 0.2}, {0.2, 0.8}}, Fixed: true,
		})
	}
	net := nettest.NetOf(model.Definition{Nodes: nodes})
	rows := net.Sample(nettest.Random(1), 400, 0)
	for _, row := range rows {
		row[0] = model.Missing
	}
	p, _ := fitted(t, net, learned, rows, learn.DefaultFitOptions)
	for node := 1; node < len(nodes); node++ {
		table := p.Table(node)
		testkit.Close(t, "the classes' distance", []float64{math.Abs(table[0] - table[2])}, []float64{0.6}, 0.15)
	}
}
