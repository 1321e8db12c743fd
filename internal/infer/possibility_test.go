package infer

import (
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// These networks are too large to enumerate, and to share one plan. A query for each row is the oracle.
func TestRowsThatAreCompletedTogetherAgreeWithQueries(t *testing.T) {
	engine, impossible := NewEngine(DefaultOptions), 0
	for seed := range 8 {
		random := nettest.Random(seed)
		net := nettest.Shape{Nodes: 150, FewestStates: 1, MostStates: 5, MostParents: 3, Zeros: 0.5}.Net(random)
		rows, target := net.Sample(random, 150, 0.3), net.Order[20]
		for _, row := range rows {
			node := random.IntN(len(row))
			row[node] = model.State(random.IntN(net.Arity(node)))
		}
		var got model.Answers
		testkit.Must(t, engine.Predict(t.Context(), net.Network, net.Indexed(), []int{target}, nettest.Block(rows), &got))
		for i, row := range rows {
			question := Question{Evidence: nettest.Observing(row), Targets: []int{target}}
			want, err := engine.Ask(t.Context(), net.Network, net, question)
			if err == nil && got.Failed[i] != "" || err != nil && got.Failed[i] != model.CodeOf(err) {
				t.Fatalf("network %d, row %d failed with %q, want %v", seed, i, got.Failed[i], err)
			}
			if err != nil {
				impossible++
				continue
			}
			testkit.Close(t, "marginal", got.Marginals[0][i*net.Arity(target):][:net.Arity(target)], want.Marginals[0], 1e-11)
		}
	}
	if impossible < 100 {
		t.Errorf("only %d rows were impossible", impossible)
	}
}
