package journal

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Servers commit, and the database goes back to earlier states, at random. The oracle is the list of commits in each
// state.
func TestHeadFollowsExactlyItsOwnHistory(t *testing.T) {
	type state struct {
		head
		commits []int
	}
	for seed := range uint64(50) {
		random, states, previous := rand.New(rand.NewPCG(seed, 0)), []state{{}}, make([]Position, 3)
		now := states[0]
		for commit := range keptRuns {
			if random.IntN(5) == 0 {
				now = states[random.IntN(len(states))]
			}
			now = state{head{seq: now.seq + 1 + random.Int64N(2), runs: slices.Clone(now.runs)},
				append(slices.Clip(now.commits), commit)}
			server := random.IntN(len(previous))
			previous[server] = now.sign(previous[server])
			for earlier, s := range states[1:] {
				if got, want := now.follows(s.end()), slices.Contains(now.commits, earlier); got != want {
					t.Fatalf("seed %d: that %v follows commit %d is %v", seed, now.commits, earlier, got)
				}
			}
			states = append(states, now)
		}
	}
}

func TestHeadStaysSmall(t *testing.T) {
	var h head
	var steady Position
	for range 3 * keptRuns {
		h.seq++
		h.sign(Position{})
		h.seq++
		before := steady
		steady = h.sign(steady)
		if !h.follows(before) || len(h.runs) > keptRuns {
			t.Fatalf("%d runs, in which that of %v must be", len(h.runs), before)
		}
	}
}
