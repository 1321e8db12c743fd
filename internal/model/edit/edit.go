// Package edit validates requests against a model, and applies the changes that result.
package edit

import (
	"cmp"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Edit validates a request against the newest state of a model, which is nil if
// there is none, and returns the change to make. It is pure, and may run more than once.
type Edit func(current *model.Model) (Change, error)

// ErrFitVoid is the error of RecordFit when the fit no longer describes the model's rows.
var ErrFitVoid error = model.Errorf(model.Conflict,
	"the model's rows were retracted, forgotten or fitted anew, or its graph or states changed, while the fit ran; "+
		"fit it again")

var errAbsent = model.Errorf(model.NotFound, "the model does not exist")

// existing returns an Edit of a model that must exist.
func existing(edit Edit) Edit {
	return func(current *model.Model) (Change, error) {
		if current == nil {
			return nil, errAbsent
		}
		return edit(current)
	}
}

// Create makes a model without data.
func Create(spec *model.Spec) Edit { return CreateFrom(&model.Model{Spec: spec}) }

// CreateLearned makes a model that has learned one batch.
func CreateLearned(spec *model.Spec, batch *model.Batch, limits model.Limits) Edit {
	blank := &model.Model{Spec: spec}
	change, err := Learn(blank, batch, 1, false, limits)(blank)
	if err != nil {
		return func(*model.Model) (Change, error) { return nil, err }
	}
	return CreateFrom(Apply(change, blank, "", 1))
}

// CreateFrom makes an independent copy of a model.
func CreateFrom(source *model.Model) Edit {
	return func(current *model.Model) (Change, error) {
		if current != nil {
			return nil, NameTaken(current.Name)
		}
		return creation{source}, nil
	}
}

// NameTaken is the error of creating a model that exists.
func NameTaken(name string) error {
	return model.Errorf(model.Conflict,
		`a model named %s exists; choose another name, or take its place with "replace"`, model.Quote(name)).SettledBy("name")
}

// Delete removes a model.
func Delete() Edit { return existing(func(*model.Model) (Change, error) { return deletion{}, nil }) }

// Forget removes a model's data, and keeps its definition.
func Forget() Edit { return existing(func(*model.Model) (Change, error) { return forgetting{}, nil }) }

// Learn multiplies what has been learned by fade, then adds a batch that was
// parsed against the snapshot seen. With fitLater it makes no fit due.
func Learn(seen *model.Model, batch *model.Batch, fade float64, fitLater bool, limits model.Limits) Edit {
	return existing(func(current *model.Model) (Change, error) {
		batch, err := adopt(current, seen, batch)
		if err != nil {
			return nil, err
		}
		return learn(current, batch, fade, fitLater, limits)
	})
}

// learn validates a batch that is numbered by the model's network.
func learn(m *model.Model, batch *model.Batch, fade float64, fitLater bool, limits model.Limits) (Learning, error) {
	if !(fade >= 0 && fade <= 1) {
		return Learning{}, model.Errorf(model.Invalid, "fade is %v; it must be from 0 to 1", fade)
	}
	if err := m.CheckLearnable(); err != nil {
		return Learning{}, err
	}
	_, incompleteWeight := m.Network.Measure(batch.Incomplete.All())
	if !model.IsCount(m.TotalWeight()*fade + batch.CompleteWeight + incompleteWeight) {
		return Learning{}, model.Errorf(model.Invalid,
			"the rows would take the model's total weight past %g; use smaller weights", model.MaxCount)
	}
	change := Learning{Batch: batch, Fade: fade, FitLater: fitLater}
	if m.Definition.KeepRows {
		if batch.CompleteWeight > 0 && batch.Kept.Len() == 0 {
			return Learning{}, model.Errorf(model.Internal, "the model keeps its rows, and the batch has only their counts")
		}
		change.kept = &KeptChange{Fade: fade, Total: m.TotalWeight() * fade, Added: batch.Kept}
	}
	checkKept := func(rows int) error { return limits.CheckKept(rows, len(m.Network.Step().Nodes)) }
	return change, cmp.Or(
		checkRoom(m.Network, m.Incomplete, fade, batch.Incomplete, limits.CheckIncomplete),
		checkRoom(m.Network, m.Kept, fade, batch.Kept, checkKept),
	)
}

// checkRoom refuses distinct rows that would take a set past a limit. Rows that it already holds always have room.
func checkRoom(
	network *model.Network, set model.RowSet, fade float64, rows model.Rows, check func(rows int) error,
) error {
	if fade == 0 {
		set = model.RowSet{}
	}
	if check((set.MostCells()+len(rows.Cells))/len(network.Step().Nodes)) == nil {
		return nil
	}
	var unseen model.Rows
	for row, weight := range rows.All() {
		if set.Weight(row) == 0 {
			unseen.Append(row, weight)
		}
	}
	if unseen.Len() == 0 {
		return nil
	}
	held := set.Len()
	if network.Dynamics != nil {
		held, _ = network.Measure(set.All())
	}
	coming, _ := network.Measure(unseen.All())
	return check(held + coming)
}

// adopt returns a batch that was parsed against an earlier version, numbered by the model's cells.
func adopt(current, seen *model.Model, batch *model.Batch) (*model.Batch, error) {
	if err := checkUnchanged(current, seen); err != nil {
		return nil, err
	}
	if batch.Network == current.Network {
		return batch, nil
	}
	return byNumber(seen.Network, current.Network).moveBatch(batch), nil
}

// checkUnchanged refuses rows that were parsed against an earlier version, unless
// the model would now read them in the same way, but for appended states.
func checkUnchanged(current, seen *model.Model) error {
	if seen.Born != current.Born || seen.Definition.KeepRows != current.Definition.KeepRows {
		return model.Errorf(model.Conflict, "the model %s was replaced, or deleted and created again, while the rows "+
			"were being read; send them again if they are meant for the new one", model.Quote(current.Name))
	}
	extends := func(now, then model.Node) bool {
		return now.Name == then.Name && slices.Equal(now.Parents, then.Parents) && slices.Equal(now.Cuts, then.Cuts) &&
			slices.Equal(now.States[:min(len(now.States), len(then.States))], then.States)
	}
	if current.Network != seen.Network && !slices.EqualFunc(current.Network.Nodes, seen.Network.Nodes, extends) {
		return model.Errorf(model.Conflict, "the nodes, arrows, states or cuts of the model %s changed while the rows "+
			"were being read; send them again", model.Quote(current.Name))
	}
	return nil
}

// RecordFit stores the expected counts of input's incomplete rows. Fades since
// input apply to them. After other changes the fit is stale, or ErrFitVoid.
func RecordFit(input *model.Model, expected model.Delta, converged bool) Edit {
	return func(current *model.Model) (Change, error) {
		if current == nil || current.Last.FitVoided > input.Version || current.Last.Fitted > input.Last.Changed {
			return nil, ErrFitVoid
		}
		if input.Incomplete.Len() == 0 {
			return Fitting{}, nil
		}
		fade := current.Fades.Since(input.Fades)
		faded := model.Delta{Cells: expected.Cells, Weights: make([]float64, len(expected.Cells))}
		for i, weight := range expected.Weights {
			faded.Weights[i] = weight * fade
			if !model.IsStorable(weight) {
				return nil, model.Errorf(model.Internal, "the fit gave an expected count of %v, and was discarded", weight)
			}
		}
		change := Fitting{Expected: faded, Converged: converged, Input: input.Last.Changed}
		change.Pending = current.Received - input.Received
		if change.Pending > 0 {
			change.Before = current.Incomplete.Differences(input.Incomplete.Faded(fade, current.TotalWeight()))
		}
		return change, nil
	}
}
