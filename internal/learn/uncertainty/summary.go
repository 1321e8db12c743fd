package uncertainty

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/model"
)

// summaries keeps what the intervals of many probabilities need of their draws, in two forms.
//
// The fourth root of a probability, or near 1 of its complement, is mostly close to normal (Hawkins and
// Wixley, 1986). Then its first four moments give the ends, as precisely as twice the draws would by their order.
//
// Otherwise the ends come from the least and the greatest in each group of draws. A share p of
// all lies below a bound if a share 1 − (1 − p)^group of the least ones does.
type summaries struct {
	level  float64
	roots  []kernel.Root // by probability
	group  int           // a power of 2
	blocks [][]kernel.Summary
}

// newSummaries takes the answers that the draws lie around. It makes the groups as large as they can be while few have
// two draws of a tail. That adds a tenth to the variance of an end, so it is done only for answers that are many.
func newSummaries(answers [][]float64, level float64) *summaries {
	const answersPerDraw = 8 // of a group
	s := &summaries{level: level}
	for _, own := range answers {
		for _, answer := range own {
			root := kernel.Root{Scale: 1 / answer}
			if answer > 0.5 {
				root = kernel.Root{Origin: 1, Scale: -1 / (1 - answer)}
			}
			s.roots = append(s.roots, root)
		}
	}
	largest := min(0.4/(1-level)+1e-9, float64(len(s.roots)/answersPerDraw), strata/kernel.Draws)
	s.group = 1 << (bits.Len(uint(max(largest, 1))) - 1)
	return s
}

// blockDraws returns the number of draws in a block. Different blocks may be added to at once.
func (s *summaries) blockDraws() int { return s.group * kernel.Draws }

// bytes returns the memory for so many draws.
func (s *summaries) bytes(draws int) int64 {
	return kernel.SummaryBytes * int64(len(s.roots)) * int64(draws/s.blockDraws())
}

// extend makes room for so many draws in all.
func (s *summaries) extend(draws int) {
	s.blocks = append(s.blocks, make([][]kernel.Summary, draws/s.blockDraws()-len(s.blocks))...)
}

// add takes a slot, which begins with some draw, for each of the probabilities from first on.
func (s *summaries) add(draw, first int, slots []float64) {
	block := &s.blocks[draw/s.blockDraws()]
	if *block == nil {
		var empty kernel.Summary
		model.Fill(empty.Least[:], 1)
		*block = slices.Repeat([]kernel.Summary{empty}, len(s.roots))
	}
	kernel.Summarise((*block)[first:], s.roots[first:], slots)
}

// intervalReader finds the intervals of summaries, for one goroutine.
type intervalReader struct {
	*summaries
	z               float64 // the standard normal's upper end
	share           float64 // of the groups, that have a draw of one tail
	least, greatest []float64
}

func (s *summaries) reader() *intervalReader {
	inside := (1 + s.level) / 2
	return &intervalReader{summaries: s, z: mathext.NormalQuantile(inside), share: 1 - math.Pow(inside, float64(s.group))}
}

// interval returns a probability's equal-tailed interval, once all draws are added. Without any it is from 1 to 0.
func (r *intervalReader) interval(number int) (lower, upper float64) {
	if first := r.blocks[0]; first == nil || first[number].Least[0] > first[number].Greatest[0] {
		return 1, 0
	}
	var powers [4]float64
	r.least, r.greatest = r.least[:0], r.greatest[:0]
	for _, block := range r.blocks {
		summary := &block[number]
		r.least, r.greatest = append(r.least, summary.Least[:]...), append(r.greatest, summary.Greatest[:]...)
		for power := range powers {
			powers[power] += model.Sum(summary.Powers[power][:]) / float64(len(r.blocks)*r.blockDraws())
		}
	}
	lower, upper = r.byMoments(r.roots[number], powers)
	if !r.isTail(countBelow(r.least, lower)) {
		lower = quantile(r.least, r.share)
	}
	if !r.isTail(len(r.greatest) - countBelow(r.greatest, upper)) {
		upper = quantile(r.greatest, 1-r.share)
	}
	lower, upper = min(lower, upper), max(lower, upper) // at a low level, ends that were found in two ways may cross
	if lower < 1e20*smallestDraw {                      // it stands for a number that underflowed
		lower = 0
	}
	return min(lower, 1), min(upper, 1)
}

// byMoments is the Cornish-Fisher expansion, given the mean of each power of the root less 1. Where that is
// far from normal, or the tails are remote, it returns NaN, which no draw lies below.
func (r *intervalReader) byMoments(root kernel.Root, powers [4]float64) (lower, upper float64) {
	const mostSkew, mostKurtosis, mostLevel = 1.2, 1, 0.99
	mean := powers[0]
	variance := powers[1] - mean*mean
	deviation := math.Sqrt(variance)
	skew := (powers[2] - mean*(3*variance+mean*mean)) / (variance * deviation)
	kurtosis := (powers[3]-mean*(4*powers[2]-mean*(6*powers[1]-3*mean*mean)))/(variance*variance) - 3
	if !(math.Abs(skew) < mostSkew && math.Abs(kurtosis-1.5*skew*skew) < mostKurtosis) || r.level > mostLevel {
		return math.NaN(), math.NaN()
	}
	z := r.z
	centre := 1 + mean + deviation*skew*(z*z-1)/6
	reach := deviation * z * (1 + kurtosis*(z*z-3)/24 - skew*skew*(2*z*z-5)/36)
	one, other := root.Invert(max(centre-reach, 0)), root.Invert(centre+reach)
	return min(one, other), max(one, other)
}

// isTail reports whether so many groups beyond an end are within three standard errors of a tail's.
func (r *intervalReader) isTail(beyond int) bool {
	expected := r.share * float64(len(r.least))
	return beyond > 0 && beyond < len(r.least) && math.Abs(float64(beyond)-expected) < 3*math.Sqrt(expected*(1-r.share))
}

func countBelow(values []float64, bound float64) (below int) {
	for _, x := range values {
		if x < bound {
			below++
		}
	}
	return below
}
