package structure

import (
	"fmt"
	"testing"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/nettest"
)

// constrained gives the options some constraints for odd seeds.
func constrained(o Options, seed int) Options {
	if seed%2 == 1 {
		o.Require, o.Forbid, o.MaxParents = arrows(3, 0), arrows(1, 2, 0, 1, 1, 0), 2
	}
	return o
}

func TestExactAgreesWithEnumeration(t *testing.T) {
	for nodes, count := range map[int]int{4: 543, 5: 29281} {
		graphs := nettest.AllDAGs[graph.DAG](nodes)
		if len(graphs) != count {
			t.Fatalf("%d DAGs on %d nodes, want %d", len(graphs), nodes, count)
		}
		for seed, rows := range []int{30, 200, 5000, 10} {
			f := randomFixture(seed, nodes, rows)
			for _, scoreName := range scores {
				o := constrained(options(algorithmExact, scoreName), seed)
				best, probabilities := enumerate(graphs, o, f.scorer(o))
				for _, o.EdgeProbabilities = range []bool{false, true} {
					what := fmt.Sprint(nodes, " nodes, ", rows, " rows, ", scoreName)
					result, dag := f.learn(t, o)
					near(t, what, result.Score, best, 1e-7)
					if !obeys(dag, o) {
						t.Errorf("%s: %v breaks the constraints", what, dag)
					}
					if o.EdgeProbabilities {
						nearMatrix(t, what, result.EdgeProbabilities, probabilities, 1e-9)
					}
				}
			}
		}
	}
}
