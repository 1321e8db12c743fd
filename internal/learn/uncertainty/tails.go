package uncertainty

import (
	"math"
	"slices"
)

// With usualDraws, the standard error of each end of a 95% interval is 1.5% of its
// width for a normal posterior, and 4% for one as skewed as an exponential.
const usualDraws = 2000

// DrawsFor returns the number of draws behind an interval. Tails beyond 95% need more for the same precision.
func DrawsFor(level float64) int {
	return int(math.Round(usualDraws * min(max(0.05/(1-level), 1), 25)))
}

// tailRank returns the place among the sorted draws, from 0, at which an interval begins.
func tailRank(level float64, draws int) float64 { return max((1-level)/2*float64(draws+1)-1, 0) }

// SampleInterval returns the equal-tailed interval of two or more draws, which it sorts.
func SampleInterval(draws []float64, level float64) (lower, upper float64) {
	return ends(draws, tailRank(level, len(draws)))
}

// ends sorts values, and interpolates those that have a rank from the bottom and from the top.
func ends(values []float64, rank float64) (lower, upper float64) {
	slices.Sort(values)
	whole, fraction := math.Modf(rank)
	first, last := int(whole), len(values)-1-int(whole)
	lower = values[first] + fraction*(values[first+1]-values[first])
	upper = values[last] + fraction*(values[last-1]-values[last])
	return lower, upper
}

// tailDraws returns the number of draws, of so many, that are needed at each end.
func tailDraws(level float64, draws int) int { return int(tailRank(level, draws)) + 2 }

// tailBytes returns the memory of one tails.
func tailBytes(level float64, draws int) int64 { return 48 + 8*3*int64(tailDraws(level, draws)) }

// tails keeps the lowest and the highest of one number's draws.
type tails struct {
	values    []float64 // with room for both ends and as many again as one
	low, high float64   // draws between these are in neither end
}

func newTails(count int, level float64, draws int) []tails {
	room := 3 * tailDraws(level, draws)
	all, values := make([]tails, count), make([]float64, count*room)
	for i := range all {
		all[i].values = values[i*room:][:0:room]
		all[i].reset()
	}
	return all
}

func (t *tails) reset() {
	t.values = t.values[:0]
	t.low, t.high = math.Inf(1), math.Inf(-1)
}

func (t *tails) add(draw float64) {
	if draw >= t.low && draw <= t.high {
		return
	}
	t.values = append(t.values, draw)
	if end := cap(t.values) / 3; len(t.values) == 3*end {
		slices.Sort(t.values)
		t.values = slices.Delete(t.values, end, 2*end)
		t.low, t.high = t.values[end-1], t.values[end]
	}
}

func (t *tails) merge(other *tails) {
	for _, draw := range other.values {
		t.add(draw)
	}
}

// interval returns the equal-tailed interval, once all draws have been added.
func (t *tails) interval(level float64, draws int) (lower, upper float64) {
	lower, upper = ends(t.values, tailRank(level, draws))
	if lower < 1e10*smallestDraw { // it stands for a number that underflowed
		lower = 0
	}
	return lower, upper
}

// standardErrors returns about those of the ends, after interval. In an exponential tail, that
// is the mean excess of the draws beyond an end, over the square root of their number.
func (t *tails) standardErrors(level float64, draws int) (lower, upper float64) {
	beyond, last := tailDraws(level, draws)-1, len(t.values)-1
	for i := range beyond {
		lower += t.values[beyond] - t.values[i]
		upper += t.values[last-i] - t.values[last-beyond]
	}
	divisor := float64(beyond) * math.Sqrt(float64(beyond))
	return lower / divisor, upper / divisor
}
