package cutset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func within(bytes int64) *infer.Engine { return infer.NewEngine(infer.Options{QueryBytes: bytes}) }

// grid is a lattice with random tables.
func grid(random *rand.Rand, side int) nettest.Net {
	net := nettest.Lattice(side)
	for node := range net.Tables {
		net.Tables[node] = nil
		for range net.TableSize(node) / 2 {
			p := random.Float64()
			net.Tables[node] = append(net.Tables[node], p, 1-p)
		}
	}
	return net
}

// askAll observes about a fifth of a drawn row.
func askAll(random *rand.Rand, net nettest.Net) infer.Question {
	row := net.Sample(random, 1, 0.8)[0]
	return infer.Question{Evidence: nettest.Observing(row), Targets: net.Order, LogEvidence: true}
}

func TestEstimatesAgreeWithEnumeration(t *testing.T) {
	shapes := []nettest.Shape{nettest.Awkward, {Nodes: 9, FewestStates: 2, MostStates: 4, MostParents: 3, Zeros: 0.3}}
	for seed := range 300 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := nettest.Random(seed)
			net := shapes[seed%2].Net(random)
			question := infer.Question{
				Evidence: net.RandomEvidence(random), Targets: random.Perm(len(net.Nodes))[:3],
				Joint: seed%3 > 0, LogEvidence: true,
			}
			tables, want := []infer.Tables{net, net.Indexed()}[random.IntN(2)], net.Enumerate(question.Evidence)
			got, err := within(1<<random.IntN(10)).Estimate(t.Context(), net.Network, tables, question, 5000, 1)
			if want.Total == 0 {
				if model.CodeOf(err) != model.ImpossibleEvidence {
					t.Fatalf("impossible evidence gave %v", err)
				}
				return
			}
			testkit.Must(t, err)
			for i, node := range question.Targets {
				for state, p := range want.Joint(node) {
					if se := got.StandardErrors[i][state]; !(math.Abs(got.Marginals[i][state]-p) <= 5*se+1e-9 && se < 0.02) {
						t.Fatalf("estimated %v ± %v, want %v", got.Marginals[i][state], se, p)
					}
				}
			}
			testkit.Close(t, "log evidence", []float64{got.LogEvidence}, []float64{math.Log(want.Total)}, 0.03)
			if question.Joint {
				testkit.Close(t, "joint", got.Joint, want.Joint(question.Targets...), 0.03)
			}
		})
	}
}

// The memory is so small that the proposals are far from exact.
func TestStandardErrorsCoverTheTruth(t *testing.T) {
	sparse := nettest.Shape{Nodes: 50, FewestStates: 2, MostStates: 3, MostParents: 4, Zeros: 0.3}
	var sampled, beyondOne, beyondTwo, worst, logEvidence float64
	for seed := range 30 {
		random := nettest.Random(seed)
		net := sparse.Net(random)
		if seed%2 == 0 {
			net = grid(random, 11)
		}
		question := askAll(random, net)
		want, err := within(1<<30).Ask(t.Context(), net.Network, net, question)
		testkit.Must(t, err)
		got, err := within(2000).Estimate(t.Context(), net.Network, net, question, 2500, random.Uint64())
		testkit.Must(t, err)
		logEvidence += (got.LogEvidence - want.LogEvidence) / 30
		for i, marginal := range want.Marginals {
			miss, se := math.Abs(got.Marginals[i][0]-marginal[0]), got.StandardErrors[i][0]
			worst = max(worst, miss/(se+1e-9))
			if se < 0.003 { // mostly the allowance for what was never drawn
				continue
			}
			sampled++
			if miss > se {
				beyondOne++
			}
			if miss > 2*se {
				beyondTwo++
			}
		}
	}
	one, two := beyondOne/sampled, beyondTwo/sampled
	if !(sampled > 500 && one > 0.02 && one < 0.32 && two < 0.046 && worst < 5) {
		t.Errorf("of %v estimates, %v miss by one standard error, %v by two, and the worst by %v", sampled, one, two, worst)
	}
	testkit.Close(t, "mean error of the log evidence", []float64{logEvidence}, []float64{0}, 0.015)
}

// Independent samples would miss by about 0.8 standard errors on average, and a bias would not average out.
func TestEvenlySpreadSamplesErrLessAndWithoutBias(t *testing.T) {
	const runs = 40
	random := nettest.Random(3)
	net := grid(random, 9)
	question := askAll(random, net)
	want, err := within(1<<30).Ask(t.Context(), net.Network, net, question)
	testkit.Must(t, err)
	var missed, stated float64
	biases := make([]float64, len(want.Marginals))
	for seed := range uint64(runs) {
		got, err := within(500).Estimate(t.Context(), net.Network, net, question, 1000, seed)
		testkit.Must(t, err)
		for i, marginal := range want.Marginals {
			missed += math.Abs(got.Marginals[i][0] - marginal[0])
			stated += got.StandardErrors[i][0]
			biases[i] += (got.Marginals[i][0] - marginal[0]) / runs
		}
	}
	if !(missed < 0.6*stated) {
		t.Errorf("the estimates miss by %v standard errors on average", missed/stated)
	}
	testkit.Close(t, "biases", biases, make([]float64, len(biases)), 0.006)
}

// Evidence that cuts no loop, with next to no memory, leaves few samples effective.
func TestUnevenWeightsAreMadeUpForByMoreSamples(t *testing.T) {
	const cases = 6
	worst := 0.0
	for seed := range cases {
		random := nettest.Random(seed)
		net := grid(random, 13)
		question := infer.Question{Targets: net.Order}
		for node := range net.Nodes {
			for row := range slices.Chunk(net.Tables[node], 2) { // nearly deterministic
				row[0] = 0.02 + 0.96*math.Round(row[0])
				row[1] = 1 - row[0]
			}
			weights := []float64{math.Exp(2 * random.NormFloat64()), 1}
			question.Likelihoods = append(question.Likelihoods, model.Likelihood{Node: node, Weights: weights})
		}
		want, err := within(1<<30).Ask(t.Context(), net.Network, net, question)
		testkit.Must(t, err)
		got, err := within(100).Estimate(t.Context(), net.Network, net, question, 500, 1)
		testkit.Must(t, err)
		worst += floats.Distance(slices.Concat(got.Marginals...), slices.Concat(want.Marginals...), math.Inf(1)) / cases
	}
	if worst > 0.09 { // 500 samples alone give 0.15
		t.Errorf("the largest error is %v on average", worst)
	}
}

func TestAGridPastTheLimitIsCloseOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	random := nettest.Random(1)
	net := grid(random, 18)
	question := askAll(random, net)
	want, err := within(1<<30).Ask(t.Context(), net.Network, net, question)
	testkit.Must(t, err)
	var got [2]infer.Result
	for i, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		got[i], err = within(256<<10).Estimate(t.Context(), net.Network, net, question, 10_000, 1)
		testkit.Must(t, err)
	}
	for i := range want.Marginals {
		testkit.Close(t, "marginal", got[0].Marginals[i], want.Marginals[i], 0.02)
	}
	if !reflect.DeepEqual(got[0], got[1]) || got[0].StandardErrors[170][0] == 0 {
		t.Error("the answers differ, or were not sampled")
	}
}

// No order of this lattice can be run. Its tables favour neither state, so neither does the evidence.
func TestALatticeBeyondAnyMemory(t *testing.T) {
	net := nettest.Lattice(45)
	last := len(net.Nodes) - 1
	question := infer.Question{Targets: []int{0}, LogEvidence: true}
	question.Observed = []model.Assignment{{Node: last}}
	got, err := within(1<<16).Estimate(t.Context(), net.Network, net, question, 1000, 1)
	testkit.Must(t, err)
	testkit.Close(t, "log evidence", []float64{got.LogEvidence}, []float64{math.Log(0.5)}, 0.05)
	if se := got.StandardErrors[0][0]; se == 0 || se > 0.02 {
		t.Errorf("the standard error is %v", se)
	}
}

func TestEvidenceTooRareForPlainArithmetic(t *testing.T) {
	random := nettest.Random(2)
	net := grid(random, 8)
	question := infer.Question{Targets: net.Order, LogEvidence: true}
	for node := 1; node < len(net.Nodes); node += 9 { // each must be in a state that it almost never is in
		for row := 0; row < len(net.Tables[node]); row += 2 {
			net.Tables[node][row], net.Tables[node][row+1] = 1e-60*net.Tables[node][row], 1
		}
		question.Likelihoods = append(question.Likelihoods, model.Likelihood{Node: node, Weights: []float64{1, 1e-60}})
	}
	want, err := within(1<<30).Ask(t.Context(), net.Network, net, question)
	testkit.Must(t, err)
	got, err := within(2000).Estimate(t.Context(), net.Network, net, question, 5000, 1)
	testkit.Must(t, err)
	testkit.Close(t, "log evidence", []float64{got.LogEvidence - want.LogEvidence}, []float64{0}, 0.05)
	for i := range want.Marginals {
		testkit.Close(t, "marginal", got.Marginals[i], want.Marginals[i], 0.04)
	}
}

func TestOneSampleDoesNotLookCertain(t *testing.T) {
	net := nettest.Lattice(6)
	got, err := within(500).Estimate(t.Context(), net.Network, net, infer.Question{Targets: []int{35}}, 1, 1)
	testkit.Must(t, err)
	if se := got.StandardErrors[0][0]; se < 0.4 {
		t.Errorf("one sample has a standard error of %v", se)
	}
}

func BenchmarkGrids(b *testing.B) {
	for _, side := range []int{18, 40} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			random := nettest.Random(1)
			net, engine := grid(random, side), within(256<<10)
			for b.Loop() {
				_, err := engine.Estimate(b.Context(), net.Network, net, askAll(random, net), 10_000, 1)
				testkit.Must(b, err)
			}
		})
	}
}
