package dataset

import (
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Key adds a column of gaps to the block if the name is that of a new node.
func (w *worker) Key(name string) (int, error) {
	f, err := w.reading.columns.bind(name)
	if err != nil {
		return 0, err
	}
	w.keys = append(w.keys, f)
	if nodes := w.reading.columns.Nodes(); nodes > len(w.nodes) {
		if err := w.reserve(nodes); err != nil {
			return 0, err
		}
		w.nodes = append(w.nodes, nodeCells{})
		w.block.Cells = append(w.block.Cells, slices.Repeat([]model.State{model.Missing}, w.block.Stride)...)
	}
	return len(w.keys) - 1, nil
}

// PutRow takes all cells of a row below a header, or else those of one object.
func (w *worker) PutRow(cells []table.Cell) error {
	var err error
	if columns := &w.reading.columns; columns.hasHeader {
		err = w.putFields(cells, columns.header, columns.absent)
	} else {
		err = w.putObject(cells)
	}
	if err != nil {
		return table.InRow(err, 0)
	}
	return w.advance(1)
}

func (w *worker) putObject(cells []table.Cell) error {
	hasKey := func(cell table.Cell, key int) bool { return cell.Column == key }
	if w.lastKeys == nil || !slices.EqualFunc(cells, w.lastKeys, hasKey) {
		if err := w.checkKeys(cells); err != nil {
			return err
		}
	}
	return w.putFields(cells, w.keys, w.keyless)
}

// checkKeys holds one object to the rules of a header, and lists the nodes that it leaves out.
func (w *worker) checkKeys(cells []table.Cell) error {
	columns := &w.reading.columns
	w.uses.start(columns)
	w.lastKeys, w.lastFields = model.Resized(w.lastKeys, len(cells)), model.Resized(w.lastFields, len(cells))
	var stray *field
	needed := 0
	for i, cell := range cells {
		f := w.keys[cell.Column]
		if f.needed && !w.uses.names(f.names) {
			needed++
		}
		if err := w.uses.add(columns, f); err != nil {
			return err
		}
		if f.stray && stray == nil {
			stray = f
		}
		w.lastKeys[i], w.lastFields[i] = cell.Column, f
	}
	if stray != nil && needed < columns.neededNodes() {
		return typoError(stray.name, columns.lacking(&w.uses))
	}
	w.keyless = w.uses.appendAbsent(w.keyless[:0])
	return columns.checkWeight(&w.uses)
}

func (w *worker) putFields(cells []table.Cell, fields []*field, absent []int) error {
	for _, node := range absent {
		w.leaveOut(node, 1)
	}
	isFilled := func(cell table.Cell) bool { return fields[cell.Column].used() && !w.isEmpty(cell.Text) }
	states, stride := w.block.Cells[w.block.Len:], w.block.Stride
	for _, cell := range cells {
		f := fields[cell.Column]
		if f.node != none && !f.special() {
			if state, found := w.nodes[f.node].states.Find(cell.Text); found {
				states[f.node*stride] = state
				continue
			}
		}
		if f.weight && !slices.ContainsFunc(cells, isFilled) { // an empty row counts for nothing
			w.weights[w.block.Len] = 0
		} else if err := w.put(f, 0, cell.Text); err != nil {
			return err
		}
	}
	return nil
}
