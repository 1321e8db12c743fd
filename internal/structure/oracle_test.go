package structure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
)

// fixture is rows from a known graph, with the oracles that need Options.
type fixture struct{ *structuretest.Fixture }

func generate(rng *rand.Rand, arities []int, rows int) fixture {
	return fixture{structuretest.Generate(rng, arities, rows)}
}

func randomFixture(seed, nodes, rows int) fixture {
	return fixture{structuretest.Random(seed, nodes, rows)}
}

var engine = infer.NewEngine(infer.DefaultOptions)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func options(algorithm, scoreName string) Options {
	return Options{Algorithm: algorithm, Score: scoreName, ESS: 3, MaxParents: -1, Class: -1, Limits: model.NoLimits}
}

// arrows takes the two ends of each arrow in turn.
func arrows(ends ...int) (edges []graph.Edge) {
	for pair := range slices.Chunk(ends, 2) {
		edges = append(edges, graph.Edge{From: pair[0], To: pair[1]})
	}
	return edges
}

func (f fixture) problem(t testing.TB, o Options) *score.Problem {
	return must(must(newTask(engine, f.Net, f.Rows, o)).problem(t.Context(), f.Rows))
}

func (f fixture) learn(t testing.TB, o Options) (*Result, graph.DAG) {
	t.Helper()
	result, err := Learn(t.Context(), engine, f.Net, f.Rows, o)
	if err != nil {
		t.Fatalf("%s: %v", o.Algorithm, err)
	}
	dag := make(graph.DAG, len(f.Net.Nodes))
	for node := range dag {
		dag[node] = result.Network.Nodes[node].Parents
	}
	return result, dag
}

// scorer returns a function that scores graphs by FamilyScore.
func (f fixture) scorer(o Options) func(graph.DAG) float64 {
	known := map[[2]int]float64{}
	return func(dag graph.DAG) (total float64) {
		for child, parents := range dag {
			key := [2]int{child, score.MaskOfNodes(parents)}
			if _, found := known[key]; !found {
				known[key] = f.FamilyScore(o.Score, o.ESS, child, parents)
			}
			total += known[key]
		}
		return total
	}
}

func obeys(dag graph.DAG, o Options) bool {
	backwards := func(e graph.Edge) bool {
		to := slices.Index(o.Order, e.To)
		return to >= 0 && slices.Index(o.Order, e.From) > to
	}
	return !slices.ContainsFunc(o.Forbid, dag.Has) && !slices.ContainsFunc(dag.Edges(), backwards) &&
		!slices.ContainsFunc(o.Require, func(e graph.Edge) bool { return !dag.Has(e) }) &&
		!slices.ContainsFunc(dag, func(parents []int) bool { return o.MaxParents >= 0 && len(parents) > o.MaxParents })
}

// enumerate returns the best score of the graphs that obey the options, and the probability of each arrow among them.
func enumerate(
	graphs []graph.DAG, o Options, scoreOf func(graph.DAG) float64,
) (best float64, probabilities [][]float64) {
	graphs = slices.DeleteFunc(slices.Clone(graphs), func(g graph.DAG) bool { return !obeys(g, o) })
	nodes, best, total := len(graphs[0]), math.Inf(-1), 0.0
	for _, g := range graphs {
		best = max(best, scoreOf(g))
	}
	for _, g := range graphs {
		total += math.Exp(scoreOf(g) - best)
	}
	probabilities = slices.Collect(slices.Chunk(make([]float64, nodes*nodes), nodes))
	for _, g := range graphs {
		for _, e := range g.Edges() {
			probabilities[e.From][e.To] += math.Exp(scoreOf(g)-best) / total
		}
	}
	return best, probabilities
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if off := math.Abs(got - want); off > tolerance || math.IsNaN(off) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func nearMatrix(t *testing.T, what string, got, want [][]float64, tolerance float64) {
	t.Helper()
	for from := range want {
		for to := range want {
			near(t, fmt.Sprintf("%s: %d -> %d", what, from, to), got[from][to], want[from][to], tolerance)
		}
	}
}
