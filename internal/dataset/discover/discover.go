// Package discover makes nodes and states of the columns of a table that has no model yet.
package discover

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/model"
)

// Options says how to make nodes of columns.
type Options struct {
	Weight   string
	Ignore   []string
	Bins     map[string]int // how many quantile bins to make of a numeric column
	Case     string         // of values that differ only in it: "" refuses them, "fold" merges them, "keep" tells them apart
	Limits   model.Limits
	MaxCells int64 // rows × columns; 0 is no limit
}

// maxSpellingBytes bounds the distinct values of all columns together.
const maxSpellingBytes = 64 << 20

// discovery collects rows whose nodes and states are not known yet. One worker
// does it, so that columns are numbered in the order in which they appear.
type discovery struct {
	ctx     context.Context
	options Options
	binned  []string // the keys of options.Bins, sorted
	bins    *model.Names
	columns []*foundColumn
	byName  map[string]int // by model.Canonical

	rows          int
	weights       []float64
	spellingBytes int
	memory        budget.Reservation // held until the account ends, as the rows are
}

// foundColumn is a node in the making.
type foundColumn struct {
	discovery *discovery
	name      string
	bin       string // its key in options.Bins, or ""

	numbers   []float64 // of a binned column, by row; NaN is a gap
	spellings []string
	codes     map[string]model.State // into spellings
	cells     []model.State          // codes, by row
}

// Read reads rows without a model. It returns a network without arrows,
// with a node for each column that holds a value, and all rows as one block.
func Read(
	ctx context.Context, source dataset.Source, options Options,
) (*model.Network, *model.Block, dataset.Summary, error) {
	d := &discovery{ctx: ctx, options: options, binned: slices.Sorted(maps.Keys(options.Bins)), byName: map[string]int{}}
	d.bins = model.NewNames(d.binned)
	if err := d.checkOptions(); err != nil {
		return nil, nil, dataset.Summary{}, err
	}
	summary, err := dataset.ReadRaw(ctx, source, dataset.Options{Weight: options.Weight, Ignore: options.Ignore}, d)
	if err != nil {
		return nil, nil, dataset.Summary{}, err
	}
	network, block, err := d.finish(&summary)
	return network, block, summary, err
}

func refuse(column, format string, args ...any) error {
	err := model.Errorf(model.Invalid, format, args...)
	err.Column = column
	return err
}

func (d *discovery) checkOptions() error {
	if c := d.options.Case; c != "" && c != "fold" && c != "keep" {
		return model.Errorf(model.Invalid, `"case" is %s; use "fold" or "keep"`, model.Quote(c))
	}
	for _, name := range d.binned {
		if count := d.options.Bins[name]; count < 2 || count > model.MaxStates {
			return refuse(name, "the column %s cannot have %d bins; ask for 2 to %d",
				model.Quote(name), count, model.MaxStates)
		}
	}
	return nil
}

// tidy drops what is no part of a name or value: surrounding space, and the quote that guards a formula.
func tidy(text string) string {
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && model.NeedsGuard(rest) {
		text = rest
	}
	return norm.NFC.String(strings.TrimSpace(text))
}

// Column returns the index of a column, which may be new.
func (d *discovery) Column(name string) (int, error) {
	name = tidy(name)
	if index, found := d.byName[model.Canonical(name)]; found {
		return index, nil
	}
	index := len(d.columns)
	if index >= d.options.Limits.Nodes {
		return 0, model.Errorf(model.TooLarge, "the body has more columns than the limit of %d nodes; leave some out", index)
	}
	column := &foundColumn{discovery: d, name: name, codes: map[string]model.State{}}
	if i, binned := d.bins.Find(name); binned {
		column.bin = d.binned[i]
	}
	d.byName[model.Canonical(name)] = index
	d.columns = append(d.columns, column)
	if err := d.checkCells(d.rows + 1); err != nil {
		return 0, err
	}
	return index, d.memory.Grow(d.ctx, int64(d.rows)*column.bytesPerRow())
}

// bytesPerRow counts a cell twice in a slice that doubles, and once in the block; a number is also sorted with its weight.
func (c *foundColumn) bytesPerRow() int64 {
	if c.bin != "" {
		return 2*8 + 16 + 2*2
	}
	return 3 * 2
}

// Code numbers the spellings in a column, or keeps the number of one that is binned.
func (d *discovery) Code(column, row int, cell dataset.Cell) (model.State, error) {
	c := d.columns[column]
	if c.bin != "" {
		return dataset.Uncoded, c.measure(row, cell)
	}
	return c.code(cell.Text)
}

func (d *discovery) checkCells(rows int) error {
	if limit := d.options.MaxCells; limit > 0 && int64(rows)*int64(max(1, len(d.columns))) > limit {
		return model.Errorf(model.TooLarge, "the body has more than the limit of %d cells (rows × columns); send fewer rows or columns", limit)
	}
	return nil
}

// code numbers the distinct spellings in a column.
func (c *foundColumn) code(text string) (model.State, error) {
	if code, found := c.codes[text]; found {
		return code, nil
	}
	if model.IsGap(text) {
		return model.Missing, nil
	}
	if !utf8.ValidString(text) {
		return 0, model.Errorf(model.Malformed, "%s is not UTF-8; %s", model.Quote(text), model.CharsetAdvice)
	}
	const overhead = 96 // in the map and the list
	if err := c.discovery.memory.Grow(c.discovery.ctx, int64(len(text)+overhead)); err != nil {
		return 0, err
	}
	c.discovery.spellingBytes += len(text) + 16
	if len(c.spellings) == model.MaxStates || c.discovery.spellingBytes > maxSpellingBytes {
		return 0, c.tooManyValues(len(c.spellings))
	}
	code := model.State(len(c.spellings))
	c.codes[text], c.spellings = code, append(c.spellings, text)
	return code, nil
}

func (c *foundColumn) tooManyValues(count int) error {
	return refuse(c.name, "the column %s has %d distinct values, as ids or measurements do; "+
		`pass it as "ignore" to skip it, or as "bin" (COLUMN:N) to cut its numbers into N bins`, model.Quote(c.name), count)
}

// measure records a binned node's number in a row.
func (c *foundColumn) measure(row int, cell dataset.Cell) error {
	if model.IsGap(cell.Text) {
		return nil
	}
	number, ok, err := cell.Number()
	if err != nil {
		return err
	} else if !ok {
		return model.Errorf(model.Invalid, "%s is not a number, and only numbers can be binned; "+
			"correct it, or leave the cell empty", model.Quote(cell.Text))
	}
	c.numbers = append(padded(c.numbers, row, math.NaN()), number)
	return nil
}

func padded[T any](s []T, length int, gap T) []T {
	for len(s) < length {
		s = append(s, gap)
	}
	return s
}

// Add appends the codes of some rows.
func (d *discovery) Add(codes *model.Block) error {
	if err := d.checkCells(d.rows + codes.Len); err != nil {
		return err
	}
	bytes := int64(2 * 8 * len(codes.Weights))
	for _, c := range d.columns {
		bytes += int64(codes.Len) * c.bytesPerRow()
	}
	if err := d.memory.Grow(d.ctx, bytes); err != nil {
		return err
	}
	for node, c := range d.columns {
		if c.bin == "" {
			c.cells = padded(c.cells, d.rows, model.Missing)
			if cap(c.cells)-len(c.cells) < codes.Len {
				c.cells = slices.Grow(c.cells, len(c.cells)) // append grows a long slice by only a quarter
			}
			c.cells = append(c.cells, codes.Column(node)...)
		}
	}
	d.rows, d.weights = d.rows+codes.Len, append(d.weights, codes.Weights...)
	return nil
}

func (d *discovery) finish(summary *dataset.Summary) (*model.Network, *model.Block, error) {
	if d.rows == 0 {
		return nil, nil, model.Errorf(model.Invalid, "the body has no rows; send at least one")
	}
	for _, name := range d.binned {
		if !slices.ContainsFunc(d.columns, func(c *foundColumn) bool { return c.bin == name }) {
			return nil, nil, refuse(name, `"bin" names the column %s, which is not there; add the column, or correct the name`,
				model.Quote(name))
		}
	}
	var nodes []model.Node
	block := &model.Block{Len: d.rows, Stride: d.rows, Weights: d.weights, Cells: make([]model.State, 0, d.rows*len(d.columns))}
	for _, c := range d.columns {
		if err := budget.Yield(d.ctx); err != nil {
			return nil, nil, err
		}
		node, err := c.node(block)
		if err != nil {
			return nil, nil, err
		} else if len(node.States) == 0 {
			summary.IgnoredColumns = append(summary.IgnoredColumns, c.name)
			continue
		}
		nodes, block.Cells = append(nodes, node), append(block.Cells, c.cells...)
		block.Gaps = block.Gaps || slices.Contains(c.cells, model.Missing)
		*c = foundColumn{}
	}
	if len(nodes) == 0 {
		return nil, nil, model.Errorf(model.Invalid, "no column that could be a node holds a value; send at least one that does")
	}
	network, err := model.NewNetwork(nodes, d.options.Limits)
	return network, block, err
}

// node finds a column's states, of which there are none if it is all gaps, and turns its cells into them.
func (c *foundColumn) node(rows *model.Block) (model.Node, error) {
	if c.bin != "" {
		c.numbers = padded(c.numbers, rows.Len, math.NaN())
		return c.binnedNode(c.discovery.options.Bins[c.bin], rows), nil
	}
	c.cells = padded(c.cells, rows.Len, model.Missing)
	return c.categoricalNode(rows)
}
