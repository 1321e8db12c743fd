package dataset

import (
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/bayesd/bayesd/internal/model"
)

// untranslated marks an entry of a dictionary that no row has used yet.
const untranslated = model.Missing - 1

// columnCursor reads one column of a row group, page by page.
type columnCursor struct {
	field  *field
	chunk  parquet.ColumnChunk
	format formatter
	row    int // of the present read

	pages parquet.Pages
	page  parquet.Page
	left  int // rows of the page

	values parquet.ValueReader // of a page that is read value by value; else nil

	dictionary parquet.Dictionary
	states     []model.State // by entry of the dictionary
	indexes    []int32       // into the dictionary, of the rest of the page's values that are not null
	levels     []byte        // 0 for each null in the rest of the page; empty if it has none
}

func (c *columnCursor) close() {
	if c.page != nil {
		parquet.Release(c.page)
	}
	if c.pages != nil {
		c.pages.Close()
	}
}

// read puts the next cells into the next rows of the worker's block.
func (c *columnCursor) read(w *worker, rows int) (err error) {
	for c.row = 0; c.row < rows && err == nil; {
		count := min(c.left, rows-c.row)
		c.left -= count
		switch {
		case count == 0:
			err = c.turnPage()
		case c.values != nil:
			err = c.readValues(w, count)
		default:
			err = c.readIndexes(w, count)
		}
	}
	return err
}

func (c *columnCursor) turnPage() error {
	if c.pages == nil {
		c.pages = c.chunk.Pages()
	}
	if c.page != nil {
		parquet.Release(c.page)
		c.page = nil
	}
	page, err := c.pages.ReadPage()
	if err != nil {
		return err
	}
	c.page, c.left, c.values = page, int(page.NumValues()), nil
	dictionary := page.Dictionary()
	if dictionary == nil || c.field.special() {
		c.values = page.Values()
		return nil
	}
	if dictionary != c.dictionary {
		c.dictionary, c.states = dictionary, slices.Repeat([]model.State{untranslated}, dictionary.Len())
	}
	data := page.Data()
	if c.indexes, c.levels = data.Int32(), nil; page.NumNulls() > 0 {
		c.levels = page.DefinitionLevels()
	}
	return nil
}

// readIndexes translates each entry of the dictionary once, when a row first uses it.
func (c *columnCursor) readIndexes(w *worker, count int) (err error) {
	states, used := w.states(c.field.node, c.row+count)[c.row:], 0
	for i := range states {
		if len(c.levels) > 0 && c.levels[i] == 0 {
			states[i], w.absent = model.Missing, true
			continue
		}
		index := c.indexes[used]
		used++
		if c.states[index] == untranslated {
			if c.states[index], err = w.state(c.field, c.row+i, c.cell(w, c.dictionary.Index(index))); err != nil {
				c.row += i
				return err
			}
		}
		states[i] = c.states[index]
	}
	c.row, c.indexes, c.levels = c.row+count, c.indexes[used:], c.levels[min(count, len(c.levels)):]
	return nil
}

func (c *columnCursor) readValues(w *worker, count int) error {
	var buffer [128]parquet.Value
	for count > 0 {
		n, err := c.values.ReadValues(buffer[:min(count, len(buffer))])
		if n == 0 || err != nil && !errors.Is(err, io.EOF) {
			return errors.Join(errors.New("a page is cut off"), err)
		}
		for _, value := range buffer[:n] {
			if err := w.put(c.field, c.row, c.cell(w, value)); err != nil {
				return err
			}
			c.row++
		}
		count -= n
	}
	return nil
}

// cell returns the padded text of a value, which is empty for a null.
func (c *columnCursor) cell(w *worker, value parquet.Value) []byte {
	text := w.chunk.text[:0]
	if !value.IsNull() {
		text = c.format(text, value)
	}
	w.chunk.text = withRoom(text, 0)
	return w.chunk.text
}
