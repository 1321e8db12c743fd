package output

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendNumber appends the shortest JSON number that reads back as x, or null for NaN and the infinities.
func AppendNumber(dst []byte, x float64) []byte {
	whole := uint32(x)
	if math.Float64bits(float64(whole)) == math.Float64bits(x) { // counts, and the 0 and 1 of observed nodes
		return strconv.AppendUint(dst, uint64(whole), 10)
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(dst, "null"...)
	}
	return jsontext.AppendFloat(dst, x, 64)
}
