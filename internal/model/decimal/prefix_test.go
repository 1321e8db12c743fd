package decimal

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestPrefixReadsAsTheLibraryDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	check := func(text string) {
		want, _ := strconv.ParseFloat(text, 64)
		if got, length := Prefix([]byte(text + ",1")); got != want || length != len(text) {
			t.Fatalf("%d bytes of %s read as %b, not %b", length, text, got, want)
		}
	}
	for range 50_000 {
		digits := random.Uint64N(1e19) >> random.IntN(64)
		check(fmt.Sprint(digits))
		check(fmt.Sprintf("%de-%02d", digits, random.IntN(28)))
		check(fmt.Sprintf("0.%s%d", strings.Repeat("0", random.IntN(9)), digits))
		x := math.Ldexp(0.5+random.Float64(), -random.IntN(27))
		check(string(Append(nil, x)))

		// Halfway to the next float, exactly or to 19 digits, is where a second rounding would show.
		x = math.Ldexp(x, 27+random.IntN(30))
		halfway := new(big.Float).SetPrec(64).Add(big.NewFloat(x), big.NewFloat((math.Nextafter(x, 2*x)-x)/2))
		check(halfway.Text('g', 19))
	}
}

func TestPrefixLeavesTheRest(t *testing.T) {
	for _, text := range []string{
		"", "x", "-1", "+1", ".5", "1.", "1.e-3", "1e", "1e-", "1e5", "1E+5", "1e-28", "0.1e-27", "1e-99999999999999999999",
		"18446744073709551617", "1.0000000000000000001",
	} {
		if _, length := Prefix(text); length != 0 {
			t.Errorf("%d bytes of %q were read", length, text)
		}
	}
}
