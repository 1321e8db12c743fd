package uncertainty

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/model"
)

// With usualDraws, the standard error of each end of a 95% interval is 1.5% of its
// width for a normal posterior, and 4% for one as skewed as an exponential.
const usualDraws = 2048

// DrawsFor returns the number of draws behind an interval. Tails beyond 95% need more for the same precision.
func DrawsFor(level float64) int { return wholeBlocks(usualDraws * min(max(0.05/(1-level), 1), 25)) }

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

// tails keeps what the intervals of many numbers need of their draws: the least and the greatest in each
// group of them. A share p of the draws lies below a bound if a share 1 − (1 − p)^group of the least ones does.
type tails struct {
	level   float64
	numbers int
	group   int         // a power of 2
	blocks  [][]float64 // by kernel.Draws groups, then by number: a slot of the least, and one of the greatest
}

// newTails makes the groups as large as they can be while few have two draws of a tail. That adds
// a tenth to the variance of an end, so it is done only for numbers that are many.
func newTails(numbers int, level float64) *tails {
	const numbersPerDraw = 8 // in a group
	largest := min(0.4/(1-level)+1e-9, float64(numbers/numbersPerDraw), strata/kernel.Draws)
	return &tails{level: level, numbers: numbers, group: 1 << (bits.Len(uint(max(largest, 1))) - 1)}
}

// blockDraws returns the number of draws in a block. Different blocks may be added to at once.
func (t *tails) blockDraws() int { return t.group * kernel.Draws }

// bytes returns the memory for so many draws.
func (t *tails) bytes(draws int) int64 { return 2 * 8 * int64(t.numbers) * int64(draws/t.group) }

// extend makes room for so many draws in all.
func (t *tails) extend(draws int) {
	t.blocks = append(t.blocks, make([][]float64, draws/t.blockDraws()-len(t.blocks))...)
}

// ends returns the slots of some numbers in the block of a draw.
func (t *tails) ends(draw, first int) []float64 {
	block := &t.blocks[draw/t.blockDraws()]
	if *block == nil {
		*block = make([]float64, 2*kernel.Draws*t.numbers)
		for slot := 0; slot < t.numbers; slot++ {
			model.Fill(kernel.Slot(*block, int32(2*slot))[:], 1)
		}
	}
	return (*block)[2*kernel.Draws*first:]
}

// addSlots takes a slot of probabilities for each of the numbers from first on, beginning with some draw.
func (t *tails) addSlots(draw, first int, slots []float64) {
	kernel.Extremes(t.ends(draw, first), slots)
}

// add takes one draw of a number, which is a probability.
func (t *tails) add(draw, number int, x float64) {
	ends := t.ends(draw, number)[draw%kernel.Draws:]
	ends[0], ends[kernel.Draws] = min(ends[0], x), max(ends[kernel.Draws], x)
}

// intervalReader finds the intervals of tails, for one goroutine.
type intervalReader struct {
	*tails
	share           float64 // of the groups, that have a draw of one tail
	least, greatest []float64
}

func (t *tails) reader() *intervalReader {
	return &intervalReader{tails: t, share: 1 - math.Pow((1+t.level)/2, float64(t.group))}
}

// interval returns a number's equal-tailed interval, once all draws have been added.
func (r *intervalReader) interval(number int) (lower, upper float64) {
	r.least, r.greatest = r.least[:0], r.greatest[:0]
	for _, block := range r.blocks {
		r.least = append(r.least, kernel.Slot(block, int32(2*number))[:]...)
		r.greatest = append(r.greatest, kernel.Slot(block, int32(2*number+1))[:]...)
	}
	lower, upper = quantile(r.least, r.share), quantile(r.greatest, 1-r.share)
	if lower < 1e20*smallestDraw { // it stands for a number that underflowed
		lower = 0
	}
	return lower, min(upper, 1)
}
