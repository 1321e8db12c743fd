// Package decimal turns floats into text and back, exactly, and quickly for the usual probabilities and counts.
package decimal

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Append appends the shortest JSON number that reads back as x, or null for NaN and the infinities.
func Append(dst []byte, x float64) []byte {
	if isFraction(x) {
		return appendFraction(dst, x)
	}
	whole := uint32(x)
	if math.Float64bits(float64(whole)) == math.Float64bits(x) { // counts, and the 0 and 1 of observed nodes
		if whole < 10 {
			return append(dst, '0'+byte(whole))
		}
		return strconv.AppendUint(dst, uint64(whole), 10)
	}
	if isFraction(-x) {
		return appendFraction(append(dst, '-'), -x)
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, "null"...)
	}
	return jsontext.AppendFloat(dst, x, 64)
}

// AppendList appends numbers with commas between them. One that equals the one before is copied, not spelled again.
func AppendList(dst []byte, numbers []float64) []byte {
	var previous []byte
	for i, x := range numbers {
		if i > 0 {
			dst = append(dst, ',')
		}
		if i > 0 && x == numbers[i-1] {
			dst = append(dst, previous...)
			continue
		}
		start := len(dst)
		dst = Append(dst, x)
		previous = dst[start:]
	}
	return dst
}
