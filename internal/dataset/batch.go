package dataset

import (
	"bytes"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// tileRows is how many rows are looked up a column at a time. Their cells and
// positions stay in the first-level cache from one column to the next.
const tileRows = 64

func (w *worker) PutBatch(batch *table.Batch) error {
	most := tileRows
	if batch.Columnar {
		most = batch.Rows
	}
	for first := 0; first < batch.Rows; {
		rows := min(batch.Rows-first, most, w.room())
		if err := w.putTile(batch, first, rows); err != nil {
			return err
		}
		if err := w.advance(rows); err != nil {
			return err
		}
		first += rows
	}
	return nil
}

// batchFields returns what to do with the columns of a batch, and the nodes that none of them gives.
func (w *worker) batchFields() (fields []*field, absent []int) {
	if columns := &w.reading.columns; columns.hasHeader {
		return columns.header, columns.absent
	}
	return w.lastFields, w.keyless
}

// putTile reads some rows a column at a time. A fault shortens the tile, so that the first bad row is named.
func (w *worker) putTile(batch *table.Batch, first, rows int) (fault error) {
	fields, absent := w.batchFields()
	for _, node := range absent {
		w.leaveOut(node, rows)
	}
	for column, f := range fields {
		var good int
		var err error
		switch {
		case f.keep != none && f.node == none && !f.weight && !f.measured:
			good, err = w.putKept(f, &batch.Columns[column], first, rows)
		case f.special():
			good, err = w.putCells(f, batch, column, first, rows)
		case f.node != none && batch.Columns[column].Dictionary > 0:
			good, err = w.putEntries(f, &batch.Columns[column], first, rows)
		case f.node != none:
			good, err = w.putStates(f, &batch.Columns[column], first, rows)
		}
		if err != nil {
			line := int64(0)
			if batch.Line != nil {
				line = batch.Line(first+good, column)
			}
			fault, rows = table.InRow(err, line), good
		}
	}
	if fault != nil {
		w.pieceRows += int64(rows)
	}
	return fault
}

// putStates returns how many rows came before any fault, as putCells does.
func (w *worker) putStates(f *field, cells *table.Column, first, rows int) (good int, err error) {
	known, states := &w.nodes[f.node].states, w.states(f.node, rows)
	for ; ; good++ {
		good += known.FindColumn(cells, first+good, states[good:])
		if good == rows {
			return good, nil
		}
		states[good], err = w.resolve(f, good, cells.Cell(first+good))
		if err != nil {
			return good, err
		}
	}
}

// putEntries is putStates for a column with a dictionary, of which it looks up each entry once.
func (w *worker) putEntries(f *field, cells *table.Column, first, rows int) (good int, err error) {
	node, states := &w.nodes[f.node], w.states(f.node, rows)
	if node.dictionary != cells.Dictionary {
		node.dictionary, node.byEntry = cells.Dictionary, model.Resized(node.byEntry, len(cells.Bounds))
		model.Fill(node.byEntry, Uncoded)
	}
	entries := cells.Rows[first:][:rows]
	for ; ; good++ {
		good += translate(states[good:], entries[good:], node.byEntry)
		if good == rows {
			return good, nil
		}
		if err := w.put(f, good, cells.Cell(first+good)); err != nil {
			return good, err
		}
		node.byEntry[entries[good]] = states[good]
	}
}

// translate gives entries their states up to one that is Uncoded, and returns how many those were.
// It is not inlined, because in its caller the loop runs out of registers.
//
//go:noinline
func translate(states []model.State, entries []uint32, byEntry []model.State) int {
	states = states[:len(entries)]
	for row, entry := range entries {
		state := byEntry[entry]
		if state == Uncoded {
			return row
		}
		states[row] = state
	}
	return len(entries)
}

// putKept reads a run of equal cells once, since the ids of sequences come in runs.
func (w *worker) putKept(f *field, cells *table.Column, first, rows int) (good int, err error) {
	kept := &w.kept[f.keep]
	for good < rows {
		cell := cells.Cell(first + good)
		if err := w.put(f, good, cell); err != nil {
			return good, err
		}
		end := good + 1
		if len(cell) < 256 {
			end += cells.Repeats(cell, cells.Rows[first+end:first+rows])
		}
		if end > good+1 {
			kept.PadTo(w.block.Len + good + 1)
			kept.Repeat(end - good - 1)
		}
		good = end
	}
	return good, nil
}

func (w *worker) putCells(f *field, batch *table.Batch, column, first, rows int) (good int, err error) {
	for row := range rows {
		err := w.put(f, row, batch.Columns[column].Cell(first+row))
		if err != nil && f.weight && w.isEmptyRow(batch, first+row) {
			w.weights[w.block.Len+row] = 0
		} else if err != nil {
			return row, err
		}
	}
	return rows, nil
}

// isEmptyRow reports whether no cell in use holds anything. Such a row counts for nothing, so it needs no weight.
func (w *worker) isEmptyRow(batch *table.Batch, row int) bool {
	fields, _ := w.batchFields()
	for column, f := range fields {
		if f.used() && !w.isEmpty(batch.Columns[column].Cell(row)) {
			return false
		}
	}
	return true
}

func (w *worker) isEmpty(cell []byte) bool {
	value, err := w.decode(cell)
	return err == nil && len(bytes.TrimSpace(value.Text)) == 0
}
