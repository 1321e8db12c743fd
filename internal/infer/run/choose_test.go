package run

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestBinomialDrawsHaveTheirMoments(t *testing.T) {
	const draws = 40_000
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range [][2]float64{{1, 0.3}, {7, 0.5}, {50, 0.01}, {50, 0.97}, {100, 0.29}, {1000, 0.4}, {1e15, 3e-15}} {
		n, p := c[0], c[1]
		var mean, variance float64
		for range draws {
			deviation := (binomial(random, n, p) - n*p) / math.Sqrt(n*p*(1-p))
			mean += deviation / draws
			variance += deviation * deviation / draws
		}
		if math.Abs(mean) > 0.02 || math.Abs(variance-1) > 0.04 {
			t.Errorf("standardised draws of Binomial(%v, %v) have the mean %v and the variance %v", n, p, mean, variance)
		}
	}
}
