package decimal

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestFractionsAreSpelledAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	check := func(x float64) {
		for _, near := range []float64{math.Nextafter(x, 0), x, math.Nextafter(x, 1)} {
			got, want := Append([]byte("["), near), jsontext.AppendFloat([]byte("["), near, 64)
			if string(got) != string(want) {
				t.Fatalf("%b is spelled %s, not %s", near, got, want)
			}
		}
	}
	for exponent := range 220 {
		check(math.Ldexp(1, -exponent))
		check(math.Pow10(-exponent))
		for range 200 {
			check(math.Ldexp(random.Float64(), -exponent))
			check(math.Ldexp(float64(random.IntN(1<<random.IntN(20))), -exponent)) // which may be a tie
			short, _ := strconv.ParseFloat(fmt.Sprintf("0.%de-%d", random.Uint64()>>random.IntN(64), exponent/3), 64)
			check(short)
		}
	}
}
