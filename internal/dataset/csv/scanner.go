package csv

import (
	"bytes"
	"context"
	"math/bits"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/model"
)

var (
	quoteSet   = scan.NewByteSet(`"`)
	lineEndSet = scan.NewByteSet("\r\n")
	// separatorSets holds, for each delimiter, all that ends a cell.
	separatorSets = map[byte]*scan.ByteSet{
		',': scan.NewByteSet(",\r\n"), ';': scan.NewByteSet(";\r\n"),
		'\t': scan.NewByteSet("\t\r\n"), '|': scan.NewByteSet("|\r\n"),
	}
)

const noBadQuote = ^uint32(0)

// scanner finds the cells of CSV text, 64 bytes at a time. CR and LF each
// end a record, so that CRLF is a record and a blank line.
type scanner struct {
	separators, newlines, quotes scan.Mask
	unclosed                     bool   // the text ends inside quotes
	badQuote                     uint32 // the first position of text that follows a closing quote

	text     []byte
	bounds   []uint32 // as in a table.Column
	lineEnds []uint32 // the bounds that end a record
	memory   budget.Reservation
}

// mark finds the separators of padded text that begins with a record.
func (s *scanner) mark(text []byte, delimiter byte) {
	const partBytes = 16 << 10 // which stay in the nearest cache from one pass to the next
	words, separatorSet, quoted := (len(text)+63)/64, separatorSets[delimiter], false
	s.separators, s.newlines = model.Resized(s.separators, words), model.Resized(s.newlines, words)
	for at := 0; at < len(text); at += partBytes {
		part := text[at:min(at+partBytes, len(text))]
		separatorSet.Mark(s.separators[at/64:], part)
		lineEndSet.Mark(s.newlines[at/64:], part)
		quoted = quoted || bytes.IndexByte(part, '"') >= 0
	}
	s.unclosed, s.badQuote = false, noBadQuote
	if quoted {
		s.quotes = quoteSet.Mark(s.quotes, text)
		s.unmarkQuoted(text, delimiter)
	}
}

// unmarkQuoted clears the separators inside quotes. A quote opens only at the
// start of a cell, spaces aside; elsewhere, as in 5" disk, it is plain text.
func (s *scanner) unmarkQuoted(text []byte, delimiter byte) {
	var inside, closers uint64
	mayOpen := uint64(1) << 63
	for i, quotes := range s.quotes {
		separators, wasInside := s.separators[i], inside
		mayOpenFirst, closedLast := mayOpen>>63, closers>>63
		for spaced := uint64(0); ; {
			inside = scan.Inside(quotes, wasInside)
			closers = quotes &^ inside
			mayOpen = separators | closers
			misplaced := quotes & inside &^ (mayOpen<<1 | mayOpenFirst | spaced)
			if misplaced == 0 {
				break
			}
			before := bytes.TrimRight(text[:i*64+bits.TrailingZeros64(misplaced)], " ")
			if first := misplaced & -misplaced; len(before) == 0 || endsCell(before[len(before)-1], delimiter) {
				spaced |= first
			} else {
				quotes &^= first
			}
		}
		after := (closers<<1 | closedLast) &^ (separators | quotes)
		for ; after != 0 && s.badQuote == noBadQuote; after &= after - 1 {
			at := i*64 + bits.TrailingZeros64(after)
			if rest := bytes.TrimLeft(text[at:], " "); len(rest) > 0 && !endsCell(rest[0], delimiter) {
				s.badQuote = uint32(at)
			}
		}
		s.separators[i] &^= inside
		s.newlines[i] &^= inside
	}
	s.unclosed = inside>>63 != 0
}

func endsCell(c, delimiter byte) bool { return c == delimiter || c == '\n' || c == '\r' }

// wholeRecords returns the size of those in the marked text, which may be all that is left of the body.
func (s *scanner) wholeRecords(size int, ended bool) int {
	if ended && !s.unclosed {
		return size
	}
	return s.newlines.LastBefore(size) + 1
}

// locate lists the cells of the first bytes of the marked text, which are whole records.
func (s *scanner) locate(ctx context.Context, text []byte) error {
	separators, newlines := s.separators.Cut(len(text)), s.newlines.Cut(len(text))
	cells, lines := separators.Count(), newlines.Count()
	if err := s.memory.Cover(ctx, int64(len(text)*3/2+5*cells+10*lines)); err != nil {
		return err
	}
	s.text = text
	s.bounds = append(s.bounds[:0], ^uint32(0))
	s.bounds = separators.AppendPositions(s.bounds, cells)
	s.lineEnds = newlines.AppendPositions(s.lineEnds[:0], lines)
	if unended := newlines.LastBefore(len(text)) < len(text)-1; unended {
		s.bounds = append(s.bounds, uint32(len(text)))
		s.lineEnds = append(s.lineEnds, uint32(len(text)))
	}
	return nil
}

func (s *scanner) cell(i int) []byte { return s.text[s.bounds[i]+1 : s.bounds[i+1]] }

// width returns the number of cells in the record that has the given first cell and end.
func (s *scanner) width(first int, end uint32) int {
	width := 1
	for s.bounds[first+width] != end {
		width++
	}
	return width
}

// unquote returns the text of a cell.
func unquote(cell []byte) []byte {
	if !isQuoted(cell) {
		return cell
	}
	inner, closed := bytes.CutSuffix(bytes.Trim(cell, " ")[1:], []byte(`"`))
	switch {
	case !closed:
		return cell
	case bytes.IndexByte(inner, '"') >= 0:
		return bytes.ReplaceAll(inner, []byte(`""`), []byte(`"`))
	}
	return inner
}

func isQuoted(cell []byte) bool {
	cell = bytes.TrimLeft(cell, " ")
	return len(cell) > 0 && cell[0] == '"'
}

// blanks includes the end-of-file mark that DOS programs append.
const blanks = " \t\x1a"

// isEmpty reports whether a line has nothing but empty cells.
func isEmpty(line []byte, delimiter byte) bool {
	for cell := range bytes.SplitSeq(line, []byte{delimiter}) {
		if trimmed := bytes.Trim(cell, blanks); len(trimmed) > 0 && string(trimmed) != `""` {
			return false
		}
	}
	return true
}
