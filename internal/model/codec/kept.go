package codec

import (
	"math"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// AppendKeptChange appends the encoding of a change of kept rows. ReplayKept reads a run of them.
func AppendKeptChange(dst []byte, change *edit.KeptChange) []byte {
	e := encoder{bytes: dst}
	e.integer(tagKept)
	e.weight(change.Fade)
	e.weight(change.Total)
	for _, rows := range []model.Rows{change.Added, change.Removed} {
		e.integer(int64(rows.Width))
		e.rows(rows)
	}
	return e.bytes
}

// EncodeKept returns the run that makes a set of rows from none.
func EncodeKept(kept model.RowSet) []byte {
	return AppendKeptChange(nil, &edit.KeptChange{Fade: 1, Added: kept.Rows()})
}

// ReplayKept applies a run of encoded changes.
func ReplayKept(kept model.RowSet, data []byte) (model.RowSet, error) {
	d := decoder{bytes: data}
	anyStates := func(int) int { return model.MaxStates }
	for len(d.bytes) > 0 {
		if tag := d.integer(); tag != tagKept {
			d.unknown(tag)
		}
		change := edit.KeptChange{Fade: d.fade(), Total: d.weight()}
		change.Added = d.rowsOf(d.below(math.MaxInt32), anyStates)
		change.Removed = d.rowsOf(d.below(math.MaxInt32), anyStates)
		if d.err != nil {
			return model.RowSet{}, d.err
		}
		kept = change.Apply(kept)
	}
	return kept, nil
}

func (d *Data) addKept(m *model.Model) {
	if !m.Definition.KeepRows {
		return
	}
	rows := m.Kept.Rows()
	d.KeptWeights = rows.Weights
	d.Uneven = d.Uneven || !sumsTo(model.Table{rows.Weights}, m.CompleteWeight)
	for node := range d.Nodes {
		d.Nodes[node].KeptStates = columnOf(rows, node, len(d.Nodes))
	}
}

// restoreKept validates a backup's kept rows against the counts that the model already has.
func (d *Data) restoreKept(m *model.Model, limits model.Limits) error {
	if len(d.KeptWeights) > 0 && !m.Definition.KeepRows {
		return model.Errorf(model.Invalid, `the backup has kept_weights, but not "keep_rows": true`)
	}
	if !m.Definition.KeepRows {
		return nil
	}
	if err := limits.CheckKept(len(d.KeptWeights), len(d.Nodes)); err != nil {
		return err
	}
	column := func(part NodeData) StateColumn { return part.KeptStates }
	cells, err := d.cells(m.Network, "kept", len(d.KeptWeights), column)
	if err != nil {
		return err
	}
	rows := model.Rows{Width: len(d.Nodes), Cells: cells, Weights: d.KeptWeights}
	for row, weight := range rows.Weights {
		if weight == 0 || !model.IsCount(weight) {
			return model.Errorf(model.Invalid, "kept row %d has the weight %v; it must be above 0 and at most %g",
				row+1, weight, model.MaxCount)
		}
		if err := checkCountable(m.Network, row+1, rows.Row(row)); err != nil {
			return err
		}
	}
	m.Kept = model.RowSet{}.Plus(rows)
	if !d.Uneven && !sumsTo(model.Table{d.KeptWeights}, d.CompleteWeight) {
		return model.Errorf(model.Invalid, `the backup's kept_weights must sum to its complete_weight, %v, and do not; `+
			`a model with "keep_rows" needs the rows behind its counts`, d.CompleteWeight)
	}
	return nil
}

// checkCountable refuses a kept row with a gap other than in nodes that were added after it.
func checkCountable(network *model.Network, number int, row []model.State) error {
	if !model.HasGap(row) {
		return nil
	}
	for node, state := range row {
		if state != model.Missing && network.FamilyCell(row, node) < 0 {
			return model.NodeErrorf(model.Invalid, network.Nodes[node].Name,
				"kept row %d shows it, but not its parents; such a row belongs among the incomplete ones", number)
		}
	}
	return nil
}
