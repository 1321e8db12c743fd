package output

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
)

func TestPhrasesSpellTheCellsOneByOne(t *testing.T) {
	var speller speller
	for seed := range 100 {
		random := nettest.Random(seed)
		network := &model.Network{Nodes: make([]model.Node, 1+random.IntN(20))}
		block := model.NewBlock(len(network.Nodes), 50)
		block.Len = 1 + random.IntN(block.Stride)
		want := make([]string, block.Len)
		for node := range network.Nodes {
			states := make([]string, 1+random.IntN([]int{3, 300}[seed%5/4]))
			for state := range states {
				states[state] = fmt.Sprint(state, strings.Repeat("x", random.IntN(1+seed%40)))
			}
			network.Nodes[node].States = states
			for row := range block.Len {
				state := random.IntN(len(states)+node%2) - node%2
				block.Column(node)[row] = model.State(state)
				if state >= 0 {
					want[row] += states[state]
				}
				want[row] += ","
			}
		}
		speller.load(newCellTexts(network, func(_ int, state string) []byte { return []byte(state) }), block)
		lines := strings.ReplaceAll(strings.Join(want, "\n")+"\n", ",\n", "\n")
		if got := string(speller.appendLines(nil, 0, block.Len, false)); got != lines {
			t.Fatalf("seed %d: got %q, want %q", seed, got, lines)
		}
		for row := range want {
			if got := string(speller.appendRow([]byte("before"), row)); got != "before"+want[row] {
				t.Fatalf("seed %d, row %d: got %q, want %q", seed, row, got, want[row])
			}
		}
	}
}
