package dataset

import (
	"cmp"
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Uncoded is the code of a cell that a Collector wants to be shown every time.
const Uncoded = model.Missing - 1

// Collector takes the rows of a body that has no model yet, in order and from one goroutine.
type Collector interface {
	// Expect takes the names in the header, or in the first JSON object, before any is given to Column.
	Expect(names []string)
	// Column returns the index of the column with a name. New columns count up from 0, and in JSON may come in any row.
	Column(name string) (int, error)
	// Code returns a number up to model.MaxStates for a cell, or Missing, or Uncoded. Rows count from 0. Except
	// after Uncoded, a spelling that recurs in a column may get the same code without another call.
	Code(column, row int, cell Cell) (model.State, error)
	// Add takes the next rows' codes, with a column for each index given so far. The block is reused.
	Add(codes *model.Block) error
}

// Cell is what a cell says. It may be kept, but Number must be called before ReadRaw returns.
type Cell struct {
	Text    string
	number  string // the exact one behind a workbook's text, or ""
	numbers *numberReader
}

// Number reads a cell as a number, which may have a decimal comma. It fails where that may separate thousands.
func (c Cell) Number() (number float64, ok bool, err error) {
	return c.numbers.parse(cmp.Or(c.number, c.Text))
}

// WithDecimalPoint returns the text, with a point for a comma that is surely a decimal mark.
func (c Cell) WithDecimalPoint() string {
	if !c.numbers.decimalComma {
		return c.Text
	}
	text, _ := c.numbers.withDecimalPoint(c.Text) // which fails only where it is not sure
	return text
}

// ReadRaw passes the rows that can be learned from to a collector.
// Of the options, only Weight, Ignore and those for sequences apply.
func ReadRaw(ctx context.Context, source Source, options Options, collector Collector) (Summary, error) {
	r := newReading(nil, Options{Weight: options.Weight, Ignore: options.Ignore, Sequence: options.Sequence})
	raw := &rawColumns{collector: collector, numbers: &r.numbers, ownNames: map[int]int{}}
	raw.hasHeaderLine = source.hasHeaderLine()
	r.columns.raw, r.coder = raw, raw
	r.task.SkipEmpty, r.task.SkipTotal = !options.Steps, true
	r.workers, r.blockRows = 1, 4*tileRows
	r.sink = func(w *worker) error {
		if options.Sequence != "" && options.IDs != nil {
			if err := appendIDs(ctx, options.IDs, &w.kept[r.columns.sequence]); err != nil {
				return err
			}
		}
		return collector.Add(&w.block)
	}
	return r.run(ctx, source)
}

// appendIDs reserves their memory until the account ends.
func appendIDs(ctx context.Context, all, more *table.Kept) error {
	if int64(len(all.Data))+int64(len(more.Data)) > math.MaxUint32 {
		return model.Errorf(model.TooLarge, "the ids of the sequences pass the limit of 4 GiB; shorten them")
	}
	if _, err := budget.Reserve(ctx, 2*int64(len(more.Data)+4*len(more.Ends))); err != nil {
		return err
	}
	all.Append(more)
	return nil
}

// rawColumns stands in for the nodes of a table that has no model.
type rawColumns struct {
	collector Collector
	numbers   *numberReader
	names     []string
	ownNames  map[int]int // by row: how many cells repeat the name of their column

	hasHeaderLine bool
}

func (r *rawColumns) column(name string) (int, error) {
	index, err := r.collector.Column(name)
	if err == nil && index == len(r.names) {
		r.names = append(r.names, name)
	}
	return index, err
}

// isOwnName reports whether a cell may be a piece of a header. In a format without
// a header line a number is data, as in a frame whose columns are 0, 1, 2, ...
func (r *rawColumns) isOwnName(column int, text string) bool {
	if text != r.names[column] {
		return false
	}
	_, isNumber := model.ParseNumber(text)
	return r.hasHeaderLine || !isNumber
}

func (r *rawColumns) code(column, row int, value table.Value) (model.State, error) {
	text := string(value.Text)
	if r.isOwnName(column, text) && len(r.ownNames) < 1000 {
		r.ownNames[row]++
		if r.ownNames[row] == max(2, len(r.names)) {
			return 0, model.Errorf(model.Malformed, "it repeats the header, as where files were joined; remove it")
		}
	}
	return r.collector.Code(column, row, Cell{Text: model.PlainDate(text), number: value.Number, numbers: r.numbers})
}
