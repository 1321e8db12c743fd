package decimal

import (
	"bytes"
	"strconv"
)

// Rows reads the list of equally long lists of numbers, such as [[0.2, 0.8], [1, 0]], that JSON text begins with.
// The width is 0 if it begins with anything else. It leaves the checking of commas to a JSON decoder.
func Rows(text []byte) (cells []float64, width int) {
	depth, first := 0, 0 // first is the open row's cell
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == ',' || c <= ' ':
		case c == '[' && depth < 2:
			depth++
		case c == ']' && depth == 1:
			return cells, width
		case c == ']' && len(cells) > first && (first == 0 || len(cells)-first == width):
			depth, width, first = 1, len(cells)-first, len(cells)
		case depth == 2:
			number, length := anyPrefix(text[at:])
			if length == 0 {
				return nil, 0
			}
			if len(cells) == longTable {
				cells = append(make([]float64, 0, longTable+mostNumbers(text[at:])), cells...)
			}
			cells = append(cells, number)
			at += length - 1
		default:
			return nil, 0
		}
	}
	return nil, 0
}

// longTable is the number of cells from which a table gets all its room at once. Growing a long
// slice, by slices.Grow too, cannot be preempted, and so holds up the collector and with it other requests.
const longTable = 1 << 12

// mostNumbers bounds those in the rest of a member's value.
func mostNumbers(text []byte) int {
	rest, _, _ := bytes.Cut(text, []byte(`"`))
	return bytes.Count(rest, []byte(",")) + 1
}

// anyPrefix is Prefix for any finite number of JSON.
func anyPrefix(text []byte) (number float64, length int) {
	if number, length = Prefix(text); length > 0 {
		return number, length
	}
	for length < len(text) && IsOfNumber(text[length]) {
		length++
	}
	number, err := strconv.ParseFloat(string(text[:length]), 64)
	if err != nil {
		return 0, 0
	}
	return number, length
}

// IsOfNumber reports whether a byte can be part of a decimal number.
func IsOfNumber(c byte) bool { return c-'0' <= 9 || c == '.' || c == '-' || c == '+' || c|0x20 == 'e' }
