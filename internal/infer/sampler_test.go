package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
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

func TestEstimatesLieWithinTheirStandardErrors(t *testing.T) {
	engine := NewEngine(DefaultOptions)
	eachCase(t, 60, func(t *testing.T, random *rand.Rand, net nettest.Net, evidence model.Evidence, want nettest.Worlds) {
		if want.Total < 1e-2 {
			return
		}
		question := Question{Evidence: evidence, Targets: []int{3, 1}, Joint: true, LogEvidence: true}
		got, err := engine.Estimate(t.Context(), net.Network, net, question, 50_000, random.Uint64())
		testkit.Must(t, err)
		for i, node := range question.Targets {
			for state, p := range want.Joint(node) {
				if se := got.StandardErrors[i][state]; math.Abs(got.Marginals[i][state]-p) > 5*se+1e-9 || se > 0.05 {
					t.Fatalf("estimated %v ± %v, want %v", got.Marginals[i][state], se, p)
				}
			}
		}
		testkit.Close(t, "joint and log evidence", append(got.Joint, got.LogEvidence),
			append(want.Joint(3, 1), math.Log(want.Total)), 0.1)
	})
}

func TestOneDominantSampleDoesNotLookCertain(t *testing.T) {
	net, evidence := star(400)
	evidence.Observed = evidence.Observed[:200]
	got, err := NewEngine(DefaultOptions).Estimate(t.Context(), net.Network, net,
		Question{Evidence: evidence, Targets: []int{0}}, 1, 1)
	testkit.Must(t, err)
	if se := got.StandardErrors[0][0]; se < 0.4 {
		t.Errorf("one sample has a standard error of %v", se)
	}
}
