package uncertainty

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/bayesd/bayesd/internal/testkit"
)

// Beta(1, b) has the quantile 1 − (1 − p)^(1/b). Elsewhere, each limiting form must meet the next.
func TestBetaIntervals(t *testing.T) {
	for _, b := range []float64{1, 3, 1e3, 1e5, 1e7, 1e12, 1e50} {
		lower, upper := betaInterval(1, b, 0.9)
		testkit.Close(t, "ratio to the closed form",
			[]float64{lower / -math.Expm1(math.Log(0.95)/b), upper / -math.Expm1(math.Log(0.05)/b)}, []float64{1, 1}, 1e-6)
	}
	for _, edge := range [][4]float64{{1e5, 3e5, 1e5 + 1e-6, 3e5}, {1e5, 1e10, 1e5 + 1e-6, 1e10},
		{50, 5e7, 50, 5e7 + 1e-3}} {
		lower, upper := betaInterval(edge[0], edge[1], 0.95)
		nextLower, nextUpper := betaInterval(edge[2], edge[3], 0.95)
		testkit.Close(t, "jump, in widths",
			[]float64{(nextLower - lower) / (upper - lower), (nextUpper - upper) / (upper - lower)}, []float64{0, 0}, 1e-4)
	}
	for _, c := range [][3]float64{{5.62, 31623, 0.99999}, {0.01, 90000, 0.999999}, {0.5, 0.5, 0.9}, {40, 7, 0.95},
		{3000, 9000, 0.01}} {
		lower, upper := betaInterval(c[0], c[1], c[2])
		tail := (1 - c[2]) / 2
		testkit.Close(t, "upper tail, as a share of the right one",
			[]float64{(1 - mathext.RegIncBeta(c[0], c[1], upper)) / tail}, []float64{1}, 1e-7)
		if lower > 0 {
			testkit.Close(t, "lower tail", []float64{mathext.RegIncBeta(c[0], c[1], lower) / tail}, []float64{1}, 1e-7)
		}
	}
}

func TestBetaIntervalsOfVanishingAndHugeCounts(t *testing.T) {
	counts := []float64{5e-324, 1e-310, 1e-300, 1e-25, 1e-17, 1e-9, 1e-3, 0.5, 3, 2e6, 1e8, 1e18, 1e100}
	for _, level := range []float64{1e-9, 0.95, 1 - 1e-15} {
		for _, a := range counts {
			for _, b := range counts {
				lower, upper := betaInterval(a, b, level)
				if !(0 <= lower && lower <= upper+1e-9 && upper <= 1) {
					t.Errorf("Beta(%v, %v) has the %v interval [%v, %v]", a, b, level, lower, upper)
				}
				// By Markov's inequality, a mean below a tail's share keeps that tail below the ratio.
				if upper > a/(a+b)/((1-level)/2)*1.001 {
					t.Errorf("Beta(%v, %v) has the %v interval [%v, %v]", a, b, level, lower, upper)
				}
			}
		}
	}
	// Beta(a, 1) has the quantile p^(1/a).
	lower, upper := betaInterval(0.01, 1, 0.9)
	testkit.Close(t, "logarithms", []float64{math.Log(lower), math.Log(upper)},
		[]float64{100 * math.Log(0.05), 100 * math.Log(0.95)}, 1e-8)
}
