package tractable

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
	"github.com/bayesd/bayesd/internal/structure/work"
	"github.com/bayesd/bayesd/internal/testkit"
)

// eliminate counts the cells of an order on the moral graph, by the textbook.
func eliminate(dag graph.DAG, arity []int, order []int32) (total float64) {
	joined := map[[2]int]bool{}
	join := func(nodes []int) {
		for _, a := range nodes {
			for _, b := range nodes {
				joined[[2]int{a, b}] = true
			}
		}
	}
	for child, parents := range dag {
		join(graph.Toggled(parents, child))
	}
	for step, node := range order {
		var neighbours []int
		cells := arity[node]
		for _, later := range order[step+1:] {
			if joined[[2]int{int(node), int(later)}] {
				neighbours = append(neighbours, int(later))
				cells *= arity[later]
			}
		}
		join(neighbours)
		total += float64(cells)
	}
	return total
}

func TestBucketsFollowChangesOfTheGraph(t *testing.T) {
	const nodes = 70
	rng := structuretest.Seeded(1)
	arity, order := make([]int, nodes), make([]int32, nodes)
	for step, node := range rng.Perm(nodes) {
		arity[node], order[step] = 1+rng.IntN(3), int32(node)
	}
	dag, b := make(graph.DAG, nodes), newBuckets(arity, nil)
	b.reset(order, dag)
	for range 300 {
		child := 1 + rng.IntN(nodes-1)
		parent := rng.IntN(child)
		if len(dag[child]) > 1 {
			parent = dag[child][0]
		}
		foreseen, adding := b.total+b.costOfParent(child, parent, math.Inf(1)), !slices.Contains(dag[child], parent)
		dag[child] = graph.Toggled(dag[child], parent)
		b.setParents(child, dag[child])
		if want := eliminate(dag, arity, order); b.total != want || adding && foreseen != want {
			t.Fatalf("got %v, foreseen as %v; want %v", b.total, foreseen, want)
		}
	}
}

func problemOf(t *testing.T, f *structuretest.Fixture) (*score.Problem, Bound) {
	p, err := score.NewProblem(t.Context(), new(budget.Shared), score.NewRules(f.Net.Arities()), f.Rows, score.BIC, 1)
	testkit.Must(t, err)
	engine := infer.NewEngine(infer.DefaultOptions)
	return p, Bound{Cells: func(ctx context.Context, dag graph.DAG) (float64, error) {
		nodes := slices.Clone(f.Net.Nodes)
		for node := range nodes {
			nodes[node].Parents = dag[node]
		}
		network, err := model.NewNetwork(nodes, model.NoLimits) // which refuses a cycle
		if err != nil {
			return 0, err
		}
		_, cells, err := engine.Cliques(ctx, network)
		return cells, err
	}}
}

func TestFitKeepsTheBoundAndTheRulesAndBeatsTrimming(t *testing.T) {
	ctx := t.Context()
	for seed := range 8 {
		f := structuretest.Random(seed, 40, 2000)
		p, bound := problemOf(t, f)
		required := f.Truth.Edges()[seed]
		p.Require(required)
		p.MaxParents = 3
		cells, err := bound.Cells(ctx, f.Truth)
		testkit.Must(t, err)
		bound.Limit = cells / 3
		var scores []float64
		fitted, err := bound.Fit(ctx, p, f.Truth, work.Silent)
		testkit.Must(t, err)
		trimmed, err := bound.Trim(ctx, p, f.Truth)
		testkit.Must(t, err)
		for _, dag := range []graph.DAG{fitted, trimmed} {
			cells, err := bound.Cells(ctx, dag)
			crowded := slices.ContainsFunc(dag, func(parents []int) bool { return len(parents) > 3 })
			if err != nil || cells > bound.Limit || !dag.Has(required) || crowded {
				t.Errorf("seed %d: %v has %v cells of %v: %v", seed, dag, cells, bound.Limit, err)
			}
			total, err := p.GraphScore(ctx, dag)
			testkit.Must(t, err)
			scores = append(scores, total)
		}
		if scores[0] <= scores[1] {
			t.Errorf("seed %d: fitting and trimming score %v", seed, scores)
		}
	}
}

func TestRequiredArrowsPastTheBoundAreRefused(t *testing.T) {
	f := structuretest.Random(1, 8, 50)
	p, bound := problemOf(t, f)
	for parent := range 7 {
		p.Require(graph.Edge{From: parent, To: 7})
	}
	bound.Limit = 100
	if _, err := bound.Fit(t.Context(), p, p.Required, work.Silent); model.CodeOf(err) != model.TooComplex {
		t.Errorf("got %v", err)
	}
}
