package output

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendNumber appends the shortest JSON number that reads back as x, or null for NaN and the infinities.
func AppendNumber(dst []byte, x float64) []byte {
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
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, "null"...)
	}
	return jsontext.AppendFloat(dst, x, 64)
}

// numberCache remembers the text of recent numbers. Rows that agree on what matters get the
// same answers, and spelling those is a third of a prediction. The nil cache remembers nothing.
type numberCache [1 << numberCacheBits]struct {
	bits uint64
	size uint8 // 0 in a free entry
	text [31]byte
}

const numberCacheBits = 12

func (c *numberCache) append(dst []byte, x float64) []byte {
	const goldenRatio = 0x9E3779B97F4A7C15
	if c == nil {
		return AppendNumber(dst, x)
	}
	bits := math.Float64bits(x)
	entry := &c[bits*goldenRatio>>(64-numberCacheBits)]
	if entry.bits != bits || entry.size == 0 {
		text := AppendNumber(entry.text[:0], x) // at most 25 bytes
		entry.bits, entry.size = bits, uint8(len(text))
	}
	return append(dst, entry.text[:entry.size]...)
}
