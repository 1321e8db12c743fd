package evaluation

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// point is a score with the weight of the rows that have it.
type point struct{ score, weight float64 }

const (
	pointBytes = 16
	// summaryPoints is the most points in a summary. Making one moves any rank by at most half its inverse.
	summaryPoints = 16384
)

// sketch is a distribution of scores, by merging and reducing (Manku, Rajagopalan and Lindsay, 1998). It is exact up to
// summaryPoints distinct scores; after a billion, a rank is off by at most 0.0005.
type sketch struct {
	recent []point
	levels [][]point // a sorted summary of 2^level times summaryPoints scores, or nil
}

// sketchBytes bounds the memory of a sketch of so many scores.
func sketchBytes(scores int64) int64 {
	return pointBytes * min(2*scores, summaryPoints*int64(2+bits.Len64(uint64(scores/summaryPoints))))
}

func (s *sketch) add(p point) {
	s.recent = append(s.recent, p)
	if len(s.recent) < summaryPoints {
		return
	}
	summary := merged(sorted(s.recent), nil)
	s.recent = s.recent[:0]
	for level, other := range s.levels {
		if other == nil {
			s.levels[level] = summary
			return
		}
		summary, s.levels[level] = reduced(merged(summary, other)), nil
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

func sorted(points []point) []point {
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.score, b.score) })
	return points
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
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].score < a[0].score {
			a, b = b, a
		}
		both, a = appendPoint(both, a[0]), a[1:]
	}
	return both
}

func totalWeight(points []point) (total float64) {
	for _, p := range points {
		total += p.weight
	}
	return total
}

// reduced puts each of summaryPoints equal shares of the weight at its median.
func reduced(points []point) []point {
	if len(points) <= summaryPoints {
		return slices.Clone(points)
	}
	share := totalWeight(points) / summaryPoints
	summary := make([]point, 0, summaryPoints)
	through, shares := 0.0, 0
	for _, p := range points {
		through += p.weight
		for ; shares < summaryPoints && (float64(shares)+0.5)*share <= through; shares++ {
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
