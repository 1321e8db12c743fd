package model

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
)

// Edit validates a request against the newest state of a model, which is nil if
// there is none, and returns the change to make. It is pure, and may run more than once.
type Edit func(current *Model) (Change, error)

// ErrFitVoid is the error of RecordFit when the fit no longer describes the model's rows.
var ErrFitVoid error = Errorf(Conflict,
	"the model's rows were retracted, forgotten or fitted anew, or its states changed, while the fit ran; fit it again")

var errAbsent = Errorf(NotFound, "the model does not exist")

// existing returns an Edit of a model that must exist.
func existing(edit Edit) Edit {
	return func(current *Model) (Change, error) {
		if current == nil {
			return nil, errAbsent
		}
		return edit(current)
	}
}

// Create makes a model without data.
func Create(spec *Spec) Edit { return CreateFrom(&Model{Spec: spec}) }

// CreateLearned makes a model that has learned one batch.
func CreateLearned(spec *Spec, batch *Batch, limits Limits) Edit {
	blank := &Model{Spec: spec}
	change, err := Learn(blank, batch, 1, false, limits)(blank)
	if err != nil {
		return func(*Model) (Change, error) { return nil, err }
	}
	return CreateFrom(Apply(change, blank, "", 1))
}

// CreateFrom makes an independent copy of a model.
func CreateFrom(source *Model) Edit {
	return func(current *Model) (Change, error) {
		if current != nil {
			return nil, Errorf(Conflict, "a model named %s exists; delete it first, or choose another name", Quote(current.Name))
		}
		return creation{source}, source.Network.checkText()
	}
}

// checkText refuses names that JSON cannot hold, and that could therefore not be stored.
func (n *Network) checkText() error {
	broken := func(text string) bool { return !utf8.ValidString(text) }
	for _, node := range n.Nodes {
		if broken(node.Name) || slices.ContainsFunc(node.States, broken) {
			return Errorf(Invalid, "the name or a state of node %s is not UTF-8; give the text's charset", Quote(node.Name))
		}
	}
	return nil
}

// Delete removes a model.
func Delete() Edit { return existing(func(*Model) (Change, error) { return deletion{}, nil }) }

// Forget removes a model's data, and keeps its definition.
func Forget() Edit { return existing(func(*Model) (Change, error) { return forgetting{}, nil }) }

// Learn multiplies what has been learned by fade, then adds a batch that was
// parsed against the snapshot seen. With fitLater it makes no fit due.
func Learn(seen *Model, batch *Batch, fade float64, fitLater bool, limits Limits) Edit {
	return existing(func(current *Model) (Change, error) {
		if !(fade >= 0 && fade <= 1) {
			return nil, Errorf(Invalid, "fade is %v; it must be from 0 to 1", fade)
		}
		batch, err := current.adopt(seen, batch)
		if err != nil {
			return nil, err
		}
		if err := current.CheckLearnable(); err != nil {
			return nil, err
		}
		if !IsCount(current.TotalWeight()*fade + batch.CompleteWeight + floats.Sum(batch.Incomplete.Weights)) {
			return nil, Errorf(Invalid, "the rows would take the model's total weight past %g; use smaller weights", MaxCount)
		}
		kept := current.Incomplete
		if fade == 0 {
			kept = RowSet{}
		}
		return learning{batch, fade, fitLater}, limits.checkRoom(kept, batch.Incomplete)
	})
}

// adopt returns a batch that was parsed against an earlier version, numbered by the model's cells.
func (m *Model) adopt(seen *Model, batch *Batch) (*Batch, error) {
	if seen.Born != m.Born || !extends(m.Network, seen.Network) { // a restored database may reuse a version
		return nil, Errorf(Conflict, "the model %s was deleted and created again while the rows were being read; send them again if they are meant for the new one",
			Quote(m.Name))
	}
	if batch.Network == m.Network {
		return batch, nil
	}
	moved := *batch
	moved.Network, moved.Complete = m.Network, renumber(batch.Complete, seen.Network, m.Network)
	return &moved, nil
}

// checkRoom refuses distinct rows that would take a set past the limit.
func (l Limits) checkRoom(kept RowSet, rows Rows) error {
	if kept.Len()+rows.Len() <= l.IncompleteRows {
		return nil
	}
	added := 0
	for i := range rows.Len() {
		if kept.Weight(rows.Row(i)) == 0 {
			added++
		}
	}
	if added == 0 || kept.Len()+added <= l.IncompleteRows {
		return nil
	}
	return Errorf(TooLarge, "the model would hold %d distinct incomplete rows, and the limit is %d; send fewer, retract some, or raise the limit",
		kept.Len()+added, l.IncompleteRows)
}

// Retract subtracts a batch that was parsed against the snapshot seen. weighted
// says whether the rows came with weights of their own.
func Retract(seen *Model, batch *Batch, weighted bool) Edit {
	return existing(func(current *Model) (Change, error) {
		batch, err := current.adopt(seen, batch)
		if err != nil {
			return nil, err
		}
		if current.faded && !weighted {
			return nil, Errorf(Invalid, "the model has been faded, so its rows no longer weigh 1; give each row's present weight with ?weight=COLUMN")
		}
		return retraction{batch}, current.checkHolds(batch)
	})
}

func (m *Model) checkHolds(batch *Batch) error {
	const advice = "retract only rows that were learned"
	if cell, short := m.Counts.Shortfall(batch.Complete); short {
		at, _ := slices.BinarySearch(batch.Complete.Cells, uint32(cell))
		node := m.Network.NodeOfCell(cell)
		return NodeErrorf(Conflict, m.Network.Nodes[node].Name, "the rows would take %v from the count of %s, which is %v; %s",
			batch.Complete.Weights[at], m.Network.describeCell(node, cell), m.Counts.At(cell), advice)
	}
	for i, taken := range batch.Incomplete.Weights {
		row := batch.Incomplete.Row(i)
		if held := m.Incomplete.Weight(row); Exceeds(taken, held) {
			return Errorf(Conflict, "the rows would take %v from the weight of the incomplete row {%s}, which is %v; %s, with the same gaps",
				taken, m.Network.describeRow(row), held, advice)
		}
	}
	return nil
}

func (n *Network) describeState(node, state int) string {
	return Quote(n.Nodes[node].Name) + " = " + Quote(n.Nodes[node].States[state])
}

func (n *Network) describeCell(node, cell int) string {
	index := cell - n.Offset(node)
	text, rest := n.describeState(node, index%n.Arity(node)), index/n.Arity(node)
	var given []string
	for _, parent := range slices.Backward(n.Nodes[node].Parents) {
		given, rest = append(given, n.describeState(parent, rest%n.Arity(parent))), rest/n.Arity(parent)
	}
	if len(given) == 0 {
		return text
	}
	slices.Reverse(given)
	return text + " given " + strings.Join(given, ", ")
}

func (n *Network) describeRow(row []State) string {
	const most = 12
	var cells []string
	for node, state := range row {
		if state == Missing {
			continue
		}
		if len(cells) == most {
			cells = append(cells, "…")
			break
		}
		cells = append(cells, n.describeState(node, int(state)))
	}
	return strings.Join(cells, ", ")
}

// RecordFit stores the expected counts of input's incomplete rows. Fades since
// input apply to them. After other changes the fit is stale, or ErrFitVoid.
func RecordFit(input *Model, expected Delta, converged bool) Edit {
	return func(current *Model) (Change, error) {
		if current == nil || current.last.fitVoided > input.Version || current.last.fitted > input.last.changed {
			return nil, ErrFitVoid
		}
		if input.Incomplete.Len() == 0 {
			return fitting{}, nil
		}
		fade, faded := current.fades.since(input.fades), Delta{expected.Cells, make([]float64, len(expected.Cells))}
		for i, weight := range expected.Weights {
			if faded.Weights[i] = weight * fade; !isStorable(weight) {
				return nil, Errorf(Internal, "the fit gave an expected count of %v, and was discarded", weight)
			}
		}
		return fitting{faded, converged, input.last.changed, current.received - input.received}, nil
	}
}
