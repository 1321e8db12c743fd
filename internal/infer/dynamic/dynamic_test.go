package dynamic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestScoresAreThoseOfTheUnrolledNetwork(t *testing.T) {
	eachCase(t, func(t *testing.T, _ *rand.Rand, net nettest.Net, sequences model.Rows) {
		answers, err := modelOf(net).Score(t.Context(), sequences, true)
		testkit.Must(t, err)
		nodes := len(net.Step().Nodes)
		for i := range sequences.Len() {
			sequence, position, before := sequences.Row(i), sequences.Start(i)/nodes+1, 0.0
			for end := 2 * nodes; end <= len(sequence); end += nodes {
				after := math.Log(net.Unroll(sequence[:end]).Total)
				if math.IsInf(after, -1) {
					break
				}
				testkit.Close(t, "a step's score", answers.StepScores[position:][:1], []float64{after - before}, 1e-11)
				position++
				before = after
			}
			got := []float64{answers.LogLikelihoods[i], float64(answers.FailedFrom[i])}
			testkit.Close(t, "the total, and where it failed", got, []float64{before, float64(position)}, 1e-11)
		}
	})
}

// evidenceFor returns the cells of a sequence that the answer to a question at a step is given.
func evidenceFor(q Question, sequence []model.State, nodes, step int) []model.State {
	if q.Smooth {
		return sequence
	}
	evidence := slices.Clone(sequence[:(step+2)*nodes])
	for _, node := range q.Targets {
		if q.Hide {
			evidence[(step+1)*nodes+node] = model.Missing
		}
	}
	return evidence
}

func TestMarginalsAreThoseOfTheUnrolledNetwork(t *testing.T) {
	eachCase(t, func(t *testing.T, random *rand.Rand, net nettest.Net, sequences model.Rows) {
		nodes := len(net.Step().Nodes)
		for _, q := range []Question{{}, {Hide: true}, {Smooth: true}, {Last: 1}} {
			q.Targets = random.Perm(nodes)[:1+random.IntN(2)]
			answers, err := modelOf(net).Predict(t.Context(), sequences, q)
			testkit.Must(t, err)
			for i := range sequences.Len() {
				from, to := sequences.Start(i)/nodes+1, sequences.Start(i+1)/nodes
				for position := max(from, q.Last*(to-1)); position < to; position++ {
					want := net.Unroll(evidenceFor(q, sequences.Row(i), nodes, position-from))
					if failed := position >= answers.FailedFrom[i]; failed != (want.Total == 0) {
						t.Fatalf("%+v: step %d of sequence %d has the probability %v", q, position-from, i, want.Total)
					}
					for target := 0; target < len(q.Targets) && want.Total > 0; target++ {
						arity := net.Arity(q.Targets[target])
						got := answers.Marginals[target][q.Place(i, position, to)*arity:][:arity]
						testkit.Close(t, fmt.Sprintf("%+v", q), got, want.Marginal(position-from, q.Targets[target]), 1e-11)
					}
				}
			}
		}
	})
}

func TestImputedPathsAreTheMostProbable(t *testing.T) {
	eachCase(t, func(t *testing.T, _ *rand.Rand, net nettest.Net, sequences model.Rows) {
		filled, nodes := sequences, len(net.Step().Nodes)
		filled.Cells = slices.Clone(sequences.Cells)
		answers, err := modelOf(net).Impute(t.Context(), filled)
		testkit.Must(t, err)
		for i := range sequences.Len() {
			best := net.Unroll(sequences.Row(i)).Best
			if failed := answers.FailedFrom[i] == sequences.Start(i)/nodes+1; failed != (best == 0) {
				t.Fatalf("sequence %d fails from %d, and its best path has %v", i, answers.FailedFrom[i], best)
			}
			if best == 0 {
				continue
			}
			testkit.Close(t, "the path", []float64{net.Unroll(filled.Row(i)).Total / best}, []float64{1}, 1e-11)
			for at, state := range filled.Row(i)[nodes:] {
				if given := sequences.Row(i)[nodes+at]; state == model.Missing || given != model.Missing && given != state {
					t.Fatalf("%v became %v", sequences.Row(i), filled.Row(i))
				}
			}
		}
	})
}

func newExpectation(t testing.TB, net nettest.Net, sequences model.Rows) *Expectation {
	x, err := NewExpectation(t.Context(), modelOf(net).Engine, net.Network, sequences)
	testkit.Must(t, err)
	t.Cleanup(x.Close)
	return x
}

func TestExpectedAndDrawnCountsAreThoseOfTheUnrolledNetwork(t *testing.T) {
	const copies = 1e9 // so many draws of each sequence come near its expected counts
	eachCase(t, func(t *testing.T, _ *rand.Rand, net nettest.Net, all model.Rows) {
		var possible model.Rows
		want, logLikelihood, cells := make([]float64, net.Cells()), 0.0, 0.0
		for sequence, weight := range all.All() {
			cells += weight * float64(len(sequence)-len(net.Step().Nodes))
			if u := net.Unroll(sequence); u.Total > 0 {
				possible.Append(sequence, weight*copies)
				floats.AddScaled(want, weight/u.Total, u.Counts)
				logLikelihood += weight * math.Log(u.Total)
			}
		}
		x, counts := newExpectation(t, net, possible), infer.NewFlatTables(net.Network)
		likelihood, err := x.Expect(t.Context(), flatTables(net), counts)
		testkit.Must(t, err)
		floats.Scale(1/copies, counts.Cells)
		testkit.Close(t, "counts", counts.Cells, want, 1e-10)
		testkit.Close(t, "log-likelihood", []float64{likelihood.Log() / copies}, []float64{logLikelihood}, 1e-10)

		testkit.Must(t, x.Draw(t.Context(), flatTables(net), counts, 1))
		floats.Scale(1/copies, counts.Cells)
		testkit.Close(t, "drawn counts", counts.Cells, want, 1e-3)

		likelihood, err = newExpectation(t, net, all).Expect(t.Context(), flatTables(net), counts)
		if err != nil || likelihood.Impossible != (possible.Len() < all.Len()) {
			t.Fatalf("got %+v, %v", likelihood, err)
		}
		testkit.Close(t, "the total count, with impossible sequences", []float64{floats.Sum(counts.Cells)},
			[]float64{cells}, 1e-8)
	})
}

func hiddenMarkov(initial model.Row, moves, emissions model.Table) nettest.Net {
	names := func(count int) (states []string) {
		for i := range count {
			states = append(states, fmt.Sprint(i))
		}
		return states
	}
	return nettest.NetOf(model.Definition{Nodes: []model.NodeDefinition{
		{Name: "State", States: names(len(moves)), Previous: []string{"State"}, Table: moves, Fixed: true,
			Initial: &model.InitialDefinition{Table: model.Table{initial}, Fixed: true}},
		{Name: "Seen", States: names(len(emissions[0])), Parents: []string{"State"}, Table: emissions, Fixed: true},
	}})
}

// After 1,000 heads the first coin has a probability near 1e-954. Then come 1,001 tails.
func TestAStateThatNoFloatHoldsComesBack(t *testing.T) {
	net := hiddenMarkov(model.Row{0.5, 0.5}, model.Table{{1, 0}, {0, 1}}, model.Table{{0.1, 0.9}, {0.9, 0.1}})
	var sequences model.Rows
	sequences.Append(slices.Concat([]model.State{model.Missing, model.Missing},
		slices.Repeat([]model.State{model.Missing, 0}, 1000), slices.Repeat([]model.State{model.Missing, 1}, 1001)), 1)
	smoothed, err := modelOf(net).Predict(t.Context(), sequences, Question{Targets: []int{0}, Smooth: true})
	testkit.Must(t, err)
	testkit.Close(t, "marginals", smoothed.Marginals[0][2:], slices.Repeat([]float64{0.9, 0.1}, 2001), 1e-9)

	counts := infer.NewFlatTables(net.Network)
	likelihood, err := newExpectation(t, net, sequences).Expect(t.Context(), flatTables(net), counts)
	testkit.Must(t, err)
	testkit.Close(t, "moves", counts.Table(0), []float64{1800, 0, 0, 200}, 1e-9)
	testkit.Close(t, "likelihood", []float64{likelihood.Log()}, []float64{1000*math.Log(0.09) + math.Log(0.5)}, 1e-12)
}

func randomHiddenMarkov(states, sequenceCount, steps int) (net nettest.Net, sequences model.Rows) {
	random := nettest.Random(states)
	var moves, emissions model.Table
	for range states {
		moves = append(moves, nettest.Shape{}.Row(random, states))
		emissions = append(emissions, nettest.Shape{}.Row(random, 12))
	}
	net = hiddenMarkov(moves[0], moves, emissions)
	for range sequenceCount {
		sequence := simulate(net, steps, random.Uint64())
		for at := 0; at < len(sequence); at += 2 {
			sequence[at] = model.Missing
		}
		sequences.Append(sequence, 0.7)
	}
	return net, sequences
}

func TestLongSequencesCountAlikeWithAndWithoutMatrices(t *testing.T) {
	defer func(cells, segment int) { mostCellsPerStep, shortestSegment = cells, segment }(
		mostCellsPerStep, shortestSegment)
	net, sequences := randomHiddenMarkov(19, 2, 3000)
	var results [2][]float64
	for i := range results {
		mostCellsPerStep, shortestSegment = 64*i, 1<<(20-10*i)
		counts := infer.NewFlatTables(net.Network)
		likelihood, err := newExpectation(t, net, sequences).Expect(t.Context(), flatTables(net), counts)
		testkit.Must(t, err)
		results[i] = append(counts.Cells, likelihood.Log())
	}
	testkit.Close(t, "counts and likelihood", results[1], results[0], 1e-10)
}

func TestDrawsDoNotDependOnTheCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	net, sequences := randomHiddenMarkov(3, 300, 20)
	var results [2][]float64
	for i := range results {
		runtime.GOMAXPROCS(1 + 4*i)
		counts := infer.NewFlatTables(net.Network)
		testkit.Must(t, newExpectation(t, net, sequences).Draw(t.Context(), flatTables(net), counts, 7))
		results[i] = counts.Cells
	}
	testkit.Close(t, "counts", results[1], results[0], 0)
}

func TestOnlyTheUnobservedPartOfAnInterfaceMustFit(t *testing.T) {
	const chains = 40
	var definition model.Definition
	for i := range chains {
		name := fmt.Sprint("Chain", i)
		definition.Nodes = append(definition.Nodes,
			model.NodeDefinition{Name: name, States: []string{"a", "b"}, Previous: []string{name}})
	}
	network, err := definition.Network(model.NoLimits)
	testkit.Must(t, err)
	for gaps, fits := range map[int]bool{5: true, chains: false} {
		sequence := make([]model.State, 4*chains)
		model.Fill(sequence[:chains], model.Missing)
		model.Fill(sequence[2*chains:][:gaps], model.Missing)
		var sequences model.Rows
		sequences.Append(sequence, 1)
		err := Check(t.Context(), infer.NewEngine(infer.DefaultOptions), network, sequences)
		if (err == nil) != fits || !fits && model.CodeOf(err) != model.TooComplex {
			t.Errorf("%d gaps gave %v", gaps, err)
		}
	}
}

func TestAForecastIgnoresTheNodesBelowItsTargets(t *testing.T) {
	lattice := nettest.Lattice(40)
	definition := lattice.Definition()
	for i := range definition.Nodes {
		definition.Nodes[i].Fixed = true
		for row := range slices.Chunk(lattice.Tables[i], 2) {
			definition.Nodes[i].Table = append(definition.Nodes[i].Table, row)
		}
	}
	root := &definition.Nodes[0]
	root.Previous, root.Table = []string{root.Name}, model.Table{{0.9, 0.1}, {0.3, 0.7}}
	root.Initial = &model.InitialDefinition{Table: model.Table{{0.5, 0.5}}, Fixed: true}
	sequence := slices.Repeat([]model.State{model.Missing}, 4*len(definition.Nodes))
	sequence[len(definition.Nodes)] = 0
	var sequences model.Rows
	sequences.Append(sequence, 1)
	got, err := modelOf(nettest.NetOf(definition)).Predict(t.Context(), sequences, Question{Targets: []int{1}, Last: 2})
	testkit.Must(t, err)
	testkit.Close(t, "forecasts", got.Marginals[0], []float64{0.74, 0.26, 0.704, 0.296}, 1e-12)
}

func TestSimulatedStepsFollowTheirTables(t *testing.T) {
	shape := nettest.Shape{Nodes: 3, FewestStates: 2, MostStates: 3, MostParents: 2, Zeros: 0.2}
	net := shape.DynamicNet(nettest.Random(3))
	counts := make([]float64, net.Cells())
	for seed := range 5000 {
		u := net.Unroll(simulate(net, 3, infer.Stream(1, uint64(seed))))
		floats.AddScaled(counts, 1/u.Total, u.Counts)
	}
	for node := range net.Network.Tables() {
		for cell, p := range net.Tables[node] {
			row := counts[net.Offset(node)+cell-cell%net.Arity(node):][:net.Arity(node)]
			n, seen := floats.Sum(row), row[cell%len(row)]
			if !(math.Abs(seen-n*p) <= 5*math.Sqrt(n*p*(1-p))+1e-6) {
				t.Errorf("a cell of probability %v was drawn %v times in %v", p, seen, n)
			}
		}
	}
}

// BenchmarkExpect times the E-step of a hidden Markov model on 1M steps.
func BenchmarkExpect(b *testing.B) {
	for _, size := range [][2]int{{2, 1000}, {8, 1000}, {32, 1000}, {8, 1}, {8, 1_000_000}} {
		b.Run(fmt.Sprintf("%d states, %d sequences", size[0], size[1]), func(b *testing.B) {
			net, sequences := randomHiddenMarkov(size[0], size[1], 1_000_000/size[1])
			x, counts := newExpectation(b, net, sequences), infer.NewFlatTables(net.Network)
			for b.Loop() {
				_, err := x.Expect(b.Context(), flatTables(net), counts)
				testkit.Must(b, err)
			}
		})
	}
}
