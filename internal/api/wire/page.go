package wire

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// Paged is an answer that is encoded by hand, because it is asked for often or holds millions of numbers.
type Paged interface {
	// Lay puts the answer's JSON on a page.
	Lay(*Page)
}

// Page is JSON text with tables in it. The numbers of large ones are spelled
// only while the page is written, on all cores and a piece at a time.
type Page struct {
	Text []byte // all of the page, if it is Whole

	pieces [][]span
	filled int // cells in the last piece, or in Text before there is one
	taken  int // bytes of Text that pieces hold
}

// pieceCells is about how many numbers one core spells at a time.
const pieceCells = 16 << 10

// span is some cells, and the text before them.
type span struct {
	before []byte
	cells  []float64
	width  int // of a row; 0 for bare numbers
}

func (s span) appendTo(dst []byte) []byte {
	dst = append(dst, s.before...)
	if s.width == 0 {
		return decimal.AppendList(dst, s.cells)
	}
	return appendRows(dst, s.cells, s.width)
}

// Whole reports whether Text holds all numbers.
func (p *Page) Whole() bool { return p.pieces == nil }

// Write writes the page.
func (p *Page) Write(ctx context.Context, w io.Writer) error {
	err := output.WriteInOrder(ctx, w, int64(len(p.pieces)), func(index int64, dst []byte) ([]byte, error) {
		for _, part := range p.pieces[index] {
			dst = part.appendTo(dst)
		}
		return dst, nil
	})
	if err != nil {
		return err
	}
	_, err = w.Write(p.Text[p.taken:])
	return err
}

func (p *Page) add(text string) { p.Text = append(p.Text, text...) }

// addWord adds a string of our own, which needs no escapes.
func (p *Page) addWord(key, word string) {
	p.add(key)
	p.add(`"`)
	p.add(word)
	p.add(`"`)
}

func (p *Page) addNumber(key string, number float64) {
	p.add(key)
	p.Text = decimal.Append(p.Text, number)
}

func (p *Page) addByState(key string, numbers *ByState) {
	p.add(key)
	p.Text = numbers.appendTo(p.Text)
}

// addTable adds cells as a list of rows, or with the width 0 as a list of numbers. No cells are null.
func (p *Page) addTable(key string, cells []float64, width int) {
	p.add(key)
	if len(cells) == 0 {
		p.add("null")
		return
	}
	step := pieceCells
	if width > 0 {
		step = max(pieceCells/width, 1) * width
	}
	for first := 0; first < len(cells); first += step {
		p.Text = append(p.Text, separator('[', first))
		p.addSpan(span{cells: cells[first:min(first+step, len(cells))], width: width})
	}
	p.add("]")
}

func (p *Page) addSpan(part span) {
	if p.Whole() && p.filled+len(part.cells) < pieceCells {
		p.Text = part.appendTo(p.Text)
		p.filled += len(part.cells)
		return
	}
	if p.Whole() || p.filled >= pieceCells {
		p.pieces = append(p.pieces, nil)
		p.filled = 0
	}
	part.before = p.Text[p.taken:]
	p.taken = len(p.Text)
	p.filled += len(part.cells)
	last := len(p.pieces) - 1
	p.pieces[last] = append(p.pieces[last], part)
}

// appendRows writes cells as lists of the given width, with commas between
// them. A row of NaN is null. Priors and rows without data repeat themselves,
// so a row or number equal to the one before it is copied and not spelled again.
func appendRows(dst []byte, cells []float64, width int) []byte {
	var previous []byte
	for at := 0; at < len(cells); at += width {
		if at > 0 {
			dst = append(dst, ',')
		}
		row, start := cells[at:at+width], len(dst)
		if at > 0 && slices.Equal(row, cells[at-width:at]) {
			dst = append(dst, previous...)
			continue
		}
		dst = appendRow(dst, row)
		previous = dst[start:]
	}
	return dst
}

func appendRow(dst []byte, row []float64) []byte {
	if !slices.ContainsFunc(row, func(x float64) bool { return !math.IsNaN(x) }) {
		return append(dst, "null"...)
	}
	dst = append(dst, '[')
	dst = decimal.AppendList(dst, row)
	return append(dst, ']')
}
