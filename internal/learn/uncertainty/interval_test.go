package uncertainty

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distmv"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var diamond = model.Definition{Nodes: []model.NodeDefinition{
	{Name: "A", States: []string{"0", "1"}},
	{Name: "B", States: []string{"0", "1"}, Parents: []string{"A"}},
	{Name: "C", States: []string{"0", "1"}, Parents: []string{"A"}},
	{Name: "D", States: []string{"0", "1"}, Parents: []string{"B", "C"}},
}}

var diagnosis = learn.Query{Evidence: model.Evidence{Observed: []model.Assignment{{Node: 3, State: 1}}},
	Targets: []int{0, 1}, Interval: 0.95}

// drawnByGonum draws tables from the posterior of a model without incomplete rows.
func drawnByGonum(random *rand.Rand, p *learn.Posterior) nettest.Net {
	net := nettest.Net{Network: p.Network}
	for node := range p.Priors {
		table := make([]float64, p.Network.TableSize(node))
		p.PseudoCounts(table, node, 0)
		for row := range slices.Chunk(table, p.Network.Arity(node)) {
			distmv.NewDirichlet(row, random).Rand(row)
		}
		net.Tables = append(net.Tables, table)
	}
	return net
}

func TestIntervalsAreCloseToThoseOfManyDraws(t *testing.T) {
	t.Parallel()
	methods := map[string]bool{}
	for seed := range 12 {
		random := nettest.Random(seed)
		truth := drawnByGonum(random, learned(t, diamond, nil))
		p := learned(t, withAlpha(truth.Network, []float64{0.3, 1}[seed%2]),
			truth.Sample(random, []int{0, 20, 300, 5000}[seed%4], 0))
		answer, err := Query(t.Context(), engine, p, diagnosis)
		testkit.Must(t, err)
		methods[answer.IntervalMethod] = true
		var draws [2][]float64
		for range 6000 {
			worlds := drawnByGonum(random, p).Enumerate(diagnosis.Evidence)
			draws[0], draws[1] = append(draws[0], worlds.Joint(0)[0]), append(draws[1], worlds.Joint(1)[0])
		}
		for i := range draws {
			slices.Sort(draws[i])
			lower, upper := draws[i][150], draws[i][5850]
			testkit.Close(t, answer.IntervalMethod, []float64{answer.Lower[i][0], answer.Upper[i][0]}, []float64{lower, upper},
				0.15*(upper-lower))
		}
	}
	if !methods[methodDelta] || !methods[methodDraws] {
		t.Errorf("only %v were tried", methods)
	}
}

// With the truth drawn from the prior, a 95% credible interval holds it 95% of the time.
func TestIntervalsCover(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		trials, rows int
		hide         float64
	}{{300, 40, 0}, {600, 1000, 0}, {120, 100, 0.3}} {
		var covered [2]float64 // the query, and a table entry
		for seed := range c.trials {
			random := nettest.Random(seed)
			truth := drawnByGonum(random, learned(t, diamond, nil))
			p := fitted(t, learned(t, diamond, truth.Sample(random, c.rows, c.hide)))
			answer, err := Query(t.Context(), engine, p, diagnosis)
			testkit.Must(t, err)
			lower, upper := tableIntervals(t, p, 1)
			for i, triple := range [][]float64{
				{answer.Lower[0][0], truth.Enumerate(diagnosis.Evidence).Joint(0)[0], answer.Upper[0][0]},
				{lower[0], truth.Tables[1][0], upper[0]},
			} {
				if slices.IsSorted(triple) {
					covered[i] += 1 / float64(c.trials)
				}
			}
		}
		t.Logf("%+v: %.3f", c, covered)
		testkit.Close(t, "coverage", covered[:], []float64{0.95, 0.95}, 0.04)
	}
}

func TestOneTableEntryHasItsBetaInterval(t *testing.T) {
	p := learned(t, diamond, slices.Repeat([][]model.State{{1, 1, 0, 0}}, 9))
	for _, evidence := range []model.Evidence{{Observed: []model.Assignment{{Node: 0, State: 1}}},
		{Do: []model.Assignment{{Node: 0, State: 1}, {Node: 3}}}} {
		answer, err := Query(t.Context(), engine, p, learn.Query{Evidence: evidence, Targets: []int{1}, Interval: 0.9})
		testkit.Must(t, err)
		// Beta(10, 1) has the distribution function x^10.
		testkit.Close(t, answer.IntervalMethod, []float64{answer.Lower[0][1], answer.Upper[0][1]},
			[]float64{0.7411344491069477, 0.9948838031081763}, 1e-9)
	}
}

func TestRowsThatNeverShowALeafDoNotNarrowIt(t *testing.T) {
	p := fitted(t, learned(t, diamond, slices.Repeat([][]model.State{{0, 1, 1, model.Missing}}, 5000)))
	lower, upper := tableIntervals(t, p, 3)
	answer, err := Query(t.Context(), engine, p, learn.Query{Targets: []int{3}, Interval: 0.95})
	testkit.Must(t, err)
	testkit.Close(t, "intervals", []float64{lower[7], upper[7], answer.Lower[0][0], answer.Upper[0][0]},
		[]float64{0.025, 0.975, 0.025, 0.975}, 0.015)
}
