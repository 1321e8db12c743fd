package json

import (
	"bytes"
	"math/bits"

	"github.com/bayesd/bayesd/internal/dataset/scan"
)

var (
	quoteSet     = scan.NewByteSet(`"`)
	backslashSet = scan.NewByteSet(`\`)
	braceSet     = scan.NewByteSet("{}")
	bracketSet   = scan.NewByteSet("[]")
)

// splitter finds where the objects or lists in a run of JSON text end. It
// checks no syntax: whatever misleads it is found when the piece is parsed.
type splitter struct{ quotes, braces, brackets scan.Mask }

// lastEnd returns the end of the last whole object or list in padded text, or 0.
// If a bracket closes the list around them, it returns its position instead.
func (s *splitter) lastEnd(text []byte) (end int, closed bool) {
	s.quotes = quoteSet.Mark(s.quotes, text)
	if bytes.IndexByte(text, '\\') >= 0 {
		s.unmarkEscaped(text)
	}
	s.braces, s.brackets = braceSet.Mark(s.braces, text), bracketSet.Mark(s.brackets, text)
	var inside uint64
	depth := 0
	for i, quotes := range s.quotes {
		inside = scan.Inside(quotes, inside)
		for marks := (s.braces[i] | s.brackets[i]) &^ inside; marks != 0; marks &= marks - 1 {
			at := i*64 + bits.TrailingZeros64(marks)
			switch {
			case text[at] == '{' || text[at] == '[':
				depth++
			case depth == 0:
				return at, true
			case depth == 1:
				depth, end = 0, at+1
			default:
				depth--
			}
		}
	}
	return end, false
}

func (s *splitter) unmarkEscaped(text []byte) {
	s.braces = backslashSet.Mark(s.braces, text) // borrowed
	escaped := -1
	for i, marks := range s.braces {
		for ; marks != 0; marks &= marks - 1 {
			if at := i*64 + bits.TrailingZeros64(marks); at != escaped && at+1 < len(text) {
				escaped = at + 1
				s.quotes[escaped/64] &^= 1 << (escaped % 64)
			}
		}
	}
}
