package uncertainty

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// With usualDraws, the standard error of each end of a 95% interval is 1.5% of its
// width for a normal posterior, and 4% for one as skewed as an exponential.
const usualDraws = 2048

// drawsFor returns the number of independent draws behind an interval.
// Tails beyond 95% need more for the same precision.
func drawsFor(level float64) int { return wholeBlocks(usualDraws * min(max(0.05/(1-level), 1), 25)) }

// StratifiedDraws is drawsFor for a StratifiedSampler, which needs half as many unless gaps are drawn too.
func (s *Sampler) StratifiedDraws(level float64) int {
	if s.completions != nil {
		return drawsFor(level)
	}
	return wholeBlocks(float64(drawsFor(level)) / 2)
}

func wholeBlocks(draws float64) int { return strata * int(math.Ceil(draws/strata-1e-9)) }

// SampleInterval returns the equal-tailed interval of two or more draws, which it reorders.
func SampleInterval(draws []float64, level float64) (lower, upper float64) {
	return quantile(draws, (1-level)/2), quantile(draws, (1+level)/2)
}

// quantile reorders two or more values, and interpolates the one that has a share of them below it.
func quantile(values []float64, share float64) float64 {
	last := len(values) - 1
	rank := min(max(share*float64(len(values)+1)-1, 0), float64(last))
	below := min(int(rank), last-1)
	low, high := neighbours(values, below)
	return low + (rank-float64(below))*(high-low)
}

// neighbours returns the values that sorting would put at a place and the next. It is quickselect.
func neighbours(values []float64, place int) (low, high float64) {
	for {
		a, b, c := values[0], values[len(values)/2], values[len(values)-1]
		pivot := max(min(a, b), min(max(a, b), c))
		split := partition(values, pivot)
		if split == 0 { // the pivot is the least, so its equals go first
			split = partition(values, math.Nextafter(pivot, math.Inf(1)))
			if split > place+1 || split == 0 {
				return pivot, pivot
			}
		}
		switch {
		case split == place+1:
			return floats.Max(values[:split]), floats.Min(values[split:])
		case split > place:
			values = values[:split]
		default:
			values, place = values[split:], place-split
		}
	}
}

// partition moves the values below a bound to the front, without a branch to mispredict, and returns their number.
func partition(values []float64, bound float64) (below int) {
	for i, x := range values {
		values[i], values[below] = values[below], x
		step := 0
		if x < bound {
			step = 1
		}
		below += step
	}
	return below
}
