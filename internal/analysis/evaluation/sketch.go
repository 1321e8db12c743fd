package evaluation

import (
	"math"
	"math/bits"
	"slices"
)

// point is a score with the weight of the rows that have it.
type point struct{ score, weight float64 }

const pointBytes = 16

// summarySize returns the most points in a summary of the scores of one of so many states. Making a summary moves any
// rank by at most half its inverse, up or down alike, so that the errors of many largely cancel.
func summarySize(states int) int {
	if states > 64 {
		return 2048
	}
	return 16384
}

// sketch is a distribution of scores, by merging and reducing (Manku, Rajagopalan and Lindsay, 1998).
type sketch struct {
	size   int // up to so many distinct scores it is exact
	recent []point
	levels [][]point // a sorted summary of 2^level × size scores, or nil
}

// bytes bounds the memory that it takes for so many scores.
func (s *sketch) bytes(scores int64) int64 {
	size := int64(s.size)
	return pointBytes * min(2*scores, size*int64(1+bits.Len64(uint64(scores/size))))
}

func (s *sketch) add(p point) {
	s.recent = append(s.recent, p)
	if len(s.recent) < s.size {
		return
	}
	summary := merged(sorted(s.recent), nil)
	s.recent = s.recent[:0]
	for level, other := range s.levels {
		if other == nil {
			s.levels[level] = summary
			return
		}
		summary, s.levels[level] = reduced(merged(summary, other), s.size), nil
	}
	s.levels = append(s.levels, summary)
}

// points returns the distribution, sorted and without equal scores.
func (s *sketch) points() []point {
	all := merged(sorted(s.recent), nil)
	for _, summary := range s.levels {
		all = merged(all, summary)
	}
	return all
}

// appendPoint adds a point that is not below the last.
func appendPoint(points []point, p point) []point {
	if last := len(points) - 1; last >= 0 && points[last].score == p.score {
		points[last].weight += p.weight
		return points
	}
	return append(points, p)
}

func merged(a, b []point) []point {
	both := make([]point, 0, len(a)+len(b))
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		heads, fromB := [2]point{a[i], b[j]}, 0
		if heads[1].score < heads[0].score { // which is compiled without a branch
			fromB = 1
		}
		both = appendPoint(both, heads[fromB])
		i, j = i+1-fromB, j+fromB
	}
	for _, rest := range [][]point{a[i:], b[j:]} {
		for _, p := range rest {
			both = appendPoint(both, p)
		}
	}
	return both
}

func totalWeight(points []point) (total float64) {
	for _, p := range points {
		total += p.weight
	}
	return total
}

// reduced puts each of so many equal shares of the weight at its median.
func reduced(points []point, size int) []point {
	if len(points) <= size {
		return slices.Clone(points)
	}
	share := totalWeight(points) / float64(size)
	summary := make([]point, 0, size)
	through, shares := 0.0, 0
	for _, p := range points {
		through += p.weight
		for ; shares < size && (float64(shares)+0.5)*share <= through; shares++ {
			summary = appendPoint(summary, point{p.score, share})
		}
	}
	return summary
}

// chanceAbove is the probability that a score of one distribution is above one of the other, a tie counting half.
func chanceAbove(high, low []point) (chance float64) {
	if len(high) == 0 || len(low) == 0 {
		return math.NaN()
	}
	lowTotal, below := totalWeight(low), 0.0
	for _, p := range high {
		for len(low) > 0 && low[0].score < p.score {
			below, low = below+low[0].weight, low[1:]
		}
		beaten := below
		if len(low) > 0 && low[0].score == p.score {
			beaten += low[0].weight / 2
		}
		chance += p.weight * (beaten / lowTotal)
	}
	return min(1, chance/totalWeight(high))
}
