package prior_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// relation fills the rows of a table, given each row's states of the parents.
type relation func(random *rand.Rand, rows [][]float64, states [][]int)

var relations = map[string]relation{
	"unrelated": func(random *rand.Rand, rows [][]float64, _ [][]int) {
		for _, row := range rows {
			copy(row, nettest.Shape{}.Row(random, len(row)))
		}
	},
	"near the base rate": func(random *rand.Rand, rows [][]float64, _ [][]int) {
		alpha := nettest.Shape{}.Row(random, len(rows[0]))
		floats.Scale(30, alpha)
		floats.AddConst(0.5, alpha)
		for _, row := range rows {
			distmv.NewDirichlet(alpha, random).Rand(row)
		}
	},
	"additive": func(random *rand.Rand, rows [][]float64, states [][]int) {
		effects := map[[3]int]float64{}
		for i, row := range rows {
			for child := range row {
				row[child] = 1
				for parent, state := range states[i] {
					key := [3]int{parent, state, child}
					if effects[key] == 0 {
						effects[key] = math.Exp(random.NormFloat64())
					}
					row[child] *= effects[key]
				}
			}
			floats.Scale(1/floats.Sum(row), row)
		}
	},
	"one parent matters": func(random *rand.Rand, rows [][]float64, states [][]int) {
		for i, row := range rows {
			copy(row, nettest.Shape{}.Row(random, len(row)))
			if i > 0 && states[i][0] == states[i-1][0] {
				copy(row, rows[i-1])
			}
		}
	},
}

func (r relation) network(random *rand.Rand) nettest.Net {
	net := nettest.Shape{Nodes: 8, FewestStates: 2, MostStates: 4, MostParents: 3}.Net(random)
	for node, table := range net.Tables {
		parents := net.Nodes[node].Parents
		if len(parents) == 0 {
			continue
		}
		states := make([][]int, net.TableRows(node))
		for row := range states {
			states[row] = make([]int, len(parents))
			rest := row
			for i, parent := range slices.Backward(parents) {
				states[row][i], rest = rest%net.Arity(parent), rest/net.Arity(parent)
			}
		}
		r(random, slices.Collect(slices.Chunk(table, net.Arity(node))), states)
	}
	return net
}

var learned = &model.PriorDefinition{Learned: new(true)}

func posterior(t testing.TB, net nettest.Net, prior *model.PriorDefinition, rows [][]model.State) *learn.Posterior {
	definition := net.Definition()
	definition.Prior = prior
	spec, err := model.Compile(definition, model.NoLimits)
	testkit.Must(t, err)
	counts := make([]float64, net.Cells())
	for _, row := range rows {
		for node := range row {
			counts[net.Offset(node)+net.Cell(node, row)]++
		}
	}
	return learn.NewPosterior(&model.Model{Spec: spec, Counts: model.Counts{}.Plus(model.DeltaOf(counts))})
}

// coverage counts how often intervals hold the truth.
type coverage struct{ held, tried float64 }

func (c *coverage) add(lower, upper, truth []float64) {
	for i, value := range truth {
		c.tried++
		if lower[i] <= value && value <= upper[i] {
			c.held++
		}
	}
}

func (c *coverage) addCells(t *testing.T, net nettest.Net, p *learn.Posterior) {
	sampler, err := uncertainty.NewSampler(t.Context(), engine, p, 1)
	testkit.Must(t, err)
	for node, truth := range net.Tables {
		lower, upper, err := sampler.TableIntervals(t.Context(), node, 0.95)
		testkit.Must(t, err)
		c.add(lower, upper, truth)
	}
}

// addQuery asks for four nodes, given so many others.
func (c *coverage) addQuery(t *testing.T, random *rand.Rand, net nettest.Net, p *learn.Posterior, given int) {
	row, order := net.Sample(random, 1, 0)[0], random.Perm(len(net.Nodes))
	query := learn.Query{Targets: order[given : given+4], Interval: 0.95}
	for _, node := range order[:given] {
		query.Observed = append(query.Observed, model.Assignment{Node: node, State: row[node]})
	}
	answer, err := uncertainty.Query(t.Context(), engine, p, query)
	testkit.Must(t, err)
	question := infer.Question{Evidence: query.Evidence, Targets: query.Targets}
	truth, err := engine.Ask(t.Context(), net.Network, net, question)
	testkit.Must(t, err)
	for i := range query.Targets {
		c.add(answer.Lower[i], answer.Upper[i], truth.Marginals[i])
	}
}

func TestIntervalsCover(t *testing.T) {
	for name, relation := range relations {
		for _, rows := range []int{100, 1000, 10_000} {
			var cells, marginals, conditionals coverage
			for seed := range 40 {
				random := nettest.Random(rows + seed)
				net := relation.network(random)
				p := posterior(t, net, learned, net.Sample(random, rows, 0))
				cells.addCells(t, net, p)
				marginals.addQuery(t, random, net, p, 0)
				conditionals.addQuery(t, random, net, p, 1+seed%4)
			}
			held := []float64{cells.held / cells.tried, marginals.held / marginals.tried, conditionals.held / conditionals.tried}
			t.Logf("%s, %d rows: cells, marginals and conditionals are covered %.3f of the time", name, rows, held)
			if slices.Min(held) < 0.9 {
				t.Errorf("%s, %d rows: too seldom", name, rows)
			}
		}
	}
}

// divergence returns the KL divergence of p's network from the true one.
func divergence(net nettest.Net, p *learn.Posterior) (total float64) {
	worlds := net.Enumerate(model.Evidence{})
	for node, truth := range net.Tables {
		for cell, weight := range worlds.Joint(append(slices.Clone(net.Nodes[node].Parents), node)...) {
			total += weight * math.Log(truth[cell]/p.Table(node)[cell])
		}
	}
	return total
}

// Alpha 1 is the true prior of unrelated rows, so nothing can beat it there.
func TestTablesAreCloserToTheTruthThanThoseOfAlpha1(t *testing.T) {
	for name, least := range map[string]float64{
		"unrelated": 0.85, "near the base rate": 1.2, "additive": 1.05, "one parent matters": 1.3,
	} {
		var ours, flat float64
		for seed := range 20 {
			random := nettest.Random(seed)
			net := relations[name].network(random)
			rows := net.Sample(random, 300, 0)
			ours += divergence(net, posterior(t, net, learned, rows))
			flat += divergence(net, posterior(t, net, nil, rows))
		}
		t.Logf("%s: %.2f times as close", name, flat/ours)
		if flat/ours < least {
			t.Errorf("%s: want at least %v", name, least)
		}
	}
}

var engine = infer.NewEngine(infer.DefaultOptions)
