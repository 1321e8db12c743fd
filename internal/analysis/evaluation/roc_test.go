package evaluation

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestROCCurveOfAFewScores(t *testing.T) {
	positives, negatives := []point{{0.4, 1}, {0.9, 3}}, []point{{0.1, 1}, {0.4, 1}}
	want := []Rates{{0, 0}, {0, 0.75}, {0.5, 1}, {1, 1}}
	if got := rocCurve(positives, negatives); !slices.Equal(got, want) {
		t.Errorf("the curve is %v, want %v", got, want)
	}
}

func TestTheAreaUnderAROCCurveIsTheAUC(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var positives, negatives []point
	for range 5000 {
		positives = append(positives, point{random.NormFloat64() + 1, random.Float64()})
		negatives = append(negatives, point{random.NormFloat64(), random.Float64()})
	}
	curve, area := rocCurve(sorted(positives), sorted(negatives)), 0.0
	for i, to := range curve[1:] {
		area += (to[0] - curve[i][0]) * (to[1] + curve[i][1]) / 2
	}
	if want := chanceAbove(positives, negatives); math.Abs(area-want) > 0.001 || len(curve) > 202 {
		t.Errorf("%d points enclose %v, want %v", len(curve), area, want)
	}
}
