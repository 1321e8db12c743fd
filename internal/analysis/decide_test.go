package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// randomDiagram turns some nodes of a random network into decisions, and adds utilities.
func randomDiagram(random *rand.Rand, shape nettest.Shape, decisions int) model.Definition {
	nodes := shape.Definition(random).Nodes
	for i := range decisions {
		nodes[i].Kind, nodes[i].Table, nodes[i].Fixed = model.DecisionNode, nil, false
	}
	for i := range random.IntN(4) + 1 {
		utility, cells := model.NodeDefinition{Name: fmt.Sprint("U", i), Kind: model.UtilityNode}, 1
		for _, parent := range random.Perm(shape.Nodes)[:random.IntN(4)] {
			utility.Parents = append(utility.Parents, nodes[parent].Name)
			cells *= len(nodes[parent].States)
		}
		for range cells {
			utility.Utilities = append(utility.Utilities, float64(random.IntN(21)-12))
		}
		nodes = append(nodes, utility)
	}
	if random.IntN(3) == 0 {
		nodes = append(nodes, faintSign(nodes[shape.Nodes-1]))
	}
	return model.Definition{Nodes: nodes}
}

// policySearch tries policies on all worlds of a diagram.
type policySearch struct {
	net    nettest.Net
	worlds nettest.Worlds
	total  float64 // the probability of the evidence
	set    map[int]bool
	open   []int
	known  [][]int // by position among the open: all that is known
}

func newPolicySearch(net nettest.Net, evidence model.Evidence, alsoKnown ...int) *policySearch {
	s := &policySearch{net: net, worlds: net.Enumerate(evidence), set: map[int]bool{}}
	for _, a := range evidence.Do {
		s.set[a.Node] = true
	}
	untaken := slices.DeleteFunc(slices.Clone(net.Decisions), func(node int) bool { return s.set[node] })
	for len(untaken) > 0 {
		next := slices.IndexFunc(untaken, func(node int) bool { return !s.isBelow(node, untaken) })
		alsoKnown = slices.Concat(alsoKnown, net.Nodes[untaken[next]].Known)
		s.open, s.known = append(s.open, untaken[next]), append(s.known, alsoKnown)
		alsoKnown = append(slices.Clone(alsoKnown), untaken[next])
		untaken = slices.Delete(untaken, next, next+1)
	}
	s.total = s.worlds.Total / net.Configurations(s.open)
	return s
}

func (s *policySearch) isBelow(node int, nodes []int) bool {
	return !s.set[node] && slices.ContainsFunc(s.net.Nodes[node].Arrows(), func(parent int) bool {
		return slices.Contains(nodes, parent) || s.isBelow(parent, nodes)
	})
}

func (s *policySearch) configuration(world int, nodes []int) (cell int) {
	for _, node := range nodes {
		cell = cell*s.net.Arity(node) + int(s.worlds.Rows[world][node])
	}
	return cell
}

func (s *policySearch) where(keep func(world int) bool) (worlds []int) {
	for world := range s.worlds.Rows {
		if keep(world) {
			worlds = append(worlds, world)
		}
	}
	return worlds
}

// best returns some worlds' part of the highest expected utility, from the decision at a position on. As
// nothing is forgotten, the cases of a policy share no world, so each can try all its choices by itself.
func (s *policySearch) best(worlds []int, position int) (sum float64) {
	if position == len(s.open) {
		for _, world := range worlds {
			for _, utility := range s.net.Utilities {
				sum += s.worlds.Weights[world] / s.total * utility.Values[s.configuration(world, utility.Parents)]
			}
		}
		return sum
	}
	decision, cases := s.open[position], map[int][][]int{}
	for _, world := range worlds {
		known := s.configuration(world, s.known[position])
		if cases[known] == nil {
			cases[known] = make([][]int, s.net.Arity(decision))
		}
		choice := s.worlds.Rows[world][decision]
		cases[known][choice] = append(cases[known][choice], world)
	}
	for _, choices := range cases {
		best := math.Inf(-1)
		for _, chosen := range choices {
			best = max(best, s.best(chosen, position+1))
		}
		sum += best
	}
	return sum
}

func (s *policySearch) highest() float64 { return s.best(s.where(func(int) bool { return true }), 0) }

func (s *policySearch) check(t *testing.T, got *Strategy) {
	t.Helper()
	if !slices.Equal(got.Decisions, s.open) {
		t.Fatalf("the decisions are %v, want %v", got.Decisions, s.open)
	}
	followed := s.where(func(world int) bool {
		for position, policy := range got.Policies {
			if policy.Choices[s.configuration(world, policy.Given)] != s.worlds.Rows[world][s.open[position]] {
				return false
			}
		}
		return true
	})
	for position, policy := range got.Policies {
		if slices.ContainsFunc(policy.Given, func(node int) bool { return !slices.Contains(s.known[position], node) }) {
			t.Fatalf("policy %d is given %v, but knows %v", position, policy.Given, s.known[position])
		}
	}
	highest := s.highest()
	testkit.Close(t, "stated and achieved", []float64{got.ExpectedUtility, s.best(followed, len(s.open))},
		[]float64{highest, highest}, 1e-10)
	for node := range s.net.Nodes {
		want := make([]float64, s.net.Arity(node))
		for _, world := range followed {
			want[s.worlds.Rows[world][node]] += s.worlds.Weights[world] / s.total
		}
		testkit.Close(t, "marginal", got.Marginals[node], want, 1e-10)
	}
	var options []float64
	for state := 0; len(s.open) > 0 && state < s.net.Arity(s.open[0]); state++ {
		taken := s.where(func(world int) bool { return int(s.worlds.Rows[world][s.open[0]]) == state })
		options = append(options, s.best(taken, 1))
	}
	testkit.Close(t, "options", got.Options, options, 1e-10)
}

func TestNoPoliciesAreBetter(t *testing.T) {
	solved := 0
	for seed := range 600 {
		random, shape := nettest.Random(seed), nettest.Awkward
		if seed%40 == 0 { // buckets of many tiles
			shape = nettest.Shape{Nodes: 6, FewestStates: 4, MostStates: 6, MostParents: 5, Zeros: 0.3}
		}
		p, net := modelOf(t, randomDiagram(random, shape, 1+seed%4))
		evidence := keeping(randomEvidence(random, net), func(node int) bool { return !net.Nodes[node].Decision })
		search := newPolicySearch(net, evidence)
		early := func(node int) bool { return !slices.Contains(search.open, node) && !search.isBelow(node, search.open) }
		if slices.ContainsFunc(findingsOf(evidence), func(node int) bool { return !early(node) }) {
			if _, err := Decide(t.Context(), testEngine, p, Problem{Evidence: evidence}); model.CodeOf(err) != model.Invalid {
				t.Fatalf("seed %d: a finding below an open decision gave %v", seed, err)
			}
		}
		problem := Problem{Evidence: keeping(evidence, early)}
		for node := range net.Nodes {
			if early(node) && len(search.open) > 0 {
				problem.ValueOf = append(problem.ValueOf, node)
			}
		}
		search = newPolicySearch(net, problem.Evidence)
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			got, err := Decide(t.Context(), testEngine, p, problem)
			if search.total == 0 && model.CodeOf(err) == model.ImpossibleEvidence {
				return
			}
			testkit.Must(t, err)
			search.check(t, got)
			var values []float64
			for _, node := range problem.ValueOf {
				values = append(values, newPolicySearch(net, problem.Evidence, node).highest()-search.highest())
			}
			testkit.Close(t, "values of information", got.ValueOfInformation, values, 1e-10)
			solved++
		})
	}
	if solved < 300 {
		t.Errorf("only %d diagrams were solved", solved)
	}
}

var twoStates = []string{"a", "b"}

func decision(name string, known ...string) model.NodeDefinition {
	return model.NodeDefinition{Name: name, Kind: model.DecisionNode, States: twoStates, Parents: known}
}

func chance(name string, table model.Table, parents ...string) model.NodeDefinition {
	return model.NodeDefinition{Name: name, States: twoStates, Parents: parents, Table: table}
}

func utility(name string, values model.Row, parents ...string) model.NodeDefinition {
	return model.NodeDefinition{Name: name, Kind: model.UtilityNode, Parents: parents, Utilities: values}
}

func decide(t *testing.T, problem Problem, nodes ...model.NodeDefinition) *Strategy {
	t.Helper()
	p, _ := modelOf(t, model.Definition{Nodes: nodes})
	strategy, err := Decide(t.Context(), testEngine, p, problem)
	testkit.Must(t, err)
	return strategy
}

func TestAHugePenaltyLeavesSmallDifferencesAlone(t *testing.T) {
	got := decide(t, Problem{Interval: 0.9}, decision("Small"), decision("Ruin"), chance("Coin", model.Table{{0.5, 0.5}}),
		utility("U", model.Row{1, 3, -1.7e308, -1.7e308, 2, 4, 1.7e308, -1.7e308}, "Small", "Ruin", "Coin"))
	testkit.Close(t, "options", append(got.Options, got.Risks[1].ProbabilityBest), []float64{2, 3, 1}, 1e-12)
}

func TestDecidingOnFindingsBeyondTheRangeOfAFloat(t *testing.T) {
	p, evidence := witnesses(t, model.Row{0.3, 0.7}, 500, 500)
	nodes := slices.Clone(p.Definition.Nodes)
	nodes = append(nodes, decision("Guess", "unseen"), utility("U", model.Row{9, 0, 0, 1}, "Guess", "class"))
	got := decide(t, Problem{Evidence: evidence, ValueOf: []int{0}}, nodes...)
	testkit.Close(t, "utilities", slices.Concat(got.Options, got.ValueOfInformation), []float64{2.7, 0.7, 0.7}, 1e-9)
}

// Each of many steps guesses a state that it has just seen. A policy given the whole past could not be written down.
func TestALongChainOfDecisionsHasSmallPolicies(t *testing.T) {
	const steps = 2000
	nodes := []model.NodeDefinition{chance("S0", model.Table{{0.5, 0.5}})}
	for step := range steps {
		state, guess := fmt.Sprint("S", step), fmt.Sprint("D", step)
		nodes = append(nodes, decision(guess, state), utility(fmt.Sprint("U", step), model.Row{1, 0, 0, 1}, state, guess),
			chance(fmt.Sprint("S", step+1), model.Table{{0.1, 0.9}, {0.5, 0.5}, {0.7, 0.3}, {1, 0}}, state, guess))
	}
	got := decide(t, Problem{}, nodes...)
	testkit.Close(t, "utility", []float64{got.ExpectedUtility}, []float64{steps}, 1e-9)
	if slices.ContainsFunc(got.Policies, func(policy infer.Policy) bool { return len(policy.Given) != 1 }) {
		t.Error("a policy is given more than the present state")
	}
}

func TestAPolicyPastTheLimitIsRefusedButNotItsDefinition(t *testing.T) {
	for _, sensors := range []int{23, 60} {
		nodes := []model.NodeDefinition{decision("Act"), chance("Hidden", model.Table{{0.5, 0.5}})}
		for i := range sensors {
			nodes = append(nodes, chance(fmt.Sprint(i), model.Table{{0.6, 0.4}, {0.4, 0.6}}, "Hidden"))
			nodes[0].Parents = append(nodes[0].Parents, fmt.Sprint(i))
		}
		p, _ := modelOf(t, model.Definition{Nodes: append(nodes, utility("U", model.Row{1, 0, 0, 1}, "Act", "Hidden"))})
		if _, err := Decide(t.Context(), testEngine, p, Problem{}); model.CodeOf(err) != model.TooComplex {
			t.Errorf("%d sensors gave %v", sensors, err)
		}
	}
}

func TestRisksHaveTheirClosedFormsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	sale := chance("Sale", nil, "Page")
	sale.Prior = &model.PriorDefinition{Alpha: &model.Numbers{Table: model.Table{{2, 1}, {1, 1}}}}
	var got [2]*Strategy
	for i, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		got[i] = decide(t, Problem{Interval: 0.9, Seed: 1}, decision("Page"), sale, utility("U", model.Row{1, 0}, "Sale"))
	}
	if !reflect.DeepEqual(got[0], got[1]) {
		t.Errorf("%+v differs from %+v", got[0], got[1])
	}
	// For X ~ Beta(2, 1) and a uniform Y: P(X > Y) = 2/3, E max(Y − X, 0) = 1/12, and E max(X − Y, 0) = 1/4.
	a, b, x := got[0].Risks[0], got[0].Risks[1], distuv.Beta{Alpha: 2, Beta: 1}
	testkit.Close(t, "risks", []float64{a.Lower, a.Upper, a.ProbabilityBest, a.ExpectedLoss, b.Upper, b.ExpectedLoss},
		[]float64{x.Quantile(0.05), x.Quantile(0.95), 2.0 / 3, 1.0 / 12, 0.95, 0.25}, 0.03)
}

func TestOptionsThatDifferByRoundingShareTheWin(t *testing.T) {
	got := decide(t, Problem{Interval: 0.9}, decision("D"), chance("X", nil, "D"),
		utility("Gain", model.Row{0.7, 123.4}, "X"), utility("Tax", model.Row{-0.7, -123.4, -0.7, -123.4}, "D", "X"))
	if want := []float64{0.5, 0}; !slices.Equal([]float64{got.Risks[0].ProbabilityBest, got.Risks[1].ExpectedLoss}, want) {
		t.Errorf("got %+v", got.Risks)
	}
}

func TestOtherQuestionsNeedTheDecisionsAboveThem(t *testing.T) {
	const test, oil, result, echo = 0, 1, 2, 3
	p, _ := modelOf(t, model.Definition{Nodes: []model.NodeDefinition{
		decision("Test"), chance("Oil", nil), chance("Result", nil, "Test", "Oil"), chance("Echo", nil, "Result"),
	}})
	on := func(node int) []model.Assignment { return []model.Assignment{{Node: node}} }
	weights := func(weights ...float64) []model.Likelihood { return []model.Likelihood{{Node: test, Weights: weights}} }
	for _, c := range []struct {
		evidence model.Evidence
		asked    int
		refusal  string
	}{
		{model.Evidence{}, oil, ""},
		{model.Evidence{}, test, "until it is taken"},
		{model.Evidence{}, echo, `decision "Test"`},
		{model.Evidence{Observed: on(echo)}, oil, `decision "Test"`},
		{model.Evidence{Do: on(result)}, echo, ""},
		{model.Evidence{Observed: on(test)}, echo, ""},
		{model.Evidence{Likelihoods: weights(0, 1)}, echo, ""},
		{model.Evidence{Likelihoods: weights(1, 1)}, oil, "exactly one state"},
	} {
		taken, err := TakeDecisions(p.Network, c.evidence, []int{c.asked})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v gave %v", c, err)
		}
		if err == nil && len(findingsOf(taken)) > 0 {
			t.Errorf("a taken decision is a finding in %+v", taken)
		}
	}
}
