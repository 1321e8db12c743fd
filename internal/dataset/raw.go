package dataset

import (
	"context"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// Uncoded is the code of a cell that a Collector wants to be shown every time.
const Uncoded = model.Missing - 1

// Collector takes the rows of a body that has no model yet, in order and from one goroutine.
type Collector interface {
	// Column returns the index of the column with a name. New columns count up from 0, and in JSON may come in any row.
	Column(name string) (int, error)
	// Code returns a number of its own choice for a cell, or Missing, or Uncoded. Rows count from 0. Except after
	// Uncoded, a spelling that recurs in a column may get the same code without another call.
	Code(column, row int, cell Cell) (model.State, error)
	// Add takes the next rows' codes, with a column for each index given so far. The block is reused.
	Add(codes *model.Block) error
}

// Cell is what a cell says.
type Cell struct {
	Text    string
	stored  string // the number behind a workbook's format, or ""
	reading *reading
}

// Clone returns a cell that outlives the call that was given it.
func (c Cell) Clone() Cell {
	return Cell{strings.Clone(c.Text), strings.Clone(c.stored), c.reading}
}

// Number reads a cell as a number, which may have a decimal comma. It fails where that may separate thousands.
func (c Cell) Number() (number float64, ok bool, err error) {
	if c.stored != "" {
		return c.reading.parseNumber(c.stored)
	}
	return c.reading.parseNumber(c.Text)
}

// ReadRaw passes all rows of a source to a collector. Of the options, only Weight and Ignore apply.
func ReadRaw(ctx context.Context, source Source, options Options, collector Collector) (Summary, error) {
	r := newReading(ctx, nil, Options{Weight: options.Weight, Ignore: options.Ignore})
	r.collector, r.workers, r.blockRows = collector, 1, 4*tileRows
	r.sink = func(w *worker) error {
		r.collected += w.block.Len
		return collector.Add(&w.block)
	}
	return r.run(source)
}
