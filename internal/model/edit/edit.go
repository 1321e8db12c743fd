// Package edit validates requests against a model, and applies the changes that result.
package edit

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// Edit validates a request against the newest state of a model, which is nil if
// there is none, and returns the change to make. It is pure, and may run more than once.
type Edit func(current *model.Model) (Change, error)

// ErrFitVoid is the error of RecordFit when the fit no longer describes the model's rows.
var ErrFitVoid error = model.Errorf(model.Conflict,
	"the model's rows were retracted, forgotten or fitted anew, or its states changed, while the fit ran; fit it again")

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
			return nil, model.Errorf(model.Conflict, "a model named %s exists; delete it first, or choose another name",
				model.Quote(current.Name))
		}
		return creation{source}, nil
	}
}

// Delete removes a model.
func Delete() Edit { return existing(func(*model.Model) (Change, error) { return deletion{}, nil }) }

// Forget removes a model's data, and keeps its definition.
func Forget() Edit { return existing(func(*model.Model) (Change, error) { return forgetting{}, nil }) }

// Learn multiplies what has been learned by fade, then adds a batch that was
// parsed against the snapshot seen. With fitLater it makes no fit due.
func Learn(seen *model.Model, batch *model.Batch, fade float64, fitLater bool, limits model.Limits) Edit {
	return existing(func(current *model.Model) (Change, error) {
		if !(fade >= 0 && fade <= 1) {
			return nil, model.Errorf(model.Invalid, "fade is %v; it must be from 0 to 1", fade)
		}
		batch, err := adopt(current, seen, batch)
		if err != nil {
			return nil, err
		}
		if err := current.CheckLearnable(); err != nil {
			return nil, err
		}
		if !model.IsCount(current.TotalWeight()*fade + batch.CompleteWeight + floats.Sum(batch.Incomplete.Weights)) {
			return nil, model.Errorf(model.Invalid, "the rows would take the model's total weight past %g; use smaller weights",
				model.MaxCount)
		}
		kept := current.Incomplete
		if fade == 0 {
			kept = model.RowSet{}
		}
		return Learning{batch, fade, fitLater}, limits.CheckRoom(kept, batch.Incomplete)
	})
}

// adopt returns a batch that was parsed against an earlier version, numbered by the model's cells.
func adopt(m *model.Model, seen *model.Model, batch *model.Batch) (*model.Batch, error) {
	if seen.Born != m.Born || !extends(m.Network, seen.Network) { // a restored database may reuse a version
		return nil, model.Errorf(model.Conflict, "the model %s was deleted and created again while the rows were being "+
			"read; send them again if they are meant for the new one",
			model.Quote(m.Name))
	}
	if batch.Network == m.Network {
		return batch, nil
	}
	moved := *batch
	moved.Network, moved.Complete = m.Network, renumber(batch.Complete, seen.Network, m.Network)
	return &moved, nil
}

// Retract subtracts a batch that was parsed against the snapshot seen. weighted
// says whether the rows came with weights of their own.
func Retract(seen *model.Model, batch *model.Batch, weighted bool) Edit {
	return existing(func(current *model.Model) (Change, error) {
		batch, err := adopt(current, seen, batch)
		if err != nil {
			return nil, err
		}
		if current.Faded && !weighted {
			return nil, model.Errorf(model.Invalid,
				"the model has been faded, so its rows no longer weigh 1; "+
					`give each row's present weight in a column, and name that as "weight"`)
		}
		return Retraction{batch}, checkHolds(current, batch)
	})
}

func checkHolds(m *model.Model, batch *model.Batch) error {
	const advice = "retract only rows that were learned"
	if cell, short := m.Counts.Shortfall(batch.Complete); short {
		at, _ := slices.BinarySearch(batch.Complete.Cells, uint32(cell))
		node := m.Network.NodeOfCell(cell)
		return model.NodeErrorf(model.Conflict, m.Network.Nodes[node].Name,
			"the rows would take %v from the count of %s, which is %v; %s",
			batch.Complete.Weights[at], describeCell(m.Network, node, cell), m.Counts.At(cell), advice)
	}
	for i, taken := range batch.Incomplete.Weights {
		row := batch.Incomplete.Row(i)
		if held := m.Incomplete.Weight(row); model.Exceeds(taken, held) {
			return model.Errorf(model.Conflict,
				"the rows would take %v from the weight of the incomplete row {%s}, which is %v; %s, with the same gaps",
				taken, describeRow(m.Network, row), held, advice)
		}
	}
	return nil
}

func describeState(n *model.Network, node, state int) string {
	return model.Quote(n.Nodes[node].Name) + " = " + model.Quote(n.Nodes[node].States[state])
}

func describeCell(n *model.Network, node, cell int) string {
	row := make([]model.State, len(n.Nodes))
	n.FamilyStates(row, node, cell-n.Offset(node))
	text := describeState(n, node, int(row[node]))
	var given []string
	for _, parent := range n.Nodes[node].Parents {
		given = append(given, describeState(n, parent, int(row[parent])))
	}
	if len(given) == 0 {
		return text
	}
	return text + " given " + strings.Join(given, ", ")
}

func describeRow(n *model.Network, row []model.State) string {
	const most = 12
	var cells []string
	for node, state := range row {
		if state == model.Missing {
			continue
		}
		if len(cells) == most {
			cells = append(cells, "…")
			break
		}
		cells = append(cells, describeState(n, node, int(state)))
	}
	return strings.Join(cells, ", ")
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
