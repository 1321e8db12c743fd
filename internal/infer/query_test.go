package infer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

type caseCheck func(t *testing.T, random *rand.Rand, net nettest.Net, evidence model.Evidence, want nettest.Worlds)

// eachCase calls check with random networks and evidence. Some networks have buckets of many tiles.
func eachCase(t *testing.T, count int, check caseCheck) {
	t.Helper()
	for seed := range count {
		random, shape := nettest.Random(seed), nettest.Awkward
		if seed%20 == 0 {
			shape = nettest.Shape{Nodes: 8, FewestStates: 3, MostStates: 5, MostParents: 6, Zeros: 0.05 + float64(seed%40)/30}
		} else if seed%3 == 0 {
			shape = nettest.Shape{Nodes: 5, FewestStates: 3, MostStates: 7, MostParents: 3, Zeros: 0.6}
		}
		net := shape.Net(random)
		evidence := net.RandomEvidence(random)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, random, net, evidence, net.Enumerate(evidence)) })
	}
}

// possible reports whether there is an answer to check, having checked the error.
func possible(t *testing.T, err error, want nettest.Worlds) bool {
	t.Helper()
	if want.Total > 0 {
		testkit.Must(t, err)
	} else if model.CodeOf(err) != model.ImpossibleEvidence {
		t.Fatalf("impossible evidence gave %v", err)
	}
	return want.Total > 0
}

func TestAnswersAgreeWithEnumeration(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	eachCase(t, 400, func(t *testing.T, random *rand.Rand, net nettest.Net, evidence model.Evidence, want nettest.Worlds) {
		for _, count := range []int{1, 3, len(net.Nodes)} {
			question := Question{Evidence: evidence, Targets: random.Perm(len(net.Nodes))[:count], Joint: count == 3,
				LogEvidence: random.IntN(2) == 0}
			for round := range 6 { // each way planned, planned and cached, and taken from the cache
				got, err := engine.Ask(t.Context(), net.Network, []Tables{net, net.Indexed()}[round%2], question)
				if possible(t, err, want) {
					checkResult(t, question, got, want)
				}
			}
		}
	})
	if stats := engine.Stats(); stats.PlanHits == 0 || stats.PlanBytes == 0 {
		t.Errorf("no plan was reused: %+v", stats)
	}
}

func checkResult(t *testing.T, question Question, got Result, want nettest.Worlds) {
	t.Helper()
	for i, node := range question.Targets {
		testkit.Close(t, "marginal", got.Marginals[i], want.Joint(node), 1e-11)
	}
	if question.Joint {
		testkit.Close(t, "joint", got.Joint, want.Joint(question.Targets...), 1e-11)
	}
	if question.LogEvidence {
		testkit.Close(t, "log evidence", []float64{got.LogEvidence}, []float64{math.Log(want.Total)}, 1e-11)
	}
}

// star is a class with children of which the first half speak for one state, far
// beyond a float's range, and the second half take that back.
func star(children int) (nettest.Net, model.Evidence) {
	nodes := []model.NodeDefinition{{Name: "class", States: []string{"x", "y"}, Table: model.Table{{0.3, 0.7}}}}
	var evidence model.Evidence
	for i := range children {
		table := model.Table{{0.1, 0.9}, {0.01, 0.99}}
		if i >= children/2 {
			table[0], table[1] = table[1], table[0]
		}
		nodes = append(nodes, model.NodeDefinition{Name: fmt.Sprint(i), States: []string{"on", "off"},
			Parents: []string{"class"}, Table: table})
		evidence.Observed = append(evidence.Observed, model.Assignment{Node: i + 1})
	}
	nodes = append(nodes, model.NodeDefinition{Name: "unseen", States: []string{"on", "off"}, Parents: []string{"class"},
		Table: model.Table{{1, 0}, {0.5, 0.5}}})
	return nettest.NetOf(model.Definition{Nodes: nodes}), evidence
}

func TestThousandsOfObservationsDoNotUnderflow(t *testing.T) {
	net, evidence := star(3000)
	engine, logEvidence := NewEngine(DefaultOptions), 1500*math.Log(0.001)
	got, err := engine.Ask(t.Context(), net.Network, net,
		Question{Evidence: evidence, Targets: []int{0, 3001}, LogEvidence: true})
	testkit.Must(t, err)
	testkit.Close(t, "answer", []float64{got.Marginals[0][0], got.Marginals[1][0], got.LogEvidence},
		[]float64{0.3, 0.65, logEvidence}, 1e-9)
	states, logProbability, err := engine.MostProbable(t.Context(), net.Network, net, evidence, net.Order)
	testkit.Must(t, err)
	testkit.Close(t, "most probable", []float64{float64(states[0]), logProbability},
		[]float64{1, logEvidence + math.Log(0.35)}, 1e-9)
}

func TestMoreVariablesThanTheBitMatrixHolds(t *testing.T) {
	net, _ := star(9000)
	got, err := NewEngine(DefaultOptions).Ask(t.Context(), net.Network, net, Question{Targets: net.Order})
	testkit.Must(t, err)
	testkit.Close(t, "a child", got.Marginals[1], []float64{0.037, 0.963}, 1e-12)
}

func TestResultsDoNotDependOnTheNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	net, evidence := nettest.Lattice(15), model.Evidence{Observed: []model.Assignment{{Node: 224}}}
	question := Question{Targets: net.Order, Evidence: evidence, LogEvidence: true}
	rows := net.Sample(nettest.Random(1), 300, 0.1)
	var exact [2]Result
	var drawn [2]FlatTables
	for i, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		engine := NewEngine(DefaultOptions)
		var err error
		exact[i], err = engine.Ask(t.Context(), net.Network, net, question)
		testkit.Must(t, err)
		options := ExpectationOptions{Reproducible: true}
		expectation, err := engine.NewExpectation(t.Context(), net.Network, weighted(rows, 1), options)
		testkit.Must(t, err)
		drawn[i] = NewFlatTables(net.Network)
		testkit.Must(t, expectation.Draw(t.Context(), flat(net), drawn[i], 1))
	}
	testkit.Close(t, "log evidence", []float64{exact[1].LogEvidence}, []float64{math.Log(0.5)}, 1e-12)
	if !reflect.DeepEqual(exact[0], exact[1]) {
		t.Error("an answer differs")
	}
	if !slices.Equal(drawn[0].Cells, drawn[1].Cells) {
		t.Error("the drawn gaps differ")
	}
}

func TestMostProbableAgreesWithEnumeration(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	eachCase(t, 500, func(t *testing.T, random *rand.Rand, net nettest.Net, evidence model.Evidence, want nettest.Worlds) {
		targets, tables := random.Perm(len(net.Nodes))[:min(1+random.IntN(9), len(net.Nodes))],
			[]Tables{net, net.Indexed()}[random.IntN(2)]
		states, logProbability, err := engine.MostProbable(t.Context(), net.Network, tables, evidence, targets)
		if !possible(t, err, want) {
			return
		}
		joint, cell := want.Joint(targets...), 0
		for i, node := range targets {
			cell = cell*net.Arity(node) + int(states[i])
		}
		best := slices.Max(joint)
		testkit.Close(t, "best", []float64{joint[cell], logProbability}, []float64{best, math.Log(best * want.Total)}, 1e-11)
	})
}

func TestCliquesOfAChain(t *testing.T) {
	net := largeNetwork(11, func(node int) []int { return []int{node - 1} }) // and one node apart
	nodes, cells, err := NewEngine(DefaultOptions).Cliques(t.Context(), net.Network)
	testkit.Must(t, err)
	if len(nodes) != 11 || cells != 9*4+2+2 {
		t.Errorf("%v has %v cells", nodes, cells)
	}
}

func TestRefusals(t *testing.T) {
	net, engine := nettest.Lattice(40), NewEngine(DefaultOptions)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	first := []model.Assignment{{Node: 0}}
	for code, question := range map[model.Code]Question{
		model.TooComplex: {Targets: []int{1599}},
		model.Invalid:    {Targets: []int{1}, Evidence: model.Evidence{Observed: first, Do: first}},
	} {
		if _, err := engine.Ask(t.Context(), net.Network, net, question); model.CodeOf(err) != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
	if _, err := engine.Ask(t.Context(), net.Network, net,
		Question{Targets: net.Order[:40], Joint: true}); model.CodeOf(err) != model.TooComplex {
		t.Errorf("a joint of 2^40 cells gave %v", err)
	}
	if _, err := engine.Ask(cancelled, net.Network, net, Question{Targets: []int{50}}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled query gave %v", err)
	}
}

// A bucket skips the tiles in which a factor is 0, even all those of one part of its message.
func TestTilesOfZerosAreSkipped(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	for seed := range 60 {
		random := nettest.Random(seed)
		var nodes []model.NodeDefinition
		var parents []string
		for i, rows := 0, 1; i < 5; i++ { // a clique, of which three nodes fill a tile
			node := model.NodeDefinition{Name: fmt.Sprint(i), States: strings.Split("abcdefgh", ""), Parents: parents}
			for range rows {
				node.Table = append(node.Table, nettest.Shape{Zeros: float64(seed%2) * 0.9}.Row(random, len(node.States)))
			}
			nodes = slices.Insert(nodes, random.IntN(i+1), node)
			parents, rows = slices.Insert(slices.Clone(parents), random.IntN(i+1), node.Name), rows*len(node.States)
		}
		net := nettest.NetOf(model.Definition{Nodes: nodes})
		evidence := model.Evidence{Likelihoods: []model.Likelihood{{Node: net.Order[4],
			Weights: nettest.Shape{}.Row(random, 8)}}}
		got, err := engine.Ask(t.Context(), net.Network, net, Question{Evidence: evidence, Targets: net.Order})
		testkit.Must(t, err)
		want := net.Enumerate(evidence)
		for i, node := range net.Order {
			testkit.Close(t, "marginal", got.Marginals[i], want.Joint(node), 1e-12)
		}
	}
}
