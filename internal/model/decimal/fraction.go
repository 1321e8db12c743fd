package decimal

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
)

// Nearly all numbers in answers are probabilities. These functions spell them as jsontext.AppendFloat
// does, in a third of the time, since they need no branch on the digits.

const (
	mantissaBits = 52
	// leastFraction has no more decimal places than there are powersOfTen.
	leastFraction = 1e-60
)

// powersOfTen holds the first 128 bits of each, rounded up.
var powersOfTen = func() (powers [80]struct{ high, low uint64 }) {
	one, power := big.NewInt(1), big.NewInt(1)
	for i := range powers {
		first := new(big.Int).Lsh(power, 128)
		first.Sub(first, one).Rsh(first, uint(power.BitLen())).Add(first, one)
		powers[i].low = first.Uint64()
		powers[i].high = first.Rsh(first, 64).Uint64()
		power.Mul(power, big.NewInt(10))
	}
	return powers
}()

// isFraction reports whether appendFraction takes a number. The floats around a power of 2 are unevenly spaced.
func isFraction(x float64) bool {
	return leastFraction <= x && x < 1 && math.Float64bits(x)%(1<<mantissaBits) != 0
}

// shortestDecimal returns the 16 or 17 digits, with as many zeros at their end as can be, that read back as x
// with so many decimal places. It is Giulietti's Schubfach method (2020). Below 1, no such decimal lies
// exactly halfway between two floats.
func shortestDecimal(x float64) (digits uint64, places int) {
	const bias, log10Of2, log2Of10 = 1075, 1262611, 1741647 // the logarithms × 2^22 and × 2^19
	mantissa := math.Float64bits(x)%(1<<mantissaBits) + 1<<mantissaBits
	exponent := int(math.Float64bits(x)>>mantissaBits) - bias
	places = -(exponent * log10Of2 >> 22)
	power, shift := &powersOfTen[places], uint(exponent+places*log2Of10>>19+1)%64
	quarters := func(n uint64) uint64 { // of the last place, in n quarters of the mantissa's; odd if not exact
		carried, _ := bits.Mul64(power.low, n<<shift)
		whole, rest := bits.Mul64(power.high, n<<shift)
		rest, carry := bits.Add64(rest, carried, 0)
		return (whole + carry) | min(rest/2, 1)
	}
	lower, exact, upper := quarters(4*mantissa-2), quarters(4*mantissa), quarters(4*mantissa+2)
	digits = (exact + 1 + exact/4%2) / 4 // the nearest, or the even one of two
	if round := upper / 40 * 10; 4*round >= lower {
		digits = round
	}
	return digits, places
}

// eightDigits returns the digits of n < 10^8, one in each byte and the first in the lowest.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x7F_0000007F
	pairs := hundreds | (fours-100*hundreds)<<16
	tens := pairs * 103 >> 10 & 0x0F_000F_000F_000F
	return tens | (pairs-10*tens)<<8
}

const eightZeros = 0x30303030_30303030

// putDigits writes 17 digits, and returns how many of the last 16 are left without the zeros at their end.
func putDigits(dst *[17]byte, digits uint64) int {
	middle, last := eightDigits(digits/1e8%1e8), eightDigits(digits%1e8)
	dst[0] = '0' + byte(digits/1e16)
	binary.LittleEndian.PutUint64(dst[1:], middle|eightZeros)
	binary.LittleEndian.PutUint64(dst[9:], last|eightZeros)
	if last == 0 {
		return 8 - bits.LeadingZeros64(middle)/8
	}
	return 16 - bits.LeadingZeros64(last)/8
}

// appendFraction writes 0.00125 or 1.25e-7.
func appendFraction(dst []byte, x float64) []byte {
	const longest = 24
	digits, places := shortestDecimal(x)
	dst = slices.Grow(dst, longest)
	text := dst[len(dst):][:longest]
	if x >= 1e-6 {
		binary.LittleEndian.PutUint64(text, eightZeros)
		kept := putDigits((*[17]byte)(text[places-15:]), digits)
		text[1] = '.'
		return dst[:len(dst)+places-14+kept]
	}
	if digits < 1e16 {
		digits, places = 10*digits, places+1
	}
	kept := putDigits((*[17]byte)(text[1:]), digits)
	text[0], text[1] = text[1], '.'
	dst = dst[:len(dst)+1+min(kept, 1)+kept]
	dst = append(dst, 'e', '-')
	return strconv.AppendInt(dst, int64(places-16), 10)
}
