// Package xlsx reads one sheet of an Excel workbook, without holding it in memory.
package xlsx

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Read reads the sheet that a task names, or else the first that is visible.
func Read(ctx context.Context, task *table.Task, body io.Reader) error {
	file, err := table.Spill(ctx, body)
	if err != nil {
		return err
	}
	defer file.Close()
	book := &workbook{ctx: ctx, maxBytes: task.MaxBytes}
	defer book.memory.Release()
	rows, err := book.open(file, task.Sheet)
	if err != nil {
		return cmp.Or(ctx.Err(), table.Corrupt("xlsx", err))
	}
	defer rows.close()
	s := &sheet{task: task, book: book, rows: rows}
	unchosen := task.Sheet == "" && len(book.sheetNames) > 1
	err = s.readHeader(unchosen)
	if fault, ok := errors.AsType[*model.Error](err); ok && unchosen && fault.Code != model.Busy {
		fault.Detail += `; if the rows are not on the first sheet, pass one of these as "sheet": ` +
			model.QuoteList(book.sheetNames)
	}
	if err != nil {
		return err
	}
	return task.Read(ctx, table.Dialect{Decode: book.decode}, s)
}

// sheet is the rows below the header, as one piece.
type sheet struct {
	task    *table.Task
	book    *workbook
	rows    *rowReader
	ahead   []*row // read while the header was sought
	names   []string
	columns table.Columns
	taken   bool

	line     int64 // of the last row that has been dealt with
	cells    []table.Cell
	formulas []formulaResults // by column
}

// formulaResults is what the formulas of a column have saved.
type formulaResults struct {
	firstZero int64 // a line, or 0
	others    bool
}

// next returns the next row that holds something, or nil at the end.
func (s *sheet) next() (*row, error) {
	if len(s.ahead) > 0 {
		r := s.ahead[0]
		s.ahead = s.ahead[1:]
		return r, nil
	}
	return s.read()
}

func (s *sheet) read() (*row, error) {
	r, err := s.rows.next()
	if err != nil {
		return nil, cmp.Or(s.book.ctx.Err(), table.Corrupt("xlsx", err))
	}
	return r, nil
}

// readHeader takes unchosen to say that the workbook has other sheets, and the request names none.
func (s *sheet) readHeader(unchosen bool) error {
	sample, err := s.readSample()
	if err != nil {
		return err
	}
	at, _ := s.task.FindHeader(sample.Records)
	if unchosen && s.task.Model == nil && (table.Filled(sample.Records[at]) == 1 || at == len(sample.Records)-1) {
		return model.Errorf(model.Invalid, "the sheet holds a single row or column, as a cover does")
	}
	s.names = make([]string, len(sample.Records[at]))
	if s.task.HasHeader() {
		s.line = sample.Lines[at]
		s.ahead = slices.DeleteFunc(s.ahead, func(r *row) bool { return r.line < s.line })
		header := s.ahead[0]
		s.ahead = s.ahead[1:]
		for _, c := range header.cells {
			if c.column < len(s.names) && c.spelling[0] == unsavedTag {
				return table.OnLine(errUnsaved(), s.line)
			} else if c.column < len(s.names) {
				s.names[c.column] = s.book.text(c.spelling)
			}
		}
	}
	s.columns, err = s.task.BindHeader(sample, at, s.names)
	if err != nil {
		return err
	}
	if first := table.Margin(sample.Records[at:]); s.task.HasHeader() && table.IsBlank(s.names[first]) {
		s.columns.Used[first] = false // an index
	}
	s.formulas = make([]formulaResults, len(s.names))
	return nil
}

// readSample shows a merged range just once, at its lower left, so that a title does not look like a header.
func (s *sheet) readSample() (sample table.Sample, err error) {
	width := 0
	for len(sample.Records) < table.SampleRecords && len(s.ahead) < 100*table.SampleRecords {
		r, err := s.read()
		if err != nil {
			return sample, err
		} else if r == nil {
			break
		}
		record, bytes := make([]string, r.cells[len(r.cells)-1].column+1), 0
		for _, c := range r.cells {
			if !c.echo {
				record[c.column] = s.book.text(c.spelling)
			}
			bytes += len(record[c.column]) + len(c.spelling) + 128
		}
		if err := s.book.reserve(bytes + 32*len(record)); err != nil {
			return sample, err
		}
		s.ahead = append(s.ahead, r)
		if table.Filled(record) > 0 {
			sample.Records, sample.Lines = append(sample.Records, record), append(sample.Lines, r.line)
			width = max(width, len(record))
		}
	}
	if len(sample.Records) == 0 {
		return sample, model.Errorf(model.Malformed,
			`the sheet is empty; begin it with a row of column names, or name another as "sheet"`)
	}
	for i, record := range sample.Records {
		sample.Records[i] = append(record, make([]string, width-len(record))...)
	}
	return sample, nil
}

func (s *sheet) Done() bool              { return s.taken }
func (s *sheet) NewParser() table.Parser { return s }
func (s *sheet) Close()                  {}

func (s *sheet) Take(context.Context) error {
	s.taken = true
	return nil
}

// Parse stays one row ahead, to know the last.
func (s *sheet) Parse(ctx context.Context, sink table.Sink) error {
	r, err := s.next()
	for r != nil && err == nil {
		var following *row
		following, err = s.next()
		if err != nil {
			return err
		}
		if s.isTotal(r, following == nil) {
			s.task.Skip(r.line)
			break
		}
		err = s.putUpTo(ctx, sink, r)
		r = following
	}
	return cmp.Or(s.checkFormulas(), err)
}

// isTotal is asked about every row.
func (s *sheet) isTotal(r *row, last bool) bool {
	footer := s.columns.Footer
	if footer == nil {
		return false
	}
	leading := make([]string, footer.Width())
	for _, c := range r.cells {
		if c.column >= len(leading) {
			break
		}
		leading[c.column] = s.book.text(c.spelling)
		if !last {
			footer.Note(c.column, leading[c.column])
		}
	}
	return last && footer.IsTotal(leading)
}

// putUpTo passes on a row, after the empty ones above it if those count.
func (s *sheet) putUpTo(ctx context.Context, sink table.Sink, r *row) error {
	for empty := s.line + 1; empty < r.line && !s.task.SkipEmpty; empty++ {
		if err := s.put(ctx, sink, &row{line: empty}); err != nil {
			return err
		}
	}
	s.line = r.line
	return s.put(ctx, sink, r)
}

var emptyCell = table.Padded(nil, 0)

func (s *sheet) put(ctx context.Context, sink table.Sink, r *row) error {
	s.cells = model.Resized(s.cells, len(s.names))
	for column := range s.cells {
		s.cells[column] = table.Cell{Column: column, Text: emptyCell}
	}
	for _, c := range r.cells {
		if c.column >= len(s.names) {
			return table.InRow(model.Errorf(model.Malformed, "it has a cell to the right of the header's %d columns; "+
				"name that column, or remove it", len(s.names)), r.line)
		}
		if s.columns.Used[c.column] {
			s.cells[c.column].Text = c.spelling
			s.noteFormula(&c, r.line)
		}
	}
	if err := cmp.Or(s.book.spend(len(s.names)), budget.Yield(ctx)); err != nil {
		return err
	}
	return table.RowOnLine(sink.PutRow(s.cells), r.line)
}

func (s *sheet) noteFormula(c *cell, line int64) {
	results := &s.formulas[c.column]
	if c.result == zeroResult {
		results.firstZero = cmp.Or(results.firstZero, line)
	}
	results.others = results.others || c.result == otherResult
}

// checkFormulas refuses a column whose formulas all say 0, in a workbook that asks to be
// calculated when it is opened. That is how XlsxWriter saves those that it has no result for.
func (s *sheet) checkFormulas() error {
	for column, results := range s.formulas {
		if s.book.uncalculated && results.firstZero > 0 && !results.others {
			err := errUnsaved()
			err.Detail = "column " + model.Quote(s.names[column]) + ": " + err.Detail
			err.Column, err.Line = s.names[column], results.firstZero
			return err
		}
	}
	return nil
}

func errUnsaved() *model.Error {
	return model.Errorf(model.Invalid, "a formula has no saved result, since the program that wrote the workbook does "+
		"not calculate; open it in a spreadsheet and save it again, or write values")
}
