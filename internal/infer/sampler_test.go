package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
)

func TestSamplesFollowThePosterior(t *testing.T) {
	const count = 20_000
	engine := NewEngine(DefaultOptions)
	eachCase(t, 60, func(t *testing.T, random *rand.Rand, net nettest.Net, evidence model.Evidence, want nettest.Worlds) {
		sampler, err := engine.NewSampler(t.Context(), net.Network, net, evidence)
		if !possible(t, err, want) {
			return
		}
		defer sampler.Close()
		block := model.NewBlock(len(net.Nodes), count)
		block.Len = count
		sampler.Fill(block, random.Uint64())
		seen := make([]float64, net.Cells())
		for i := range count {
			row := block.AppendRow(nil, i, len(net.Nodes))
			for node := range row {
				seen[net.Offset(node)+net.Cell(node, row)]++
			}
		}
		for cell, p := range want.Families() {
			if mean := p * count; p == 0 && seen[cell] > 0 || math.Abs(seen[cell]-mean) > 5*math.Sqrt(mean)+4 {
				t.Fatalf("cell %d: drawn %v times, expected %v", cell, seen[cell], mean)
			}
		}
	})
}
