package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var testEngine = infer.NewEngine(infer.DefaultOptions)

// modelOf returns a model without data, and its predictive tables for enumeration.
func modelOf(t testing.TB, definition model.Definition) (*learn.Posterior, nettest.Net) {
	t.Helper()
	spec, err := model.Compile(definition, model.NoLimits)
	testkit.Must(t, err)
	p := learn.NewPosterior(&model.Model{Spec: spec})
	net := nettest.Net{Network: p.Network}
	for node := range p.Priors {
		net.Tables = append(net.Tables, p.Table(node))
	}
	return p, net
}

// questionCase is a random network with evidence that is possible.
type questionCase struct {
	random   *rand.Rand
	p        *learn.Posterior
	net      nettest.Net
	evidence model.Evidence
	worlds   nettest.Worlds
}

const strength = 7

const faint = "Faint"

// faintSign is a child whose first state is so rare that observing it sends the engine into logarithms.
func faintSign(parent model.NodeDefinition) model.NodeDefinition {
	sign := model.NodeDefinition{Name: faint, States: []string{"on", "off"}, Parents: []string{parent.Name}, Fixed: true}
	for state := range parent.States {
		sign.Table = append(sign.Table, model.Row{1e-230 * float64(1+state), 1})
	}
	return sign
}

// randomEvidence observes the faint sign, if there is one.
func randomEvidence(random *rand.Rand, net nettest.Net) model.Evidence {
	evidence := net.RandomEvidence(random)
	if sign, found := net.FindNode(faint); found {
		evidence = keeping(evidence, func(node int) bool { return node != sign })
		evidence.Do = slices.DeleteFunc(evidence.Do, func(a model.Assignment) bool { return a.Node == sign })
		evidence.Observed = append(evidence.Observed, model.Assignment{Node: sign})
	}
	return evidence
}

// eachQuestion draws networks with zeros, one-state nodes, and now and then buckets of many tiles.
func eachQuestion(t *testing.T, count int, small nettest.Shape, check func(t *testing.T, c questionCase)) {
	t.Helper()
	for seed := range count {
		c, shape := questionCase{random: nettest.Random(seed)}, small
		if seed%50 == 0 {
			shape = nettest.Shape{Nodes: 5, FewestStates: 5, MostStates: 7, MostParents: 4, Zeros: 0.3}
		}
		definition := shape.Definition(c.random)
		definition.Strength = new(float64(strength))
		for i := range definition.Nodes {
			definition.Nodes[i].Fixed = i%3 == 0
		}
		if seed%4 == 0 {
			definition.Nodes = append(definition.Nodes, faintSign(definition.Nodes[0]))
		}
		c.p, c.net = modelOf(t, definition)
		for c.worlds.Total == 0 {
			c.evidence = randomEvidence(c.random, c.net)
			c.worlds = c.net.Enumerate(c.evidence)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, c) })
	}
}

// mutualInformation is that of a and b, given some other nodes.
func mutualInformation(worlds nettest.Worlds, a, b int, given ...int) float64 {
	h := func(nodes ...int) float64 { return stat.Entropy(worlds.Joint(append(nodes, given...)...)) }
	return h(a) + h(b) - h(a, b) - h()
}

func TestExplanationsAgreeWithEnumeration(t *testing.T) {
	eachQuestion(t, 250, nettest.Awkward, func(t *testing.T, c questionCase) {
		target := c.random.IntN(len(c.net.Nodes))
		got, err := Explain(t.Context(), testEngine, c.p, c.evidence, target)
		testkit.Must(t, err)
		marginal := c.worlds.Joint(target)
		testkit.Close(t, "marginal and entropy", append(got.Marginal, got.Entropy), append(marginal, stat.Entropy(marginal)),
			1e-11)
		// However dear the passes for all findings are, they must be right too.
		together, err := testEngine.LeaveOneOut(t.Context(), c.p.Network, c.p, c.evidence, target, got.Findings, 0)
		testkit.Must(t, err)
		conflict := -math.Log(c.worlds.Total)
		for i, finding := range got.Findings {
			conflict += math.Log(c.net.Enumerate(keeping(c.evidence, func(node int) bool { return node == finding })).Total)
			want := c.net.Enumerate(keeping(c.evidence, func(node int) bool { return node != finding })).Joint(target)
			testkit.Close(t, "without", slices.Concat(got.Without[i], together[i]), slices.Concat(want, want), 1e-11)
		}
		testkit.Close(t, "conflict", []float64{got.Conflict}, []float64{conflict}, 1e-11)
		given := slices.Concat(c.evidence.Observed, c.evidence.Do, []model.Assignment{{Node: target}})
		var want []float64
		for node := range c.net.Nodes {
			if !slices.ContainsFunc(given, func(a model.Assignment) bool { return a.Node == node }) {
				want = append(want, mutualInformation(c.worlds, target, node))
			}
		}
		testkit.Close(t, "information", got.Information, want, 1e-11)
	})
}

func TestArrowsAgreeWithEnumeration(t *testing.T) {
	eachQuestion(t, 100, nettest.Awkward, func(t *testing.T, c questionCase) {
		got, err := ArrowInformation(t.Context(), testEngine, c.p)
		testkit.Must(t, err)
		worlds := c.net.Enumerate(model.Evidence{})
		for child, node := range c.net.Nodes {
			var want []float64
			for i, parent := range node.Parents {
				want = append(want, mutualInformation(worlds, parent, child, slices.Delete(slices.Clone(node.Parents), i, i+1)...))
			}
			testkit.Close(t, "arrows", got[child], want, 1e-11)
		}
	})
}

// witnesses is a class with observed children, of which so many speak for each state, tenfold each.
func witnesses(t testing.TB, prior model.Row, forFirst, forSecond int) (*learn.Posterior, model.Evidence) {
	nodes := []model.NodeDefinition{{Name: "class", States: []string{"x", "y"}, Table: model.Table{prior}}}
	var evidence model.Evidence
	for i := range forFirst + forSecond {
		table := model.Table{{0.1, 0.9}, {0.01, 0.99}}
		if i >= forFirst {
			slices.Reverse(table)
		}
		nodes = append(nodes, model.NodeDefinition{
			Name: fmt.Sprint(i), States: []string{"on", "off"}, Parents: []string{"class"}, Table: table,
		})
		evidence.Observed = append(evidence.Observed, model.Assignment{Node: i + 1})
	}
	nodes = append(nodes, model.NodeDefinition{
		Name: "unseen", States: []string{"on", "off"}, Parents: []string{"class"}, Table: model.Table{{0.2, 0.8}, {0.6, 0.4}},
	})
	p, _ := modelOf(t, model.Definition{Nodes: nodes})
	return p, evidence
}

func TestFindingsBeyondTheRangeOfAFloat(t *testing.T) {
	p, evidence := witnesses(t, model.Row{0.3, 0.7}, 500, 500)
	got, err := Explain(t.Context(), testEngine, p, evidence, 0)
	testkit.Must(t, err)
	testkit.Close(t, "balanced", []float64{got.Without[0][0], got.Without[999][0], got.Conflict},
		[]float64{0.3 / 7.3, 3 / 3.7, 500 * math.Log(0.037*0.073/0.001)}, 1e-9)

	p, evidence = witnesses(t, model.Row{0.3, 0.7}, 0, 500)
	evidence.Observed = append(evidence.Observed, model.Assignment{Node: 0}) // against all its witnesses
	got, err = Explain(t.Context(), testEngine, p, evidence, 501)
	testkit.Must(t, err)
	testkit.Close(t, "contradicted", []float64{got.Marginal[0], got.Without[0][0], got.Without[1][0]},
		[]float64{0.2, 0.6, 0.2}, 1e-9)
}

// Observing a lattice's diagonals cuts it into strips. With those nodes as variables, it is far past the limit.
func TestFindingsThatMakeANetworkTractable(t *testing.T) {
	const side = 26
	net, engine := nettest.Lattice(side), infer.NewEngine(infer.Options{QueryBytes: 1 << 20})
	definition := net.Definition()
	var evidence model.Evidence
	for node := range definition.Nodes {
		definition.Nodes[node].Table = model.TableOf(net.Tables[node], 2)
		if (node/side+node%side)%5 == 0 {
			evidence.Observed = append(evidence.Observed, model.Assignment{Node: node, State: model.State(node % 2)})
		}
	}
	p, _ := modelOf(t, definition)
	const target = side*side - 2
	x := explainer{subject: subject{p, t.Context(), engine}, evidence: evidence, target: target}
	x.answer.Work = math.Inf(1)
	findings := findingsOf(evidence)
	testkit.Must(t, x.leaveOut(findings))
	for i, finding := range findings {
		rest := keeping(evidence, func(node int) bool { return node != finding })
		want, err := x.ask(infer.Question{Evidence: rest, Targets: []int{target}})
		testkit.Must(t, err)
		testkit.Close(t, "without", x.Without[i], want.Marginals[0], 1e-11)
	}
}

// Each pair of 40 coins has a child that says whether they agree. Together the children join all coins.
func TestNodesThatAreTooComplexTogetherAreTakenInParts(t *testing.T) {
	var nodes []model.NodeDefinition
	for i := range 40 {
		nodes = append(nodes, chance(fmt.Sprint(i), nil))
		for j := range i {
			agree := model.Table{{1, 0}, {0, 1}, {0, 1}, {1, 0}}
			nodes = append(nodes, chance(fmt.Sprint(i, "=", j), agree, fmt.Sprint(i), fmt.Sprint(j)))
		}
	}
	p, _ := modelOf(t, model.Definition{Nodes: nodes})
	got, err := ArrowInformation(t.Context(), infer.NewEngine(infer.Options{QueryBytes: 1 << 16}), p)
	testkit.Must(t, err)
	testkit.Close(t, "arrows", slices.Concat(got...), slices.Repeat([]float64{math.Ln2}, 40*39), 1e-12)
}

// Here the bias of the coins hangs on the target. All nodes fit in one pass, which is far dearer than its parts.
func TestInformationOfNodesThatAreCheaperInParts(t *testing.T) {
	nodes := []model.NodeDefinition{chance("class", model.Table{{0.5, 0.5}})}
	var want, priors []float64
	var others []int
	add := func(node model.NodeDefinition, ifFirst, ifSecond float64) {
		h := func(p float64) float64 { return stat.Entropy([]float64{p, 1 - p}) }
		others, nodes = append(others, len(nodes)), append(nodes, node)
		priors = append(priors, (ifFirst+ifSecond)/2, 1-(ifFirst+ifSecond)/2)
		want = append(want, h((ifFirst+ifSecond)/2)-(h(ifFirst)+h(ifSecond))/2)
	}
	bias := func(coin int) float64 { return float64(1+coin) / 64 }
	for i := range 21 {
		add(chance(fmt.Sprint(i), model.Table{{bias(i), 1 - bias(i)}, {0.5, 0.5}}, "class"), bias(i), 0.5)
		for j := range i {
			agree := chance(fmt.Sprint(i, "=", j), model.Table{{1, 0}, {0, 1}, {0, 1}, {1, 0}}, fmt.Sprint(i), fmt.Sprint(j))
			add(agree, bias(i)*bias(j)+(1-bias(i))*(1-bias(j)), 0.5)
		}
	}
	p, _ := modelOf(t, model.Definition{Nodes: nodes})
	got, err := Explain(t.Context(), testEngine, p, model.Evidence{}, 0)
	testkit.Must(t, err)
	testkit.Close(t, "information", got.Information, want, 1e-11)
	x := explainer{subject: subject{p, t.Context(), testEngine}, Explanation: *got}
	if parts, err := x.cheapestParts(x.given(0), others); err != nil || parts == 1 {
		t.Errorf("got %d parts and %v, want several", parts, err)
	}
	x.Findings = others
	marginals, err := x.priorMarginals()
	testkit.Must(t, err)
	testkit.Close(t, "marginals for the conflict", slices.Concat(marginals...), priors, 1e-12)
}
