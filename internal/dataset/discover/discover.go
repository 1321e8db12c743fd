// Package discover makes nodes and states of the columns of a table that has no model yet.
package discover

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Options says how to make nodes of columns.
type Options struct {
	Read    dataset.Options // as far as dataset.ReadRaw takes them
	Choices []Choice
	// Case says what becomes of values that differ only in it: "" refuses them, "fold" merges them, "keep" keeps both.
	Case     string
	Target   string // the column to predict, or ""
	Grids    bool   // the other columns that are binned by default become grids
	Limits   model.Limits
	MaxCells int64 // rows × columns; 0 is no limit
}

// discovery is the dataset.Collector of rows whose nodes and states are not known yet.
type discovery struct {
	ctx     context.Context
	options Options
	chosen  *model.Names // the columns of options.Choices
	header  []string
	columns []*column
	byName  map[string]int // by model.Canonical

	rows    int
	weights []float64
	memory  budget.Reservation // held until the account ends, as the rows are
}

// Read reads rows without a model, and decides what becomes of each column.
func Read(ctx context.Context, source dataset.Source, options Options) (*Table, error) {
	d := &discovery{ctx: ctx, options: options, byName: map[string]int{}}
	if err := d.checkOptions(); err != nil {
		return nil, err
	}
	summary, err := dataset.ReadRaw(ctx, source, options.Read, d)
	if err != nil {
		return nil, err
	}
	if d.rows == 0 {
		return nil, model.Errorf(model.Invalid, "the body has no rows; send at least one")
	}
	target, err := d.findTarget()
	if err != nil {
		return nil, err
	}
	scratch, err := budget.Reserve(ctx, int64(d.rows)*int64(min(len(d.columns), parallel.Cores()))*bytesToBin)
	if err != nil {
		return nil, err
	}
	defer scratch.Release()
	rows := &model.Block{Len: d.rows, Stride: d.rows, Weights: d.weights}
	err = parallel.Each(ctx, len(d.columns), func(ctx context.Context, _, i int) error {
		return d.columns[i].decide(ctx, rows, role{target: d.columns[i] == target, grid: options.Grids}, options.Case)
	})
	if err != nil {
		return nil, err
	}
	if err := d.refusal(); err != nil {
		return nil, err
	}
	return d.table(rows, target, summary)
}

// Expect implements dataset.Collector.
func (d *discovery) Expect(names []string) { d.header = names }

// choiceOf returns that of a column, or nil. A choice matches other spellings, unless a column has just its name.
func (d *discovery) choiceOf(name string) *Choice {
	i, found := d.chosen.Find(name)
	if !found {
		return nil
	}
	choice := &d.options.Choices[i]
	if model.Tidy(choice.Column) != name && slices.Contains(d.header, choice.Column) {
		return nil
	}
	return choice
}

// Column returns the index of a column, which may be new.
func (d *discovery) Column(name string) (int, error) {
	name = model.Tidy(name)
	if index, found := d.byName[model.Canonical(name)]; found {
		return index, nil
	}
	index := len(d.columns)
	if index >= d.options.Limits.Nodes {
		return 0, model.Errorf(model.TooLarge, "the body has more columns than the limit of %d nodes; leave some out", index)
	}
	c := &column{name: name, choice: d.choiceOf(name), codes: map[string]model.State{}}
	d.byName[model.Canonical(name)] = index
	d.columns = append(d.columns, c)
	if err := d.checkCells(d.rows + 1); err != nil {
		return 0, err
	}
	return index, d.memory.Grow(d.ctx, int64(d.rows)*bytesPerCode)
}

// Code numbers the spellings in a column.
func (d *discovery) Code(column, row int, cell dataset.Cell) (model.State, error) {
	return d.columns[column].code(row, cell)
}

func (d *discovery) checkCells(rows int) error {
	if limit := d.options.MaxCells; limit > 0 && int64(rows)*int64(max(1, len(d.columns))) > limit {
		return model.Errorf(model.TooLarge,
			"the body has more than the limit of %d cells (rows × columns); send fewer rows or columns", limit)
	}
	return nil
}

// Add appends the codes of some rows.
func (d *discovery) Add(codes *model.Block) error {
	if err := d.checkCells(d.rows + codes.Len); err != nil {
		return err
	}
	bytes := 16*int64(len(codes.Weights)) + int64(codes.Len)*int64(len(d.columns))*bytesPerCode
	for _, c := range d.columns {
		bytes += c.unreserved
		c.unreserved = 0
	}
	if err := d.memory.Gather(d.ctx, bytes); err != nil {
		return err
	}
	for i, c := range d.columns {
		c.cells = padded(c.cells, d.rows, model.Missing)
		if cap(c.cells)-len(c.cells) < codes.Len {
			c.cells = slices.Grow(c.cells, len(c.cells)) // append grows a long slice by only a quarter
		}
		c.cells = append(c.cells, codes.Column(i)...)
	}
	d.rows, d.weights = d.rows+codes.Len, append(d.weights, codes.Weights...)
	return nil
}

func padded[T any](s []T, length int, gap T) []T {
	for len(s) < length {
		s = append(s, gap)
	}
	return s
}
