package prune_test

import (
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func wantPossibleListed(t *testing.T, completer *prune.Completer, row int, net nettest.Net, worlds nettest.Worlds) {
	t.Helper()
	for node := range net.Nodes {
		states := make([]int32, net.Arity(node))
		states = states[:completer.ListStates(states, int32(node), row)]
		for state, probability := range worlds.Joint(node) {
			if probability > 0 && !slices.Contains(states, int32(state)) {
				t.Fatalf("row %d: node %d has only the states %v, but %d is possible", row, node, states, state)
			}
		}
	}
}

func TestEveryImpossibleRowIsDoubtedAndFewOthersAre(t *testing.T) {
	var completer prune.Completer
	var impossible, possible, doubted int
	for seed := range 150 {
		random := nettest.Random(seed)
		net := nettest.Shape{Nodes: 6, FewestStates: 1, MostStates: 2 + seed%5, MostParents: 3, Zeros: 0.5}.Net(random)
		rows := net.Sample(random, prune.CompletedRows-seed%4, 0.1+float64(seed%3)/5)
		for _, row := range rows[:len(rows)/2] {
			node := random.IntN(len(row))
			row[node] = model.State(random.IntN(net.Arity(node)))
		}
		ready, err := completer.Start(t.Context(), prune.GraphOf(net.Network), net.Indexed(), 1e6)
		if !ready {
			t.Fatalf("network %d was declined: %v", seed, err)
		}
		testkit.Must(t, completer.Complete(t.Context(), nettest.Block(rows).Column))
		for i, row := range rows {
			doubts := slices.Collect(completer.Doubts(i))
			refuted := slices.ContainsFunc(doubts, func(node int32) bool { return row[node] != model.Missing })
			worlds := net.Enumerate(nettest.Observing(row))
			isPossible := worlds.Total > 0
			if isPossible && refuted || !isPossible && len(doubts) == 0 {
				t.Fatalf("network %d, row %v: possible is %v, and the doubts are %v", seed, row, isPossible, doubts)
			}
			if isPossible {
				wantPossibleListed(t, &completer, i, net, worlds)
				possible++
				doubted += min(len(doubts), 1)
			} else {
				impossible++
			}
		}
	}
	if impossible < 500 || doubted > possible/20 {
		t.Errorf("%d rows were impossible, and %d of %d others were doubted", impossible, doubted, possible)
	}
}
