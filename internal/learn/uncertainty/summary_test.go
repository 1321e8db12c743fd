package uncertainty

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestNeighboursAreThoseOfSorting(t *testing.T) {
	for seed := range 500 {
		random := nettest.Random(seed)
		values := make([]float64, 2+random.IntN(60))
		for i := range values {
			values[i] = float64(random.IntN(1 + seed%40))
		}
		place := random.IntN(len(values) - 1)
		want := slices.Sorted(slices.Values(values))[place:][:2]
		low, high := neighbours(values, place)
		testkit.Close(t, "neighbours", []float64{low, high}, want, 0)
	}
}

// Beta(0.1, 0.1) and Beta(0.1, 500) are far from normal under any root. Many answers make for groups.
func TestSummariesGiveTheEndsOfBetaDistributions(t *testing.T) {
	for _, level := range []float64{0.5, 0.95, 0.995} {
		for _, answers := range []int{4, 64} {
			for _, beta := range []distuv.Beta{
				{Alpha: 300, Beta: 500}, {Alpha: 1, Beta: 1e9}, {Alpha: 1e6, Beta: 2}, {Alpha: 1, Beta: 1},
				{Alpha: 0.1, Beta: 0.1}, {Alpha: 0.1, Beta: 500},
			} {
				beta.Src = nettest.Random(answers)
				drawn, draws := newSummaries([][]float64{slices.Repeat([]float64{beta.Mean()}, answers)}, level), drawsFor(level)
				drawn.extend(draws)
				slots := make([]float64, 4*kernel.Draws)
				for draw := 0; draw < draws; draw += kernel.Draws {
					for i := range slots {
						slots[i] = beta.Rand()
					}
					drawn.add(draw, answers-4, slots)
				}
				wantLower, wantUpper := betaInterval(beta.Alpha, beta.Beta, level)
				off, reader := 0.0, drawn.reader()
				for number := answers - 4; number < answers; number++ {
					lower, upper := reader.interval(number)
					off += max(math.Abs(lower-wantLower), math.Abs(upper-wantUpper)) / (wantUpper - wantLower) / 4
				}
				if most := 0.05 + 0.025/beta.Alpha*min(beta.Beta/500, 1); !(off < min(most, 0.3)) {
					t.Errorf("the %v ends of Beta(%v, %v) are off by %.3f of the width", level, beta.Alpha, beta.Beta, off)
				}
			}
		}
	}
}

func TestSkewedAnswersGetMoreDraws(t *testing.T) {
	for _, c := range []struct {
		skews            []float64
		affordable, want int
	}{
		{[]float64{0, 1, 1.3}, 8192, 512},
		{[]float64{1, 2.8}, 8192, 1536},
		{[]float64{1, 20}, 8192, 8192},
		{[]float64{1, 20}, 0, 1024},
		{append(slices.Repeat([]float64{1}, 50), 2.8), 0, 512},
	} {
		if draws := drawsForSkews(c.skews, 512, c.affordable); draws != c.want {
			t.Errorf("%+v gets %d draws", c, draws)
		}
	}
}
