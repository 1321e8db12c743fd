package model

import (
	"math"
	"testing"
)

func TestRoundingBreaksNoTie(t *testing.T) {
	for _, c := range []struct {
		marginal []float64
		want     State
	}{
		{[]float64{0.5, 0.5}, 0},
		{[]float64{math.Nextafter(0.5, 0), math.Nextafter(0.5, 1)}, 0},
		{[]float64{0.2, 0.4, math.Nextafter(0.4, 1)}, 1},
		{[]float64{0.5 - 1e-10, 0.5 + 1e-10}, 1},
		{[]float64{0, 0, 1}, 2},
	} {
		if got := MostProbable(c.marginal); got != c.want {
			t.Errorf("%v gave %d, want %d", c.marginal, got, c.want)
		}
	}
}
