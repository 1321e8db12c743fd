package output

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model/decimal"
)

func TestNumbersReadBackExactly(t *testing.T) {
	cache := new(numberCache)
	rapid.Check(t, func(t *rapid.T) {
		for _, x := range rapid.SliceOfN(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), 50, 99).Draw(t, "numbers") {
			for _, text := range [][]byte{decimal.Append(nil, x), cache.append(nil, x), cache.append(nil, x)} {
				if got, err := strconv.ParseFloat(string(text), 64); err != nil || got != x {
					t.Fatalf("got %s for %v", text, x)
				}
			}
		}
	})
	if got := string(decimal.Append(decimal.Append(nil, math.NaN()), math.Inf(-1))); got != "nullnull" {
		t.Errorf("got %s", got)
	}
}
