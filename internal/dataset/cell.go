package dataset

import (
	"bytes"
	"unicode/utf8"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// maxKeptBytes bounds a kept column of one block. Only a compressed format can come near it.
const maxKeptBytes = 4 * MaxRecordBytes

// put reads a padded cell into a row, counted from the block's first unfinished one.
func (w *worker) put(f *field, row int, cell []byte) (err error) {
	if f.node != none {
		state, found := w.nodes[f.node].states.Find(cell)
		if !found {
			state, err = w.resolve(f, row, cell)
		}
		w.block.Cells[f.node*w.block.Stride+w.block.Len+row] = state
	}
	if err == nil && f.special() {
		err = w.putSpecial(f, w.block.Len+row, cell)
		if err != nil {
			return table.InColumn(err, f.name)
		}
	}
	return err
}

func (w *worker) decode(cell []byte) (table.Value, error) {
	if decode := w.reading.dialect.Decode; decode != nil {
		return decode(cell)
	}
	return table.Value{Text: cell}, nil
}

// resolve finds the state of a spelling that its node's table lacks, and remembers it.
func (w *worker) resolve(f *field, row int, cell []byte) (model.State, error) {
	value, err := w.decode(cell)
	if err == nil && value.Kind == table.Nested {
		err = model.Errorf(model.Invalid, "%s is not a single value; give a string, a number, true, false or null",
			model.Quote(string(value.Text)))
	}
	state := model.Missing
	if err == nil {
		state, err = w.reading.coder.code(f.node, w.flushed+w.block.Len+row, value)
	}
	if err != nil {
		return 0, table.InColumn(err, f.name)
	}
	node := &w.nodes[f.node]
	node.gaps = node.gaps || state == model.Missing
	node.unknown = node.unknown || state == unknownState
	if state != Uncoded {
		w.lookupBytes += node.states.Remember(cell, state, maxLookupBytes-w.lookupBytes)
	}
	return state, nil
}

// putSpecial is put for all uses of a cell but its state, in a row of the block.
func (w *worker) putSpecial(f *field, row int, cell []byte) error {
	value, err := w.decode(cell)
	switch {
	case err != nil:
	case f.weight:
		w.weights[row], err = w.reading.numbers.weight(value)
	case f.measured:
		w.numbers[row], err = measure(w.reading.columns.network, f.names, &w.reading.numbers, value)
	case f.blank && len(bytes.TrimSpace(value.Text)) > 0:
		err = model.Errorf(model.Invalid, "a column without a name holds %s; name it in the header, or remove it",
			model.Quote(string(value.Text)))
	}
	if err != nil || f.keep == none || value.Kind == table.Null {
		return err
	}
	kept := &w.kept[f.keep]
	if len(kept.Data)+len(value.Text) > maxKeptBytes {
		return model.Errorf(model.TooLarge,
			"the kept cells of %d rows pass the limit of %d bytes; keep a shorter column", row+1, maxKeptBytes)
	}
	if !utf8.Valid(value.Text) {
		return model.Errorf(model.Malformed, "%s is not UTF-8; %s",
			model.Quote(string(value.Text)), model.CharsetAdvice).SettledBy("charset")
	}
	kept.Add(row, value.Kind, value.Text)
	return nil
}
