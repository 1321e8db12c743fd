package infer

import (
	"math"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
)

func TestAliasSlotsGiveEachStateItsWeight(t *testing.T) {
	var builder aliasBuilder
	for seed := range 300 {
		random := nettest.Random(seed)
		weights, scale := make([]float64, 1+random.IntN(120)), math.Pow(10, -300*random.Float64())
		for state := range weights {
			weights[state] = scale * float64(random.IntN(3)) * math.Pow(random.Float64(), float64(seed%9))
		}
		weights[random.IntN(len(weights))] = scale
		chances := make([]float64, len(weights))
		for own, slot := range builder.appendRow(make([]aliasSlot, 3), weights)[3:] {
			kept := float64(slot>>16) / (1 << 48)
			chances[own] += kept / float64(len(weights))
			chances[model.State(slot)] += (1 - kept) / float64(len(weights))
		}
		for state, weight := range weights {
			want := weight / model.Sum(weights)
			if math.Abs(chances[state]-want) > 1e-13 || want == 0 && chances[state] > 0 {
				t.Fatalf("seed %d: state %d has the chance %v, not %v", seed, state, chances[state], want)
			}
		}
	}
}

func TestDrawsThatShareAWordAreIndependent(t *testing.T) {
	const pairs, arity = 90_000, 3
	slots := new(aliasBuilder).appendRow(nil, []float64{0.2, 0.3, 0.5})
	states := make([]model.State, 2*pairs+1)
	drawAliased(states, make([]int32, len(states)), slots, arity, 7)
	var seen [arity][arity]float64
	for pair := range pairs {
		seen[states[2*pair]][states[2*pair+1]]++
	}
	for first, p := range []float64{0.2, 0.3, 0.5} {
		for second, q := range []float64{0.2, 0.3, 0.5} {
			if mean := p * q * pairs; math.Abs(seen[first][second]-mean) > 4*math.Sqrt(mean) {
				t.Errorf("%d then %d: drawn %v times, expected %v", first, second, seen[first][second], mean)
			}
		}
	}
}
