package codec

import (
	"cmp"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Edit validates the document, and returns the Edit that creates its model, with data if it is a backup.
func (d *Document) Edit(limits model.Limits) (edit.Edit, error) {
	if err := model.CheckName(d.Name); err != nil {
		return nil, err
	}
	spec, err := model.Compile(d.Definition, limits)
	if err != nil {
		return nil, err
	}
	if d.FormatVersion == 0 && d.Data == nil {
		return edit.Create(spec), nil
	}
	if err := d.checkBackup(spec.Network); err != nil {
		return nil, err
	}
	restored, err := d.restore(spec, limits)
	if err != nil {
		return nil, err
	}
	lag, err := d.Data.PriorLag.lag(spec.Network)
	if err != nil {
		return nil, err
	}
	restored.SetLag(lag)
	return edit.CreateFrom(restored), nil
}

// checkBackup checks that the parts of a backup belong together.
func (d *Document) checkBackup(network *model.Network) error {
	if err := d.FormatVersion.check(); err != nil {
		return err
	}
	if d.Data == nil {
		return model.Errorf(model.Invalid, `the backup has no "data"; send it as it was exported, `+
			`or leave out "format_version" to create the model without data`)
	}
	if len(d.Data.Nodes) != network.Tables() {
		return model.Errorf(model.Invalid, "the backup has data for %d nodes, but defines %d", len(d.Data.Nodes),
			network.Tables())
	}
	incomplete := len(d.Data.IncompleteWeights)
	switch {
	case !model.IsCount(d.Data.CompleteWeight):
		return model.Errorf(model.Invalid, "the backup's complete_weight is %v; it must be from 0 to %g",
			d.Data.CompleteWeight, model.MaxCount)
	case incomplete == 0 && (d.Fit != nil || d.PendingRows != 0):
		return model.Errorf(model.Invalid, "the backup has a fit or pending rows, but no incomplete rows")
	case d.Data.FittedWeights != nil && (d.Fit == nil || len(d.Data.FittedWeights) != incomplete):
		return model.Errorf(model.Invalid, `the backup's fitted_weights need a "fit", and one number per incomplete weight`)
	case d.PendingRows < 0 || d.PendingRows > 1<<53 || d.PendingRows == 0 && incomplete > 0 && d.Fit == nil:
		return model.Errorf(model.Invalid,
			"the backup's pending_rows is %d; it must count the incomplete rows that no fit has taken in", d.PendingRows)
	}
	for node, part := range d.Data.Nodes {
		switch name := network.Nodes[node].Name; {
		case part.Name != name:
			return model.NodeErrorf(model.Invalid, name,
				"the backup has the data of %s in its place; both lists of nodes must have the same order", model.Quote(part.Name))
		case (part.ExpectedCounts != nil) != (d.Fit != nil):
			return model.NodeErrorf(model.Invalid, name, `it must have "expected_counts" exactly if the backup has a "fit"`)
		}
	}
	return nil
}

func (d *Document) restore(spec *model.Spec, limits model.Limits) (m *model.Model, err error) {
	data, network := d.Data, spec.Network
	m = &model.Model{Spec: spec, CompleteWeight: data.CompleteWeight,
		Pending: d.PendingRows, Faded: data.Faded, Version: 1}
	m.Counts, err = data.counts(network, `"counts"`, func(part NodeData) model.Table { return part.Counts })
	if err != nil {
		return nil, err
	}
	if part := data.unevenNode(network); part != nil && !data.Uneven {
		return nil, model.NodeErrorf(model.Invalid, part.Name,
			"its counts must sum to the backup's complete_weight, %v, and do not", data.CompleteWeight)
	}
	rows, err := data.incompleteRows(network)
	if err != nil {
		return nil, err
	}
	m.Incomplete = model.RowSet{}.Plus(rows)
	var incomplete int
	incomplete, m.IncompleteWeight = network.Measure(m.Incomplete.All())
	if err := limits.CheckIncomplete(incomplete); err != nil {
		return nil, err
	}
	if m.Incomplete.Len() == 0 && d.Fit != nil {
		return nil, model.Errorf(model.Invalid, "the backup has a fit, but all its incomplete_weights are 0")
	}
	if err := cmp.Or(data.restoreKept(m, limits), data.Rounding.restore(m)); err != nil {
		return nil, err
	}
	m.Touch(data.FitDue)
	if d.Fit == nil {
		return m, nil
	}
	m.Fit = &model.Fit{Converged: d.Fit.Converged}
	if !d.Fit.Stale && d.PendingRows == 0 {
		m.Last.Fitted = m.Last.Changed
	}
	m.Fit.Expected, err = data.counts(network, `"expected_counts"`,
		func(part NodeData) model.Table { return part.ExpectedCounts })
	m.Fit.Rows = m.Incomplete
	if data.FittedWeights != nil {
		rows.Weights = data.FittedWeights
		m.Fit.Rows = m.Incomplete.With(m.Incomplete.Differences(model.RowSet{}.Plus(rows)))
	} else if d.FormatVersion == 1 {
		m.Fit.Rows = m.Incomplete.With(guessPending(m))
	}
	return m, err
}

func (d *Data) counts(network *model.Network, what string, table func(NodeData) model.Table) (model.Counts, error) {
	all := make([]float64, 0, network.Cells())
	for node, part := range d.Nodes {
		cells, err := network.Flatten(node, what, table(part))
		if err != nil {
			return model.Counts{}, err
		}
		all = append(all, cells...)
	}
	return model.Counts{}.Plus(model.DeltaOf(all)), nil
}

// cells validates the columns of so many rows or steps of one kind, and returns those one after the other.
func (d *Data) cells(
	network *model.Network, kind string, count int, column func(NodeData) StateColumn,
) ([]model.State, error) {
	width := len(network.Step().Nodes)
	for _, part := range d.Nodes[:width] {
		if len(column(part)) != count {
			return nil, model.NodeErrorf(model.Invalid, part.Name,
				"it has %d %s_states, but needs %d: one per %[2]s weight, or per step of a sequence and the step before it",
				len(column(part)), kind, count)
		}
	}
	cells := make([]model.State, width*count)
	for node, part := range d.Nodes[:width] {
		for row, state := range column(part) {
			if state != model.Missing && int(state) >= network.Arity(node) {
				return nil, model.NodeErrorf(model.Invalid, part.Name,
					"%s row %d has the state index %d; it must be from 0 to %d, or null",
					kind, row+1, state, network.Arity(node)-1)
			}
			cells[row*width+node] = state
		}
	}
	return cells, nil
}

// layout returns the rows of one kind without their cells.
func layout(network *model.Network, kind string, weights []float64, steps []int) (model.Rows, error) {
	rows := model.Rows{Width: len(network.Step().Nodes), Weights: weights}
	if network.Dynamics == nil && steps == nil {
		return rows, nil
	}
	isWrong := func(own int) bool { return own < 1 || own > math.MaxInt32 }
	if network.Dynamics == nil || len(steps) != rows.Len() || slices.ContainsFunc(steps, isWrong) {
		return rows, model.Errorf(model.Invalid,
			`the backup's %s_steps are for a model with "previous", and need a number from 1 on per %[1]s weight`, kind)
	}
	end := 0
	for _, own := range steps {
		end += (1 + own) * rows.Width
		rows.Ends = append(rows.Ends, end)
	}
	return rows, nil
}

// ownSteps returns a row, or a sequence without its step before, which it validates.
func ownSteps(network *model.Network, kind string, number int, row []model.State) ([]model.State, error) {
	dynamics := network.Dynamics
	if dynamics == nil {
		return row, nil
	}
	differs := func(node int) bool { return (row[node] != model.Missing) != dynamics.Continues(row) }
	if slices.ContainsFunc(dynamics.Interface, differs) {
		return nil, model.Errorf(model.Invalid,
			`the step before %s sequence %d must show all "previous" parents, or none`, kind, number)
	}
	return row[len(dynamics.Step.Nodes):], nil
}

// checkGaps refuses a row that could not have been stored as incomplete. One that
// only the fit still has may have lost its gaps with a node.
func checkGaps(network *model.Network, number int, row []model.State, weight float64) error {
	row, err := ownSteps(network, "incomplete", number, row)
	if err == nil && weight > 0 && !model.HasGap(row) {
		return model.Errorf(model.Invalid, "incomplete row %d has no null; complete rows belong in the counts", number)
	}
	return err
}

func (d *Data) incompleteRows(network *model.Network) (model.Rows, error) {
	rows, err := layout(network, "incomplete", d.IncompleteWeights, d.IncompleteSteps)
	if err != nil {
		return rows, err
	}
	column := func(part NodeData) StateColumn { return part.IncompleteStates }
	rows.Cells, err = d.cells(network, "incomplete", rows.Start(rows.Len())/rows.Width, column)
	if err != nil {
		return rows, err
	}
	for row, weight := range rows.Weights {
		fitted := weight
		if d.FittedWeights != nil {
			fitted = d.FittedWeights[row]
		}
		if !model.IsCount(fitted) {
			return rows, model.Errorf(model.Invalid,
				"incomplete row %d has the fitted weight %v; it must be from 0 to %g", row+1, fitted, model.MaxCount)
		}
		if weight+fitted == 0 || !model.IsCount(weight) {
			return rows, model.Errorf(model.Invalid,
				"incomplete row %d has the weight %v; it must be above 0 and at most %g", row+1, weight, model.MaxCount)
		}
		if err := checkGaps(network, row+1, rows.Row(row), weight); err != nil {
			return rows, err
		}
	}
	return rows, nil
}
