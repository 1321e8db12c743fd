package structure

import (
	"fmt"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/structure/score"
)

func TestTreesHaveTheGreatestLikelihood(t *testing.T) {
	var forests []graph.DAG
	for _, g := range nettest.AllDAGs[graph.DAG](5) {
		if obeys(g, Options{MaxParents: 1}) {
			forests = append(forests, g)
		}
	}
	augmented := make([]graph.DAG, len(forests)) // with node 5 as the class
	for i, forest := range forests {
		for _, parents := range forest {
			augmented[i] = append(augmented[i], graph.Toggled(parents, 5))
		}
		augmented[i] = append(augmented[i], nil)
	}
	for seed := range 20 {
		for algorithm, graphs := range map[string][]graph.DAG{algorithmChowLiu: forests, algorithmTAN: augmented} {
			f, o := randomFixture(seed, len(graphs[0]), 300), constrained(options(algorithm, score.BIC), seed)
			if algorithm == algorithmTAN {
				o.Class = 5
			}
			_, dag := f.learn(t, o)
			if !obeys(dag, o) || !slices.ContainsFunc(graphs,
				func(g graph.DAG) bool { return slices.Equal(g.Edges(), dag.Edges()) }) {
				t.Fatalf("%s, seed %d: %v is not allowed", algorithm, seed, dag)
			}
			o.Score = "likelihood"
			best, _ := enumerate(graphs, o, f.scorer(o))
			near(t, fmt.Sprint(algorithm, ", seed ", seed), f.scorer(o)(dag), best, 1e-7)
		}
	}
}

func TestChowLiuSpansFromTheFirstColumn(t *testing.T) {
	_, dag := randomFixture(1, 30, 500).learn(t, options(algorithmChowLiu, score.BIC))
	if len(dag[0]) != 0 || len(dag.Edges()) != 29 {
		t.Errorf("got %v", dag)
	}
}
