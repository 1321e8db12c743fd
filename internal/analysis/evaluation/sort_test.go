package evaluation

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortingIsStableAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for name, score := range map[string]func() float64{
		"signed":  random.NormFloat64,
		"tiny":    func() float64 { return math.Exp(-800 * random.Float64()) },
		"near 1":  func() float64 { return 1 - math.Exp(-40*random.Float64()) },
		"tied":    func() float64 { return float64(random.IntN(3)) / 2 },
		"crowded": func() float64 { return 0.5 + float64(random.IntN(40))*0x1p-53 },
	} {
		for _, count := range []int{0, 1, 17, 5000} {
			points := make([]point, count)
			for i := range points {
				points[i] = point{score(), float64(i)}
			}
			want := slices.SortedStableFunc(slices.Values(points), func(a, b point) int { return cmp.Compare(a.score, b.score) })
			if !slices.Equal(sorted(points), want) {
				t.Errorf("%s: %d points are out of order", name, count)
			}
		}
	}
}
