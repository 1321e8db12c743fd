package codec

import (
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// AppendKeptChange appends the encoding of a change of kept rows. ReplayKept reads a run of them.
func AppendKeptChange(dst []byte, change *edit.KeptChange) []byte {
	e := encoder{bytes: dst}
	if change.Added.Ends == nil && change.Removed.Ends == nil {
		e.integer(tagKept)
	} else {
		e.integer(tagKeptSequences)
		e.stepCells = 1 // so each has its number of cells
	}
	e.weight(change.Fade)
	e.weight(change.Total)
	for _, rows := range []model.Rows{change.Added, change.Removed} {
		if e.stepCells == 0 {
			e.integer(int64(rows.Width))
		}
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
	for len(d.bytes) > 0 {
		tag := d.integer()
		if tag != tagKept && tag != tagKeptSequences {
			d.unknown(tag)
		}
		change := edit.KeptChange{Fade: d.fade(), Total: d.weight(), Added: d.keptRows(tag), Removed: d.keptRows(tag)}
		if d.err != nil {
			return model.RowSet{}, d.err
		}
		kept = change.Apply(kept)
	}
	return kept, nil
}

func (d *decoder) keptRows(tag int64) model.Rows {
	anyStates := func(int) int { return model.MaxStates }
	if tag == tagKeptSequences {
		return d.sequences(1, anyStates)
	}
	return d.rowsOf(d.below(math.MaxInt32), anyStates)
}

func (d *Data) addKept(m *model.Model) {
	if !m.Definition.KeepRows {
		return
	}
	rows, width := m.Kept.Rows(), len(m.Network.Step().Nodes)
	d.KeptWeights, d.KeptSteps = rows.Weights, stepsOf(m.Network, rows)
	d.Uneven = d.Uneven || !keepsAllWeight(m)
	for node := range width {
		d.Nodes[node].KeptStates = columnOf(rows, node, width)
	}
}

func keepsAllWeight(m *model.Model) bool {
	_, weight := m.Network.Measure(m.Kept.All())
	return sumsTo(model.Table{{weight}}, m.CompleteWeight)
}

// restoreKept validates a backup's kept rows against the counts that the model already has.
func (d *Data) restoreKept(m *model.Model, limits model.Limits) error {
	if len(d.KeptWeights) > 0 && !m.Definition.KeepRows {
		return model.Errorf(model.Invalid, `the backup has kept_weights, but not "keep_rows": true`)
	}
	if !m.Definition.KeepRows {
		return nil
	}
	rows, err := layout(m.Network, "kept", d.KeptWeights, d.KeptSteps)
	if err != nil {
		return err
	}
	cells := rows.Start(rows.Len())
	if err := limits.CheckKept(m.Network.Steps(rows.Len(), cells), rows.Width); err != nil {
		return err
	}
	column := func(part NodeData) StateColumn { return part.KeptStates }
	rows.Cells, err = d.cells(m.Network, "kept", cells/rows.Width, column)
	if err != nil {
		return err
	}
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
	if !d.Uneven && !keepsAllWeight(m) {
		return model.Errorf(model.Invalid, `the backup's kept_weights must sum to its complete_weight, %v, and do not; `+
			`a model with "keep_rows" needs the rows behind its counts`, d.CompleteWeight)
	}
	return nil
}

// checkCountable refuses a kept row with a gap other than in nodes that were added after it.
func checkCountable(network *model.Network, number int, row []model.State) error {
	row, err := ownSteps(network, "kept", number, row)
	if err != nil || !model.HasGap(row) {
		return err
	}
	last := network.LastStep(row)
	isGap := func(parent int) bool { return last[network.InStep(parent)] == model.Missing }
	for at, state := range row {
		node := at % len(last)
		shown := state != model.Missing
		if shown == isGap(node) || shown && slices.ContainsFunc(network.Nodes[node].Parents, isGap) {
			return model.NodeErrorf(model.Invalid, network.Nodes[node].Name,
				"kept row %d shows it, but not its parents, or not at every step; such a row belongs among the incomplete ones",
				number)
		}
	}
	return nil
}
