// Package csv reads CSV as people save it: with commas, semicolons or tabs, any line ends, titles and totals.
package csv

import (
	"bytes"
	"context"
	"sync"

	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Read reads a body whose Content-Type suggests the given delimiter.
func Read(ctx context.Context, task *table.Task, text *scan.Stream, usual byte) error {
	body, err := readHeader(ctx, task, text, usual)
	if err != nil {
		return err
	}
	dialect := table.Dialect{Decode: decode, DecimalComma: body.delimiter == ';'}
	if err := task.Read(ctx, dialect, body); err != nil || body.total == nil {
		return err
	}
	if body.footer.IsTotal(body.leadingCells(body.total.Text)) {
		task.Skip(body.total.Line)
		return nil
	}
	text.Unread(body.total.Text) // its word occurs higher up, so it is a row
	text.Line, body.footer = body.total.Line, nil
	return task.Read(ctx, dialect, body)
}

func decode(cell []byte) (table.Value, error) { return table.Value{Text: unquote(cell)}, nil }

// pieces is the rows below the header.
type pieces struct {
	*scan.Stream
	delimiter byte
	width     int
	skipEmpty bool
	footer    *table.Footer // or nil
	total     *scan.Chunk   // the last line, if it has been set aside as a likely total
}

type parser struct {
	*pieces
	chunk   scan.Chunk
	scanner scanner
	rows    []uint32 // the first cell of each
	batch   table.Batch
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *pieces) NewParser() table.Parser {
	parser := parsers.Get().(*parser)
	parser.pieces = p
	return parser
}

func (p *parser) Close() {
	p.scanner.memory.Release()
	p.pieces, p.scanner.text = nil, nil
	clear(p.batch.Columns)
	if p.chunk.IsUsual() && cap(p.scanner.bounds) <= 1<<20 {
		parsers.Put(p)
	}
}

func (p *parser) Take(ctx context.Context) error {
	size := 0
	_, err := p.FillUntil(ctx, func() bool {
		p.scanner.mark(p.Text, p.delimiter)
		size = p.scanner.wholeRecords(len(p.Text), p.Ended)
		return size > 0
	})
	switch {
	case err != nil:
		return err
	case size == 0 && !p.Ended:
		return table.InRow(table.RecordTooLarge(), p.Line)
	case size == 0 && len(p.Text) > 0:
		return table.InRow(model.Errorf(model.Malformed,
			`a quote is never closed; close it, and write a quote within quotes as ""`), p.Line)
	case p.footer != nil:
		return p.takeBeforeTotal(ctx, size)
	}
	p.Stream.Take(&p.chunk, size)
	return nil
}

func (p *parser) Parse(ctx context.Context, sink table.Sink) error {
	s := &p.scanner
	if err := s.locate(ctx, p.chunk.Text); err != nil {
		return err
	}
	misshapen := p.findRows()
	if len(p.rows) == 0 {
		return misshapen
	}
	if p.footer != nil {
		p.noteLeadingCells()
	}
	p.batch.Rows, p.batch.Line = len(p.rows), p.lineOf
	p.batch.Columns = model.Resized(p.batch.Columns, p.width)
	for column := range p.batch.Columns {
		p.batch.Columns[column] = table.Column{Text: s.text, Bounds: s.bounds[column:], Rows: p.rows}
	}
	if err := sink.PutBatch(&p.batch); err != nil {
		return err
	}
	return misshapen
}

func (p *parser) lineOf(row, column int) int64 {
	return p.chunk.LineAt(int(p.scanner.bounds[int(p.rows[row])+column] + 1))
}

// findRows lists the rows up to the first that is misshapen, whose fault it returns.
func (p *parser) findRows() error {
	s, first, width := &p.scanner, 0, p.width
	p.rows = p.rows[:0]
	for _, end := range s.lineEnds {
		start := s.bounds[first] + 1
		var fault error
		switch {
		case start == end:
			first++
			continue
		case p.mayBeEmpty(start) && p.isSkipped(s.text[start:end]):
			first += s.width(first, end)
			continue
		case s.badQuote < end:
			fault = model.Errorf(model.Malformed,
				`text follows a closing quote; quote the whole cell, and write a quote within quotes as ""`)
		case first+width < len(s.bounds) && s.bounds[first+width] == end:
			p.rows = append(p.rows, uint32(first))
			first += width
			continue
		default:
			fault = model.Errorf(model.Malformed, "it has %d cells, but the header has %d; give every row one cell per "+
				"column, and quote a cell that holds %q", s.width(first, end), width, p.delimiter)
		}
		return table.InRow(fault, p.chunk.LineAt(int(start)))
	}
	return nil
}

// mayBeEmpty is a quick test of the line that starts at a position.
func (p *parser) mayBeEmpty(start uint32) bool {
	head := p.scanner.text[start : start+2]
	return head[0] <= ' ' || head[0] == p.delimiter || string(head) == `""`
}

// isSkipped reports whether a line is blank or, where that is no row, has only empty cells.
func (p *parser) isSkipped(line []byte) bool {
	if p.skipEmpty {
		return isEmpty(line, p.delimiter)
	}
	return len(bytes.TrimLeft(line, blanks)) == 0 && bytes.IndexByte(line, p.delimiter) < 0
}
