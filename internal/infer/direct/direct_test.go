package direct_test

import (
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/direct"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

type solution struct {
	solved    bool
	total     float64
	marginals map[int][]float64
	best      []model.State
}

// solve takes all gaps of a row as one group, and asks for those of every so many nodes.
func solve(solver *direct.Solver, net nettest.Net, row []model.State, every int) solution {
	var p prune.Pruner
	p.Reset(prune.GraphOf(net.Network))
	s := solution{marginals: map[int][]float64{}, best: slices.Clone(row)}
	for node, state := range row {
		p.States[node] = state
		if state != model.Missing {
			p.Roles[node] = prune.Observed
		} else if node%every == 1 {
			p.Roles[node] = prune.Asked
		}
	}
	p.MarkAllRelevant()
	p.Prune(net, prune.NeedProbability)
	solver.Tables, solver.Maximise = net, false
	s.total, s.solved = solver.Collect(&p.Marks, &p.Shape)
	if !s.solved {
		return s
	}
	for _, node := range p.Constants {
		s.total *= net.Table(int(node))[net.FamilyCell(row, int(node))]
	}
	solver.Marginals(p.Shape.Wanted, func(node int32) []float64 {
		s.marginals[int(node)] = make([]float64, net.Arity(int(node)))
		return s.marginals[int(node)]
	})
	solver.Maximise = true
	_, s.solved = solver.Collect(&p.Marks, &p.Shape)
	solver.Choose(func(node int32, state model.State) { s.best[node] = state })
	return s
}

func TestSolutionsAgreeWithEnumeration(t *testing.T) {
	solver := &direct.Solver{MostBytes: 1 << 20}
	for seed := range 400 {
		random := nettest.Random(seed)
		net := nettest.Shape{Nodes: 8, FewestStates: 2, MostStates: 4, MostParents: 3, Zeros: float64(seed%4) / 5}.Net(random)
		for _, table := range net.Tables {
			for cell := range table {
				if table[cell] == 0 && seed%3 == 0 {
					table[cell] = math.Copysign(0, -1)
				}
			}
		}
		row := net.Sample(random, 1, random.Float64())[0]
		evidence := nettest.Observing(row)
		got, want := solve(solver, net, row, 2+seed%7), net.Enumerate(evidence)
		if !got.solved {
			t.Fatalf("seed %d was declined", seed)
		}
		testkit.Close(t, "shares of the total and of the best",
			[]float64{got.total / want.Total, net.Weight(got.best, evidence) / want.Best}, []float64{1, 1}, 1e-12)
		for node, marginal := range got.marginals {
			testkit.Close(t, "marginal", marginal, want.Joint(node), 1e-12)
		}
	}
}

func TestGroupsOfSeveralWordsAgreeWithAPlan(t *testing.T) {
	solver, engine := &direct.Solver{MostBytes: 1 << 20}, infer.NewEngine(infer.DefaultOptions)
	for seed := range 10 {
		random := nettest.Random(seed)
		net := nettest.Shape{Nodes: 250, FewestStates: 2, MostStates: 3, MostParents: 3, Window: 5, Zeros: 0.1}.Net(random)
		row := net.Sample(random, 1, 0.7)[0]
		question := infer.Question{Evidence: nettest.Observing(row), Targets: net.Order, LogEvidence: true}
		want, err := engine.Ask(t.Context(), net.Network, net, question)
		testkit.Must(t, err)
		got := solve(solver, net, row, []int{2, 250}[seed%2])
		testkit.Close(t, "log-likelihood", []float64{math.Log(got.total)}, []float64{want.LogEvidence}, 1e-10)
		for node, marginal := range got.marginals {
			testkit.Close(t, "marginal", marginal, want.Marginals[slices.Index(net.Order, node)], 1e-11)
		}
	}
}

func TestWhatIsTooLargeOrTooUnlikelyIsDeclined(t *testing.T) {
	solver, random := &direct.Solver{MostBytes: 1 << 30}, nettest.Random(1)
	dense := nettest.Lattice(20)
	if solve(solver, dense, dense.Sample(random, 1, 1)[0], 2).solved {
		t.Error("a lattice was solved")
	}
	long := nettest.Shape{Nodes: 400, FewestStates: 2, MostStates: 2, MostParents: 2, Window: 2}.Net(random)
	for _, table := range long.Tables {
		model.Fill(table, 1e-3)
	}
	if solve(solver, long, long.Sample(random, 1, 1)[0], 2).solved {
		t.Error("a total that underflows was trusted")
	}
}
