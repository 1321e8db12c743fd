package infer

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/circuit"
	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var everyCell = circuit.Resolution{Common: math.Inf(1), Rare: math.Inf(1)}

func dirty(numbers int) []float64 { return slices.Repeat([]float64{math.NaN()}, numbers) }

func allButTheFirst(node int32) bool { return node > 0 }

// shaken returns a network whose cells, but for the first table's, are multiplied by log-normal noise.
func shaken(random *rand.Rand, net nettest.Net, deviation float64) nettest.Net {
	other := nettest.Net{Network: net.Network, Tables: slices.Clone(net.Tables)}
	for node := 1; node < len(net.Tables); node++ {
		other.Tables[node] = slices.Clone(net.Tables[node])
		for row := range slices.Chunk(other.Tables[node], net.Arity(node)) {
			for state := range row {
				row[state] *= math.Exp(deviation * random.NormFloat64())
			}
			floats.Scale(1/floats.Sum(row), row)
		}
	}
	return other
}

// compareCircuit runs a circuit under shaken tables, the first set being the network's own. It calls check with
// each state's probabilities by the circuit and by exact queries, and returns the circuit's work.
func compareCircuit(
	t *testing.T, tables Tables, net nettest.Net, asked DrawnQuestion, deviation float64, check func(got, want []float64),
) int {
	t.Helper()
	engine, random := NewEngine(DefaultOptions), nettest.Random(1)
	question := Question{Evidence: asked.Evidence, Targets: asked.Targets}
	var sets []nettest.Net
	var exact [][][]float64
	for draw := range kernel.Draws {
		sets = append(sets, shaken(random, net, min(float64(draw), 1)*deviation))
		result, err := engine.Ask(t.Context(), net.Network, sets[draw], question)
		testkit.Must(t, err)
		exact = append(exact, result.Marginals)
	}
	asked.Marginals, asked.Varies = exact[0], allButTheFirst
	built, err := engine.Circuit(t.Context(), net.Network, tables, asked, new(budget.Reservation))
	testkit.Must(t, err)
	ratios := func(dst []float64, table int) error {
		read := built.Tables[table]
		for at := range dst {
			cell := read.Cells[at/kernel.Draws]
			dst[at] = sets[at%kernel.Draws].Tables[read.Node][cell] / net.Tables[read.Node][cell]
		}
		return nil
	}
	pass, unvisited := built.NewPass(dirty), slices.Clone(exact[0])
	testkit.Must(t, pass.Run(t.Context(), ratios, func(node int32, marginal []float64) {
		position := slices.Index(asked.Targets, int(node))
		unvisited[position] = []float64{1}
		for state := range int32(net.Arity(int(node))) {
			var want []float64
			for _, marginals := range exact {
				want = append(want, marginals[position][state])
			}
			check(kernel.Slot(marginal, state)[:], want)
		}
	}))
	for _, marginal := range unvisited {
		if slices.Max(marginal) != 1 {
			t.Errorf("a target with the marginal %v was left out", marginal)
		}
	}
	return built.Work()
}

func TestACircuitOfEveryCellIsExact(t *testing.T) {
	eachCase(t, 120, func(t *testing.T, random *rand.Rand, net nettest.Net, evidence model.Evidence, want nettest.Worlds) {
		for round := 0; round < 4 && want.Total > 0; round++ {
			targets := random.Perm(len(net.Nodes))[:[]int{1, len(net.Nodes)}[round/2]]
			asked := DrawnQuestion{Evidence: evidence, Targets: targets, Resolution: everyCell}
			compareCircuit(t, []Tables{net, net.Indexed()}[round%2], net, asked, 1, func(got, want []float64) {
				testkit.Close(t, "marginals", got, want, 1e-9)
			})
		}
	})
}

// The evidence underflows under the network's own tables, and so do its ratios under the others.
func TestACircuitOutlastsThousandsOfFindings(t *testing.T) {
	const findings = 3000
	even, sides := model.Table{{0.5, 0.5}, {0.5, 0.5}}, []string{"0", "1"}
	definition := model.Definition{Nodes: []model.NodeDefinition{
		{Name: "Cause", States: sides, Table: model.Table{{0.3, 0.7}}},
		{Name: "Class", States: sides, Parents: []string{"Cause"}, Table: model.Table{{0.9, 0.1}, {0.2, 0.8}}},
	}}
	asked := DrawnQuestion{Targets: []int{0, 1}, Resolution: everyCell}
	for i := range findings {
		definition.Nodes = append(definition.Nodes,
			model.NodeDefinition{Name: strconv.Itoa(i), States: sides, Parents: []string{"Class"}, Table: even})
		asked.Observed = append(asked.Observed, model.Assignment{Node: 2 + i})
	}
	net := nettest.NetOf(definition)
	compareCircuit(t, net, net, asked, 1.5, func(got, want []float64) { testkit.Close(t, "marginals", got, want, 1e-9) })
}

func TestASampleOfCellsFollowsEvenRareStates(t *testing.T) {
	random := nettest.Random(3)
	net := shaken(random, nettest.Shape{Nodes: 30, FewestStates: 3, MostStates: 4, MostParents: 3}.Net(random), 3)
	asked := DrawnQuestion{Targets: net.Order, Resolution: everyCell}
	asked.Observed = []model.Assignment{{Node: net.Order[29]}, {Node: net.Order[28]}, {Node: net.Order[27]}}
	whole, rarest := compareCircuit(t, net, net, asked, 0.3, func(_, _ []float64) {}), 1.0
	asked.Resolution = circuit.Resolution{Common: 1000, Rare: 100}
	sampled := compareCircuit(t, net, net, asked, 0.3, func(got, want []float64) {
		rarest = min(rarest, want[0])
		testkit.Close(t, "ratio under the network's own tables", []float64{got[0] / want[0]}, []float64{1}, 1e-9)
		if off := floats.Distance(got, want, 2) / math.Sqrt(kernel.Draws) / stat.StdDev(want, nil); !(off < 0.3) {
			t.Errorf("a state of probability %.2g is off by %.2f of its deviation", want[0], off)
		}
	})
	if sampled > whole/3 || rarest > 1e-3 {
		t.Errorf("the work fell from %d to %d, and the rarest state has %.2g", whole, sampled, rarest)
	}
}

func TestACircuitIsCoarsenedToFitTheBudget(t *testing.T) {
	const limit = 48 << 20
	net := nettest.Shape{Nodes: 60, FewestStates: 4, MostStates: 4, MostParents: 3}.Net(nettest.Random(3))
	engine := NewEngine(DefaultOptions)
	exact, err := engine.Ask(t.Context(), net.Network, net, Question{Targets: net.Order})
	testkit.Must(t, err)
	asked := DrawnQuestion{Targets: net.Order, Marginals: exact.Marginals, Varies: allButTheFirst}
	asked.Resolution = circuit.Resolution{Common: 400_000, Rare: 40}
	fine, err := engine.Circuit(t.Context(), net.Network, net, asked, new(budget.Reservation))
	testkit.Must(t, err)
	ctx, account := budget.NewPool(budget.Limits{Bytes: limit}).Open(t.Context(), budget.Request)
	defer account.Close()
	coarse, err := engine.Circuit(ctx, net.Network, net, asked, new(budget.Reservation))
	testkit.Must(t, err)
	if fine.PassBytes() <= limit || coarse.PassBytes() > limit {
		t.Errorf("a pass takes %d bytes, and %d within the budget", fine.PassBytes(), coarse.PassBytes())
	}
}
