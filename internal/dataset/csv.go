package dataset

import (
	"bytes"
	"errors"

	"github.com/bayesd/bayesd/internal/model"
)

// tileRows is how many rows are looked up a column at a time. Their cells and
// positions stay in the first-level cache from one column to the next.
const tileRows = 64

// csvPieces is the rows of CSV below its header.
type csvPieces struct {
	*textStream
	delimiter byte
	fields    []field
	absent    []int
}

func (r *reading) readCSV(text *textStream, usual byte) error {
	header, err := r.readCSVHeader(text, usual)
	if err != nil {
		return err
	}
	r.syntax, r.semicolon = csvSyntax, header.delimiter == ';'
	fields, err := r.columns.bindHeader(header.names)
	if err != nil {
		return onLine(err, header.line)
	}
	return r.parseAll(&csvPieces{text, header.delimiter, fields, r.absentNodes(fields)})
}

// onLine gives a client's error its line.
func onLine(err error, line int64) error {
	if cause, ok := errors.AsType[*model.Error](err); ok {
		cause.Line = line
	}
	return err
}

func (p *csvPieces) next(w *worker) error {
	size := 0
	found, err := p.fillUntil(func() bool {
		w.csv.mark(p.text, p.delimiter)
		if p.ended && !w.csv.unclosed {
			size = len(p.text)
			return true
		}
		size = w.csv.newlines.last() + 1
		return size > 0
	})
	switch {
	case err != nil:
		return err
	case found:
		p.take(&w.chunk, size)
		return nil
	case p.ended:
		return faultAt(model.Errorf(model.Malformed, `a quote is never closed; close it, and write a quote within quotes as ""`), 0, p.line)
	}
	return faultAt(recordTooLarge(), 0, p.line)
}

func recordTooLarge() error {
	return model.Errorf(model.TooLarge, "the row is longer than the limit of %d bytes; look for a quote that is never closed", MaxRecordBytes)
}

func (p *csvPieces) parse(w *worker) error {
	w.csv.locate(w.chunk.text)
	misshapen := p.findRows(w)
	for rows := w.csv.rows; len(rows) > 0; {
		tile := rows[:min(len(rows), tileRows, w.room())]
		if err := p.parseTile(w, tile); err != nil {
			return err
		}
		if err := w.advance(len(tile)); err != nil {
			return err
		}
		rows = rows[len(tile):]
	}
	return misshapen
}

// findRows lists the first cell of each row, up to the first that is misshapen, whose fault it returns.
func (p *csvPieces) findRows(w *worker) error {
	s, first, width := &w.csv, 0, len(p.fields)
	s.rows = s.rows[:0]
	for _, end := range s.lineEnds {
		var fault error
		switch {
		case s.bounds[first+1] == end && (s.bounds[first]+1 == end || isBlankLine(s.cell(first))):
			first++
			continue
		case uint(s.badQuote) < uint(end):
			fault = model.Errorf(model.Malformed, `text follows a closing quote; quote the whole cell, and write a quote within quotes as ""`)
		case first+width < len(s.bounds) && s.bounds[first+width] == end:
			s.rows = append(s.rows, uint32(first))
			first += width
			continue
		default:
			fault = model.Errorf(model.Malformed, "it has %d cells, but the header has %d; give every row one cell per column, "+
				"and quote a cell that holds %q", s.width(first, end), width, p.delimiter)
		}
		return faultAt(fault, int64(len(s.rows)), w.chunk.lineAt(int(s.bounds[first]+1)))
	}
	return nil
}

// isBlankLine also accepts the end-of-file mark that DOS programs append.
func isBlankLine(line []byte) bool { return len(bytes.TrimLeft(line, " \t\x1a")) == 0 }

// parseTile reads some rows a column at a time. A fault shortens the tile, so that the first bad row is named.
func (p *csvPieces) parseTile(w *worker, rows []uint32) (fault error) {
	w.leaveOut(p.absent, len(rows))
	for column := range p.fields {
		if row, err := p.parseColumn(w, column, rows); err != nil {
			start := w.csv.bounds[int(rows[row])+column] + 1
			fault, rows = faultAt(err, w.pieceRows+int64(row), w.chunk.lineAt(int(start))), rows[:row]
		}
	}
	return fault
}

func (p *csvPieces) parseColumn(w *worker, column int, rows []uint32) (badRow int, err error) {
	g, f := &w.csv.grid, &p.fields[column]
	if f.special() {
		for i, row := range rows {
			if f.weight && g.isEmptyRow(int(row), len(p.fields)) { // as spreadsheets leave them; it counts for nothing
				w.weights[w.block.Len+i] = 0
			} else if err := w.put(f, i, g.cell(int(row)+column)); err != nil {
				return i, err
			}
		}
	} else if f.node != none {
		return p.parseStates(w, column, rows)
	}
	return 0, nil
}

func (p *csvPieces) parseStates(w *worker, column int, rows []uint32) (badRow int, err error) {
	g, f := &w.csv.grid, &p.fields[column]
	table, states := &w.tables[f.node], w.states(f.node, len(rows))
	for i := table.short.find(g, rows, column, states); ; i++ {
		if i += table.findColumn(g, rows[i:], column, states[i:]); i == len(rows) {
			return 0, nil
		}
		cell := g.cell(int(rows[i]) + column)
		if states[i], err = w.state(f, i, cell); err != nil {
			return i, err
		}
		if table.short.wanted() && column < len(p.fields)-1 {
			if _, remembered := table.find(cell); remembered { // so it does not come here again
				table.short.add(cell, p.delimiter, states[i])
			}
		}
	}
}
