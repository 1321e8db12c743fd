package csv

import (
	"bytes"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
)

// takeBeforeTotal takes whole records of at most the given size. A line that may hold
// totals never ends a piece of several: it is taken alone, and set aside if no row follows it.
func (p *parser) takeBeforeTotal(ctx context.Context, size int) error {
	start, end := p.lastFilledLine(size)
	switch {
	case !p.footer.IsTotal(p.leadingCells(p.Text[start:end])):
		p.Stream.Take(&p.chunk, size)
		return nil
	case start > 0:
		p.Stream.Take(&p.chunk, start)
		return nil
	}
	p.Stream.Take(&p.chunk, end)
	line := p.Line
	empty, err := p.takeEmptyLines(ctx)
	switch {
	case err != nil:
	case p.Done():
		p.total = &scan.Chunk{Text: slices.Concat(p.chunk.Text, empty), Line: p.chunk.Line}
		p.chunk.Text = p.chunk.Text[:0]
	case len(empty) > 0:
		p.Unread(empty)
		p.Line = line
	}
	return err
}

// lastFilledLine finds the last record that holds something in the first bytes of the marked text.
func (p *parser) lastFilledLine(size int) (start, end int) {
	for end = size; end > 0; end = start - 1 {
		start = p.scanner.newlines.LastBefore(end) + 1
		if !isEmpty(p.Text[start:end], p.delimiter) {
			return start, end
		}
	}
	return 0, 0
}

// leadingCells returns those that the footer asks for. It may misread any that is neither empty nor a word.
func (p *pieces) leadingCells(line []byte) (cells []string) {
	line, _, _ = bytes.Cut(line, []byte{'\n'})
	line, _, _ = bytes.Cut(line, []byte{'\r'})
	for cell := range bytes.SplitSeq(line, []byte{p.delimiter}) {
		if len(cells) == p.footer.Width() {
			break
		}
		cells = append(cells, string(unquote(cell)))
	}
	return cells
}

// takeEmptyLines takes those that come next. Where they are rows it returns them, and stops past the limit of a record.
func (p *pieces) takeEmptyLines(ctx context.Context) (rows []byte, err error) {
	for !p.Done() && len(rows) <= table.MaxRecordBytes {
		_, err = p.FillUntil(ctx, func() bool { return bytes.ContainsAny(p.Text, "\r\n") })
		size := p.emptyLines()
		if err != nil || size == 0 {
			break
		}
		if !p.skipEmpty {
			rows = append(rows, p.Text[:size]...)
		}
		p.Skip(size)
	}
	return rows, err
}

// emptyLines returns the size of the whole, empty lines with which the text begins.
func (p *pieces) emptyLines() (size int) {
	for size < len(p.Text) {
		rest := p.Text[size:]
		length := bytes.IndexAny(rest, "\r\n")
		if length < 0 && p.Ended {
			length = len(rest)
		}
		if length < 0 || !isEmpty(rest[:length], p.delimiter) {
			break
		}
		size += min(length+1, len(rest))
	}
	return size
}

// noteLeadingCells shows the footer the cells that begin as one of its words does.
func (p *parser) noteLeadingCells() {
	s := &p.scanner
	for column := range p.footer.Width() {
		for _, row := range p.rows {
			start := s.bounds[int(row)+column] + 1
			head := s.text[start : start+3]
			if head[0] == '"' {
				head = head[1:]
			}
			lower := [2]byte{head[0] | 0x20, head[1] | 0x20}
			if head[0] <= ' ' || string(lower[:]) == "to" || string(lower[:]) == "gr" || string(lower[:]) == "su" {
				p.footer.Note(column, string(unquote(s.cell(int(row)+column))))
			}
		}
	}
}
