package uncertainty

import (
	"math"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// plainly finds intervals from independent draws of whole tables, each with a query of its own.
func plainly(t testing.TB, p *learn.Posterior, query learn.Query, draws int) (want learn.Answer) {
	t.Helper()
	prepared, err := engine.Prepare(t.Context(), p.Network, p,
		infer.Question{Evidence: query.Evidence, Targets: query.Targets, Possible: true})
	testkit.Must(t, err)
	defer prepared.Close()
	sampler, tables := samplerOf(t, p), infer.NewFlatTables(p.Network)
	var answers [][][]float64
	for index := range draws {
		for _, node := range prepared.Nodes() {
			sampler.Draw(index, int(node), tables.Table(int(node)))
		}
		result, err := prepared.Answer(tables)
		testkit.Must(t, err)
		answers = append(answers, result.Marginals)
	}
	own := make([]float64, draws)
	for i, marginal := range answers[0] {
		want.Lower, want.Upper = append(want.Lower, slices.Clone(marginal)), append(want.Upper, slices.Clone(marginal))
		for state := range marginal {
			for index := range own {
				own[index] = answers[index][i][state]
			}
			want.Lower[i][state], want.Upper[i][state] = SampleInterval(own, query.Interval)
		}
	}
	return want
}

// errorsOf returns how far each end is off, as a share of the wanted width or of a millionth. It leaves out points.
func errorsOf(got, want *learn.Answer) (shares []float64) {
	for i := range want.Lower {
		for state, lower := range want.Lower[i] {
			upper := want.Upper[i][state]
			if upper == lower && got.Lower[i][state] == lower && got.Upper[i][state] == upper {
				continue
			}
			width := max(upper-lower, 1e-6)
			shares = append(shares, math.Abs(got.Lower[i][state]-lower)/width, math.Abs(got.Upper[i][state]-upper)/width)
		}
	}
	return shares
}

// sparseCase returns a network with rare states that has learned 5,000 rows, and a query of all its nodes.
func sparseCase(t *testing.T, seed int, prior model.PriorDefinition) (*learn.Posterior, learn.Query) {
	t.Helper()
	random := nettest.Random(seed)
	shape := nettest.Shape{Nodes: 18, FewestStates: 3, MostStates: 4, MostParents: 2, Zeros: 0.3}
	given := shape.Definition(random)
	truth := nettest.NetOf(given)
	definition := truth.Definition()
	definition.Prior, definition.Nodes[0] = &prior, given.Nodes[0] // which is fixed
	rows := truth.Sample(random, 5001, 0)
	query := learn.Query{Targets: truth.Order, Interval: 0.95}
	query.Observed = []model.Assignment{{Node: 1, State: rows[0][1]}, {Node: 2, State: rows[0][2]}}
	query.Do = []model.Assignment{{Node: 3, State: rows[0][3]}}
	query.Likelihoods = []model.Likelihood{{Node: 4, Weights: []float64{3, 0.5, 1, 2}[:truth.Arity(4)]}}
	return learned(t, definition, rows[1:]), query
}

func TestStratifiedDrawsGiveTheIntervalsOfManyPlainOnes(t *testing.T) {
	t.Parallel()
	var all []float64
	for seed, level := range []float64{0.95, 0.95, 0.95, 0.95, 0.5, 0.98} {
		prior := []model.PriorDefinition{{Alpha: &model.Numbers{Number: 1}}, {Learned: new(true)}}[seed%2]
		p, query := sparseCase(t, seed, prior)
		query.Interval = level
		got, err := Query(t.Context(), engine, p, query)
		testkit.Must(t, err)
		want := plainly(t, p, query, 10_000)
		shares := errorsOf(got, &want)
		// Learned priors have rare states so skewed that 10,000 plain draws miss their upper end by a twentieth too.
		if worst := slices.Max(shares); got.IntervalMethod != methodDraws || !(worst <= []float64{0.15, 0.3}[seed%2]) {
			t.Errorf("seed %d: by %s, an end is off by %.3f of its width", seed, got.IntervalMethod, worst)
		}
		all = append(all, shares...)
	}
	slices.Sort(all)
	if mean, high := stat.Mean(all, nil), all[len(all)*995/1000]; mean > 0.025 || high > 0.15 {
		t.Errorf("the ends are off by %.3f of their widths on average, and one in 200 by %.3f", mean, high)
	}
}

func TestDrawnIntervalsDependOnNeitherCoresNorMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	p, query := sparseCase(t, 1, model.PriorDefinition{Alpha: &model.Numbers{Number: 0.01}})
	runtime.GOMAXPROCS(3)
	want, err := Query(t.Context(), engine, p, query)
	testkit.Must(t, err)
	runtime.GOMAXPROCS(1)
	small := infer.NewEngine(infer.Options{QueryBytes: 32 << 10})
	got, err := Query(t.Context(), small, p, query)
	testkit.Must(t, err)
	testkit.Close(t, "ends", slices.Concat(slices.Concat(got.Lower, got.Upper)...),
		slices.Concat(slices.Concat(want.Lower, want.Upper)...), 1e-12)
}

// A row without any pseudo-count gives all to one state, and one with tiny ones nearly so.
func TestRowsWithoutDataLeaveAnAnswerOpen(t *testing.T) {
	for _, alpha := range []float64{0, 1e-310, 1e-3} {
		definition := diamond
		definition.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}}
		answer, err := Query(t.Context(), engine, learned(t, definition, nil), diagnosis)
		testkit.Must(t, err)
		testkit.Close(t, "ends", slices.Concat(answer.Lower[0], answer.Upper[0]), []float64{0, 0, 1, 1}, 1e-6)
	}
}

// The answer is the first row of B's table, which the query reaches only through a certain finding.
func TestRemoteTailsAreThoseOfTheBetaDistribution(t *testing.T) {
	p := learned(t, diamond, slices.Repeat([][]model.State{{0, 0, 0, 0}}, 3))
	query := learn.Query{Targets: []int{1}}
	query.Likelihoods = []model.Likelihood{{Node: 0, Weights: []float64{1, 0}}}
	for _, query.Interval = range []float64{0.1, 0.999, 0.9999} {
		got, err := Query(t.Context(), engine, p, query)
		testkit.Must(t, err)
		lower, upper := math.Pow((1-query.Interval)/2, 0.25), math.Pow((1+query.Interval)/2, 0.25) // of Beta(4, 1)
		testkit.Close(t, got.IntervalMethod, []float64{got.Lower[0][0], got.Upper[0][0]}, []float64{lower, upper},
			0.1*(upper-lower))
	}
}

func nodeOf(name string, states int, parents ...string) model.NodeDefinition {
	node := model.NodeDefinition{Name: name, Parents: parents}
	for state := range states {
		node.States = append(node.States, strconv.Itoa(state))
	}
	return node
}

func checkAgainstPlainDraws(t *testing.T, p *learn.Posterior, query learn.Query, draws int) {
	t.Helper()
	got, err := Query(t.Context(), engine, p, query)
	testkit.Must(t, err)
	want := plainly(t, p, query, draws)
	if worst := slices.Max(append(errorsOf(got, &want), 0)); !(worst <= 0.2) {
		t.Errorf("by %s, an end is off by %.3f of its width", got.IntervalMethod, worst)
	}
}

func TestALargeTableAmongSmallOnesIsResolved(t *testing.T) {
	definition := model.Definition{Nodes: []model.NodeDefinition{nodeOf("A", 100), nodeOf("B", 50, "A")}}
	for i := range 900 {
		definition.Nodes = append(definition.Nodes, nodeOf(strconv.Itoa(i), 2))
	}
	checkAgainstPlainDraws(t, learned(t, definition, nil), learn.Query{Targets: []int{1}, Interval: 0.95}, 1500)
}

// The fit gives next to nothing to the last state of A, which the completions of the last row often have.
func TestDrawsOfGapsMayLieFarFromTheFit(t *testing.T) {
	rows := [][]model.State{{0, 0, 0}, {1, gap, 0}, {1, 2, 1}, {gap, 1, 2}}
	for _, alpha := range []float64{0, 1e-9} {
		definition := model.Definition{
			Prior: &model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}},
			Nodes: []model.NodeDefinition{nodeOf("A", 3), nodeOf("B", 3, "A"), nodeOf("C", 3, "B")},
		}
		p := fitted(t, learned(t, definition, rows, 5, 5, 5, 5))
		checkAgainstPlainDraws(t, p, learn.Query{Targets: []int{1, 2}, Interval: 0.95}, 4000)
	}
}

// The answer is 1e-200 times A's first probability, which is Beta(101, 101).
func TestATinyAnswerHasAWidth(t *testing.T) {
	definition := model.Definition{Nodes: slices.Clone(pair.Nodes)}
	definition.Nodes[1].Table, definition.Nodes[1].Fixed = model.Table{{1, 1e-200}, {1, 0}}, true
	p := learned(t, definition, [][]model.State{{0, 0}, {1, 0}}, 100, 100)
	got, err := Query(t.Context(), engine, p, learn.Query{Targets: []int{1}, Interval: 0.95})
	testkit.Must(t, err)
	lower, upper := betaInterval(101, 101, 0.95)
	testkit.Close(t, got.IntervalMethod, []float64{1e200 * got.Lower[0][1], 1e200 * got.Upper[0][1]},
		[]float64{lower, upper}, 0.01)
}

func TestEndsAreInOrderAtLowLevels(t *testing.T) {
	for seed := range 6 {
		p, query := sparseCase(t, seed, model.PriorDefinition{Alpha: &model.Numbers{Number: []float64{1, 20}[seed%2]}})
		query.Targets, query.Interval = query.Targets[:len(query.Targets)>>(seed%2)], []float64{1e-12, 1e-9, 0.01}[seed%3]
		got, err := Query(t.Context(), engine, p, query)
		testkit.Must(t, err)
		uppers := slices.Concat(got.Upper...)
		for i, lower := range slices.Concat(got.Lower...) {
			if !(lower <= uppers[i]) {
				t.Errorf("by %s at %g: from %v to %v", got.IntervalMethod, query.Interval, lower, uppers[i])
			}
		}
	}
}

func TestCellsOfSubnormalProbabilityAreDrawn(t *testing.T) {
	definition := diamond
	definition.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Number: 1e-310}}
	rows := [][]model.State{{0, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 0}}
	query := learn.Query{Targets: []int{3}, Interval: 0.9995}
	checkAgainstPlainDraws(t, learned(t, definition, rows, 3, 3, 3), query, 20_000)
}

func TestOnlyAnswersThatMoveWithTheTablesHaveAWidth(t *testing.T) {
	points := 0
	for seed := range 40 {
		random := nettest.Random(seed)
		definition := nettest.Shape{Nodes: 16, FewestStates: 3, MostStates: 4, MostParents: 2}.Definition(random)
		for range 2 {
			node := &definition.Nodes[random.IntN(16)]
			node.Table, node.Fixed = nil, false
		}
		p := learned(t, definition, nil)
		query := learn.Query{Targets: p.Network.Order, Interval: 0.9}
		query.Observed, query.Do = []model.Assignment{{Node: 1}, {Node: 2}}, []model.Assignment{{Node: 3}}
		query.Likelihoods = []model.Likelihood{{Node: 4, Weights: []float64{3, 0.5, 1, 2}[:p.Network.Arity(4)]}}
		got, err := Query(t.Context(), engine, p, query)
		testkit.Must(t, err)
		want := plainly(t, p, query, 20)
		for i := range query.Targets {
			isPoint, width := got.Lower[i][0] == got.Upper[i][0], math.Abs(want.Upper[i][0]-want.Lower[i][0])
			if isPoint != (width < 1e-13) {
				t.Errorf("seed %d: from %v to %v, but draws span %g", seed, got.Lower[i][0], got.Upper[i][0], width)
			}
			if isPoint {
				points++
			}
		}
	}
	if points < 200 {
		t.Errorf("only %d answers were certain", points)
	}
}
