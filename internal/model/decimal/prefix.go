package decimal

import (
	"math"
	"math/bits"
)

// powersOfFive are those below 2^63.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// Prefix reads the number without a sign, such as 12, 0.25 or 1.5e-7, that text begins with, and returns the
// nearest float and its length. That is 0 if there is none, and for what it leaves to strconv.ParseFloat: more
// than 19 significant digits or 27 decimal places, and an exponent without a minus.
func Prefix[Text string | []byte](text Text) (number float64, length int) {
	digits, length := readDigits(text, 0, 0)
	if length == 0 {
		return 0, 0
	}
	places := 0
	if length < len(text) && text[length] == '.' {
		first := length + 1
		digits, length = readDigits(text, first, digits)
		if length == 0 {
			return 0, 0
		}
		places = length - first
	}
	if length < len(text) && text[length]|0x20 == 'e' {
		if length+1 == len(text) || text[length+1] != '-' {
			return 0, 0
		}
		var exponent uint64
		exponent, length = readDigits(text, length+2, 0)
		places += int(min(exponent, uint64(len(powersOfFive))))
	}
	if length == 0 || places >= len(powersOfFive) {
		return 0, 0
	}
	return quotient(digits, places), length
}

// readDigits puts the digits from an offset on after those of a number, and returns where they end.
// That is 0 if there are none, or too many.
func readDigits[Text string | []byte](text Text, from int, number uint64) (_ uint64, end int) {
	for end = from; end < len(text) && text[end]-'0' <= 9; end++ {
		if number >= 1e18 {
			return 0, 0
		}
		number = 10*number + uint64(text[end]-'0')
	}
	if end == from {
		return 0, 0
	}
	return number, end
}

// quotient returns the float nearest to digits / 10^places. It divides by 5^places to 62 or 63 bits, the last
// of which is set if there is a remainder, so that the one rounding to 53 bits is right. The rest is a power of 2.
func quotient(digits uint64, places int) float64 {
	if places == 0 || digits == 0 {
		return float64(digits)
	}
	up, down := bits.LeadingZeros64(digits), bits.LeadingZeros64(powersOfFive[places])
	dividend, divisor := digits<<up, powersOfFive[places]<<down
	whole, remainder := bits.Div64(dividend>>2, dividend<<62, divisor)
	const bias = 1023
	scale := math.Float64frombits(uint64(bias+down-up-62-places) << mantissaBits)
	return float64(int64(whole|min(remainder, 1))) * scale
}
