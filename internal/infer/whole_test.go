package infer

import (
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
)

func TestOnePlanServesAllEvidenceOnASmallNetwork(t *testing.T) {
	const questions = 8
	room := new(Room)
	for seed := range 12 {
		random, engine := nettest.Random(seed), NewEngine(DefaultOptions)
		net := nettest.Shape{Nodes: 16, FewestStates: 1, MostStates: 3, MostParents: 2, Zeros: 0.2}.Net(random)
		for range questions {
			question := Question{Targets: random.Perm(16)[:13+random.IntN(4)], Room: room}
			for _, node := range random.Perm(16)[:random.IntN(5)] {
				state := model.State(random.IntN(net.Arity(node)))
				question.Observed = append(question.Observed, model.Assignment{Node: node, State: state})
			}
			got, err := engine.Ask(t.Context(), net.Network, net.Indexed(), question)
			if want := net.Enumerate(question.Evidence); possible(t, err, want) {
				checkResult(t, question, got, want)
			}
		}
		if stats := engine.Stats(); stats.PlanHits != questions-2 {
			t.Errorf("network %d was planned anew: %+v", seed, stats)
		}
	}
}
