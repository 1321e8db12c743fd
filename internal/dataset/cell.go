package dataset

import (
	"unicode/utf8"
	"unsafe"

	"github.com/bayesd/bayesd/internal/model"
)

// syntax is how a format spells the text of a cell.
type syntax int

const (
	plainSyntax syntax = iota
	csvSyntax
	jsonSyntax
)

// text returns what a cell says. The string is valid only until the next call, and as long as the cell is.
func (w *worker) text(cell []byte) (string, error) {
	var err error
	switch w.reading.syntax {
	case csvSyntax:
		cell = unquoteCSV(cell, &w.scratch)
	case jsonSyntax:
		cell, err = unquoteJSON(cell, &w.scratch)
	}
	return unsafe.String(unsafe.SliceData(cell), len(cell)), err
}

// put reads a padded cell into a row, counted from the block's first unfinished one.
func (w *worker) put(f *field, row int, cell []byte) error {
	if f.node != none {
		state, err := w.state(f, row, cell)
		if err != nil {
			return err
		}
		w.block.Cells[f.node*w.block.Stride+w.block.Len+row] = state
	}
	if f.special() {
		return w.putSpecial(f, row, cell)
	}
	return nil
}

// state returns the state of a padded cell.
func (w *worker) state(f *field, row int, cell []byte) (model.State, error) {
	table := &w.tables[f.node]
	if state, found := table.find(cell); found {
		return state, nil
	}
	text, err := w.text(cell)
	if err != nil {
		return 0, inColumn(err, f.name)
	}
	state, err := w.reading.stateOf(f.node, w.block.Len+row, text)
	if err != nil {
		return 0, inColumn(err, f.name)
	}
	table.gaps = table.gaps || state == model.Missing
	if state != Uncoded {
		table.remember(cell, state, &w.budget)
	}
	return state, nil
}

func (r *reading) stateOf(node, row int, text string) (model.State, error) {
	if r.network == nil {
		return r.collector.Code(node, r.collected+row, Cell{Text: string([]byte(text)), reading: r})
	}
	if len(r.network.Nodes[node].Cuts) > 0 {
		r.notePoint(text)
	}
	state, err := r.network.StateOf(node, text)
	if err == nil || model.CodeOf(err) != model.UnknownState {
		return state, err
	}
	pointed, ambiguity := r.withDecimalPoint(text)
	if ambiguity != nil && len(r.network.Nodes[node].Cuts) > 0 {
		return 0, ambiguity
	}
	if pointed != text {
		if state, err := r.network.StateOf(node, pointed); err == nil {
			return state, nil
		}
	}
	if r.options.UnknownMissing {
		return model.Missing, nil
	}
	return 0, err
}

// putSpecial is put for all uses of a cell but its state.
func (w *worker) putSpecial(f *field, row int, cell []byte) error {
	row += w.block.Len
	if f.keep != none && w.reading.syntax == jsonSyntax && cell[0] != '"' && !f.weight {
		return inColumn(w.kept[f.keep].addJSON(row, cell), f.name)
	}
	text, err := w.text(cell)
	switch {
	case err != nil:
	case f.weight:
		w.weights[row], err = w.reading.parseWeight(text)
	case f.blank && !isBlank(text):
		err = model.Errorf(model.Invalid, "a column without a name holds %s; name it in the header, or remove it", model.Quote(text))
	}
	if err == nil && f.keep != none {
		err = w.kept[f.keep].addText(row, text)
	}
	if err != nil {
		return inColumn(err, f.name)
	}
	return nil
}

func (r *reading) parseWeight(text string) (float64, error) {
	if text == "" {
		return 0, model.Errorf(model.Invalid, "the weight is missing; give every row one, such as 1")
	}
	weight, ok, err := r.parseNumber(text)
	if err == nil && (!ok || !model.IsCount(weight)) {
		err = model.Errorf(model.Invalid, "%s is not a weight; give a number from 0 to %g, such as 2.5", model.Quote(text), model.MaxCount)
	}
	return weight, err
}

func checkUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	return model.Errorf(model.Malformed, "%s is not UTF-8; %s", model.Quote(text), model.CharsetAdvice)
}
