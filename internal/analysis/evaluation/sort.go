package evaluation

import (
	"math"
	"math/bits"
)

// sorted sorts points by score, in place.
func sorted(points []point) []point {
	sortByBuckets(points, make([]point, len(points)))
	return points
}

// rank is ordered as the scores are.
func (p point) rank() uint64 {
	word := math.Float64bits(p.score)
	return word ^ (uint64(int64(word)>>63) | 1<<63)
}

// sortByBuckets spreads points over equal parts of the range of their ranks, and sorts each
// part likewise. That is five times as fast as comparing them, which mispredicts half its branches.
func sortByBuckets(points, scratch []point) {
	const fewPoints, mostBits = 16, 10
	if len(points) <= fewPoints {
		sortByInsertion(points)
		return
	}
	lowest, highest := uint64(math.MaxUint64), uint64(0)
	for _, p := range points {
		lowest, highest = min(lowest, p.rank()), max(highest, p.rank())
	}
	if lowest == highest {
		return
	}
	shift := max(bits.Len64(highest-lowest)-min(bits.Len(uint(len(points))), mostBits), 0) & 63
	next := make([]int32, 1<<mostBits)[:(highest-lowest)>>shift+1]
	for i, p := range points {
		scratch[i] = p
		next[(p.rank()-lowest)>>shift]++
	}
	start := int32(0)
	for bucket, count := range next {
		next[bucket] = start
		start += count
	}
	for _, p := range scratch[:len(points)] {
		bucket := (p.rank() - lowest) >> shift
		points[next[bucket]] = p
		next[bucket]++
	}
	start = 0
	for _, end := range next {
		if end-start > fewPoints {
			sortByBuckets(points[start:end], scratch)
		}
		start = end
	}
	sortByInsertion(points) // which moves none out of its bucket
}

func sortByInsertion(points []point) {
	for i, p := range points {
		for ; i > 0 && p.score < points[i-1].score; i-- {
			points[i] = points[i-1]
		}
		points[i] = p
	}
}
