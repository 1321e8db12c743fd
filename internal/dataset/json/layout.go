package json

import (
	"encoding/binary"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/dataset/table"
)

// layout remembers the text that has stood between the cells of decoded rows, such as `,"Size":`.
// A row made of that text and of single values is valid too, and matching it is many times faster than decoding.
type layout struct {
	after [][]link // at 0, what has begun a row; at 1+c, what has followed a cell of column c
	bytes int
}

// link is the text before a column's cell, or before the end of the row.
type link struct {
	text   string
	column int
}

const (
	endOfRow       = -1
	mostLinks      = 12 // after one column
	mostLayoutSize = 1 << 20
)

// learn takes a valid row, its cells and where they start.
func (l *layout) learn(row []byte, cells []table.Cell, starts []int) {
	previous, at := 0, 0
	for i, cell := range cells {
		l.add(previous, row[at:starts[i]], cell.Column)
		previous, at = 1+cell.Column, starts[i]+len(cell.Text)
	}
	l.add(previous, row[at:], endOfRow)
}

func (l *layout) add(previous int, text []byte, column int) {
	for len(l.after) <= previous {
		l.after = append(l.after, nil)
	}
	for _, known := range l.after[previous] {
		if known.text == string(text) {
			return
		}
	}
	if len(l.after[previous]) < mostLinks && l.bytes+len(text) < mostLayoutSize {
		l.after[previous] = append(l.after[previous], link{string(text), column})
		l.bytes += len(text) + 24
	}
}

// match appends the cells of the row at a position of padded text, and returns the position of its end.
func (l *layout) match(cells []table.Cell, text []byte, at int) (_ []table.Cell, end int, matched bool) {
	for previous := 0; previous < len(l.after) && len(cells) <= table.MaxColumns; {
		next := follow(l.after[previous], text[at:])
		if next == nil {
			break
		}
		at += len(next.text)
		if next.column == endOfRow {
			return cells, at, true
		}
		size := valueSize(text[at:])
		if size == 0 {
			break
		}
		cells = append(cells, table.Cell{Column: next.column, Text: text[at : at+size]})
		previous, at = 1+next.column, at+size
	}
	return cells, 0, false
}

// follow returns the link with which text begins, or nil.
func follow(links []link, text []byte) *link {
	for i := range links {
		if size := len(links[i].text); size <= len(text) && string(text[:size]) == links[i].text {
			return &links[i]
		}
	}
	return nil
}

// valueSize returns the length of the valid string, number or literal with which padded text begins, or 0.
func valueSize(text []byte) int {
	if len(text) > 0 && text[0] == '"' {
		return stringSize(text)
	}
	size, digits := 0, 0
	for ; size < len(text) && text[size] > ' ' && text[size] != ',' && text[size]|0x20 != '}'; size++ { // nor ']'
		if '0' <= text[size] && text[size] <= '9' {
			digits++
		}
	}
	word := text[:size]
	isWhole := size == digits && (size <= 1 || word[0] != '0')
	if isWhole || string(word) == "null" || string(word) == "true" || string(word) == "false" || isValid(word) {
		return size
	}
	return 0
}

// firstSpecial marks, by its lowest set bit, the first quote, backslash or control character of eight bytes.
func firstSpecial(text []byte) uint64 {
	const ones = 0x0101010101010101
	word := binary.LittleEndian.Uint64(text)
	return ((word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones) | (word - ' '*ones)) &^ word & (0x80 * ones)
}

// shortString is the place of the last byte that shortStringSize reads.
const shortString = 17

// shortStringSize is valueSize for a short string without escapes, and takes no branch on its length.
func shortStringSize(text []byte) int {
	first, second := bits.TrailingZeros64(firstSpecial(text[1:9])), bits.TrailingZeros64(firstSpecial(text[9:17]))
	end := 1 + (first+second&-(first>>6))>>3
	if text[0] != '"' || text[end] != '"' {
		return 0
	}
	return end + 1
}

func stringSize(text []byte) int {
	plain := true
	for at := 1; at < len(text); {
		special := firstSpecial(text[at : at+8])
		at += bits.TrailingZeros64(special) / 8
		switch {
		case special == 0 || at >= len(text):
		case text[at] != '"':
			plain, at = false, at+2
		case plain || isValid(text[:at+1]):
			return at + 1
		default:
			return 0
		}
	}
	return 0
}

func isValid(value []byte) bool {
	return jsontext.Value(value).IsValid(jsontext.AllowInvalidUTF8(true))
}
