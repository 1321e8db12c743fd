package output

import (
	"math"

	"github.com/bayesd/bayesd/internal/model/decimal"
)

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
		return decimal.Append(dst, x)
	}
	bits := math.Float64bits(x)
	entry := &c[bits*goldenRatio>>(64-numberCacheBits)]
	if entry.bits != bits || entry.size == 0 {
		text := decimal.Append(entry.text[:0], x) // at most 25 bytes
		entry.bits, entry.size = bits, uint8(len(text))
	}
	return append(dst, entry.text[:entry.size]...)
}
