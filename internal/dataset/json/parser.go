package json

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// pieces is the rows of a list after its opening bracket, or objects that follow each other.
type pieces struct {
	*scan.Stream
	listed        bool // commas stand between the rows, and a bracket ends them
	single        bool // there must be just one row
	arrays        bool // the rows are lists below a header
	width         int  // of that header
	started, done bool
}

func (p *pieces) Done() bool { return p.done }

type parser struct {
	*pieces
	chunk    scan.Chunk
	splitter splitter
	first    bool  // no row has come before the next
	cut      error // why the piece ends inside a row, or nil
	memory   budget.Reservation

	input    bytes.Buffer
	decoder  jsontext.Decoder
	cells    []table.Cell   // of the present row
	before   []table.Cell   // of the last row that was no part of a batch
	keys     map[string]int // the column of each key as written
	keyBytes int
	layout   layout
	template template
}

var parsers = sync.Pool{New: func() any { return &parser{keys: map[string]int{}} }}

func (p *pieces) NewParser() table.Parser {
	parser := parsers.Get().(*parser)
	parser.pieces, parser.template.batch.Line = p, parser.lineOf
	return parser
}

func (p *parser) Close() {
	p.memory.Release()
	if p.chunk.IsUsual() && max(cap(p.cells), cap(p.before)) <= 1<<12 && len(p.keys) <= 1<<12 {
		p.pieces, p.keyBytes, p.layout = nil, 0, layout{}
		clear(p.keys)
		clear(p.cells[:cap(p.cells)])
		clear(p.before[:cap(p.before)])
		p.template = template{bounds: p.template.bounds[:0], rows: p.template.rows[:0]}
		parsers.Put(p)
	}
}

func (p *parser) Take(ctx context.Context) error {
	size, closed := 0, false
	found, err := p.FillUntil(ctx, func() bool {
		size, closed = p.splitter.lastEnd(p.Text)
		return size > 0 || closed
	})
	if err != nil {
		return err
	}
	p.first, p.cut = !p.started, nil
	p.started, p.done = true, closed || !found || p.Ended
	switch {
	case closed && p.listed && p.Text[size] == ']':
		p.Stream.Take(&p.chunk, size)
		p.Skip(1)
		return nil
	case closed: // by the wrong bracket, which parsing will meet
		size++
	case !found && !p.Ended:
		size, p.cut = len(p.Text), table.RecordTooLarge()
	case p.Ended:
		size = len(p.Text)
		if p.listed {
			p.cut = cutOff()
		}
	}
	p.Stream.Take(&p.chunk, size)
	return nil
}

func cutOff() error {
	return model.Errorf(model.Malformed,
		"the body ends before the JSON does; send all of it, and close every quote and bracket")
}

func (p *parser) Parse(ctx context.Context, sink table.Sink) error {
	const keyOverhead = 400 // in the parser and in the sink
	text := p.chunk.Text
	templateBytes := 8*min(len(text), mostBounds) + 200*cap(p.cells)
	if err := p.memory.Cover(ctx, int64(len(text)*3/2+templateBytes+keyOverhead*len(p.keys)+2*p.keyBytes)); err != nil {
		return err
	}
	p.template.joints = p.template.joints[:0] // they were parts of the piece before
	for at := skipSpace(text, 0); at < len(text); at = skipSpace(text, at) {
		start, err := p.rowStart(at)
		if err != nil {
			return cmp.Or(p.template.flush(text, sink), table.InRow(err, p.chunk.LineAt(start)))
		}
		at, err = p.parseRow(sink, start)
		if err != nil {
			return err
		}
		p.first = false
	}
	if err := p.template.flush(text, sink); err != nil || p.cut == nil {
		return err
	}
	return table.InRow(p.cut, p.chunk.LineAt(len(text)))
}

// parseRow reads the row at a position in the quickest way that it can, and returns the position of its end.
func (p *parser) parseRow(sink table.Sink, start int) (end int, err error) {
	text := p.chunk.Text
	end, matched := p.template.add(text, start)
	if matched && !p.template.isFull() {
		return end, nil
	}
	if err := p.template.flush(text, sink); err != nil || matched {
		return end, err
	}
	p.cells, p.before = p.before, p.cells
	p.cells, end, matched = p.layout.match(p.cells[:0], text, start)
	if !matched {
		end, err = p.decodeRow(sink, start)
	}
	if err != nil {
		return end, table.InRow(err, p.chunk.LineAt(end))
	}
	if err := sink.PutRow(p.cells); err != nil {
		return end, table.RowOnLine(err, p.chunk.LineAt(start))
	}
	p.template.joints = p.template.joints[:0]
	sameColumn := func(a, b table.Cell) bool { return a.Column == b.Column }
	if len(p.cells) > 0 && slices.EqualFunc(p.cells, p.before, sameColumn) {
		p.template.set(text[start:end], p.cells)
	}
	return end, nil
}

func (p *parser) lineOf(row, _ int) int64 { return p.chunk.LineAt(p.template.start(row)) }

// rowStart steps over what stands between two rows, and returns the position of the next one or of a fault.
func (p *parser) rowStart(at int) (int, error) {
	text := p.chunk.Text
	switch {
	case p.first:
	case p.single:
		return at, textAfterObject()
	case p.listed && text[at] != ',':
		return at, p.unexpected(at, "',' or ']'")
	case p.listed:
		at = skipSpace(text, at+1)
	}
	opening, wanted := byte('{'), "an object, with a key for each column"
	if p.arrays {
		opening, wanted = '[', "a list, with a cell for each column"
	}
	if at == len(text) || text[at] != opening {
		return at, p.unexpected(at, wanted)
	}
	return at, nil
}

func textAfterObject() error {
	return model.Errorf(model.Malformed,
		"text follows the end of the object; send one object, a list of them, or NDJSON as application/x-ndjson")
}

func (p *parser) unexpected(at int, wanted string) error {
	rest := p.chunk.Text[at:]
	switch {
	case len(rest) > 0:
		found := model.Quote(string(rest[:min(20, len(rest))]))
		return model.Errorf(model.Malformed, "expected %s, but found %s", wanted, found)
	case p.cut != nil:
		return p.cut
	}
	return model.Errorf(model.Malformed,
		"expected %s, but the rows end; send all of them, with no comma after the last", wanted)
}

// decodeRow lists the cells of the row at a position, and returns the position of its end or of its fault.
func (p *parser) decodeRow(sink table.Sink, start int) (int, error) {
	text := p.chunk.Text[start:]
	p.input = *bytes.NewBuffer(text) // which the decoder reads in place
	p.decoder.Reset(&p.input, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	p.cells = p.cells[:0]
	var starts []int
	_, err := p.decoder.ReadToken()
	for err == nil && p.decoder.PeekKind() != '}' && p.decoder.PeekKind() != ']' {
		var column int
		var value []byte
		column, value, err = p.decodeCell(sink)
		end := int(p.decoder.InputOffset())
		starts = append(starts, end-len(value))
		p.cells = append(p.cells, table.Cell{Column: column, Text: text[end-len(value) : end]})
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	end := int(p.decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return start + min(int(syntax.ByteOffset), len(text)), p.explain(syntax)
	}
	if err == nil && p.arrays && len(p.cells) != p.width {
		return start, model.Errorf(model.Malformed,
			`it has %d cells, but "columns" has %d; give every row one cell per column`, len(p.cells), p.width)
	}
	if err == nil && !p.first { // a single row is not worth it
		p.layout.learn(text[:end], p.cells, starts)
	}
	return start + end, err
}

func (p *parser) decodeCell(sink table.Sink) (column int, value []byte, err error) {
	if len(p.cells) > table.MaxColumns {
		return 0, nil, table.TooManyColumns()
	}
	column = len(p.cells)
	if !p.arrays {
		column, err = p.decodeKey(sink)
	}
	if err == nil {
		value, err = p.decoder.ReadValue()
	}
	return column, value, err
}

func (p *parser) decodeKey(sink table.Sink) (int, error) {
	key, err := p.decoder.ReadValue()
	if err != nil {
		return 0, err
	}
	if column, found := p.keys[string(key)]; found {
		return column, nil
	}
	p.keyBytes += len(key)
	if len(p.keys) >= table.MaxColumns || p.keyBytes > table.MaxRecordBytes {
		return 0, table.TooManyColumns()
	}
	name, err := decode(key)
	if err != nil {
		return 0, err
	}
	column, err := sink.Key(string(name.Text))
	p.keys[string(key)] = column
	return column, err
}

func (p *parser) explain(syntax *jsontext.SyntacticError) error {
	switch {
	case !errors.Is(syntax, io.ErrUnexpectedEOF):
		return model.Errorf(model.Malformed, "it is not valid JSON (%.200v); write keys and text in double quotes, "+
			"and a gap as null", syntax.Err)
	case p.cut != nil:
		return p.cut
	}
	return cutOff()
}
