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
	put := w.putObject
	if w.reading.columns.hasHeader {
		put = w.putBelowHeader
	}
	if err := put(cells); err != nil {
		return table.InRow(err, 0)
	}
	return w.advance(1)
}

func (w *worker) putBelowHeader(cells []table.Cell) error {
	columns := &w.reading.columns
	for _, node := range columns.absent {
		w.leaveOut(node, 1)
	}
	isFilled := func(cell table.Cell) bool { return len(cell.Text) > 0 }
	for _, cell := range cells {
		f := columns.header[cell.Column]
		if f.weight && !slices.ContainsFunc(cells, isFilled) {
			w.weights[w.block.Len] = 0
		} else if err := w.put(f, 0, cell.Text); err != nil {
			return err
		}
	}
	return nil
}

// putObject holds one object to the rules of a header.
func (w *worker) putObject(cells []table.Cell) error {
	columns := &w.reading.columns
	w.uses.start(columns)
	var stray *field
	given, needed := 0, 0
	for _, cell := range cells {
		f := w.keys[cell.Column]
		if f.needed && !w.uses.names(f.names) {
			needed++
		}
		if err := w.uses.add(columns, f); err != nil {
			return err
		}
		if err := w.put(f, 0, cell.Text); err != nil {
			return err
		}
		if f.node != none {
			given++
		} else if f.stray && stray == nil {
			stray = f
		}
	}
	if stray != nil && needed < columns.neededNodes() {
		return typoError(stray.name, columns.lacking(&w.uses))
	}
	for node := 0; node < len(w.nodes) && given < len(w.nodes); node++ {
		if !w.uses.givesState(node) {
			w.leaveOut(node, 1)
		}
	}
	return columns.checkWeight(&w.uses)
}
