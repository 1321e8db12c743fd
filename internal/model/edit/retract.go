package edit

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// Retract subtracts a batch that was parsed against the snapshot seen. weighted
// says whether the rows came with weights of their own.
func Retract(seen *model.Model, batch *model.Batch, weighted bool) Edit {
	return existing(func(current *model.Model) (Change, error) {
		batch, err := adopt(current, seen, batch)
		if err != nil {
			return nil, err
		}
		if current.Faded && !weighted {
			return nil, model.Errorf(model.Invalid, "the model has been faded, so its rows no longer weigh 1; "+
				`give each row's present weight in a column, and name that as "weight"`)
		}
		change := Retraction{Batch: batch}
		if current.Definition.KeepRows {
			change.Batch = withOlderRows(current, batch)
			change.kept = &KeptChange{Fade: 1, Removed: withoutResidues(current.Rounding, current.Kept, change.Batch.Kept)}
		}
		return change, checkHolds(current, change.Batch)
	})
}

// Retraction subtracts a batch.
type Retraction struct {
	Batch *model.Batch
	kept  *KeptChange
}

func (r Retraction) apply(next *model.Model) {
	rows, before := r.Batch.Incomplete, next.Rounding
	_, incompleteWeight := next.Network.Measure(rows.All())
	next.Counts, next.Rounding = before.Subtract(next.Counts, r.Batch.Complete)
	next.Rounding = next.Rounding.Loosened(r.Batch.CompleteWeight + incompleteWeight)
	next.CompleteWeight = totalLeft(next.CompleteWeight, r.Batch.CompleteWeight, func() float64 {
		return heaviestTable(next.Network, next.Counts)
	})
	next.Kept = r.kept.Apply(next.Kept)
	if rows.Len() > 0 {
		next.Incomplete = next.Incomplete.Minus(withoutResidues(before, next.Incomplete, rows))
		next.IncompleteWeight = totalLeft(next.IncompleteWeight, incompleteWeight, func() float64 {
			_, weight := next.Network.Measure(next.Incomplete.All())
			return weight
		})
		next.Last.FitVoided = next.Version
		if next.Fit == nil { // only then is it known that the rows were among the pending ones
			next.Pending = max(next.Pending-r.Batch.IncompleteRows, int64(next.Incomplete.Len()))
		}
	}
	next.Touch(true)
}

// totalLeft returns total − taken. Where most is taken, the difference has lost
// digits, and the sum of the parts that are left is the better figure.
func totalLeft(total, taken float64, sumParts func() float64) float64 {
	left := total - taken
	if left >= taken {
		return left
	}
	if sum := sumParts(); math.Abs(sum-left) <= 1e-9*total {
		return sum
	}
	return model.Less(total, taken) // no table has counted every row
}

// heaviestTable returns the greatest total of any node's counts.
func heaviestTable(network *model.Network, counts model.Counts) (heaviest float64) {
	all := counts.Delta()
	for node := range network.Step().Nodes {
		total := floats.Sum(tableIn(network, all, node).Weights)
		if first := firstTable(network, node); first != node {
			total += floats.Sum(tableIn(network, all, first).Weights)
		}
		heaviest = max(heaviest, total)
	}
	return heaviest
}

// withoutResidues returns rows to take from a set, each with all its weight there if only a residue would be left.
func withoutResidues(rounding model.Rounding, set model.RowSet, rows model.Rows) model.Rows {
	rows.Weights = slices.Clone(rows.Weights)
	for i, taken := range rows.Weights {
		if held := set.Weight(rows.Row(i)); rounding.IsResidue(held-taken, taken) {
			rows.Weights[i] = held
		}
	}
	return rows
}

// withOlderRows returns a batch in which a row with gaps counts as complete if
// the model has kept it as such, because it is older than the nodes that it lacks.
func withOlderRows(m *model.Model, batch *model.Batch) *model.Batch {
	var older, incomplete model.Rows
	for row, weight := range batch.Incomplete.All() {
		if m.Kept.Weight(row) > 0 && m.Rounding.Exceeds(weight, m.Incomplete.Weight(row)) {
			older.Append(row, weight)
		} else {
			incomplete.Append(row, weight)
		}
	}
	if older.Len() == 0 {
		return batch
	}
	counted := countRows(m.Network, older.All(), nil)
	count, total := m.Network.Measure(older.All())
	moved := *batch
	moved.Complete = model.Counts{}.Plus(batch.Complete).Plus(counted).Delta()
	moved.CompleteWeight += total
	moved.Incomplete = incomplete
	moved.IncompleteRows -= int64(count)
	for row, weight := range batch.Kept.All() {
		older.Append(row, weight)
	}
	moved.Kept = older
	return &moved
}

const retractionAdvice = "retract only rows that were learned"

func checkHolds(m *model.Model, batch *model.Batch) error {
	network := m.Network
	for i, number := range batch.Complete.Cells {
		cell, taken := int(number), batch.Complete.Weights[i]
		if held := m.Counts.At(cell); m.Rounding.Exceeds(taken, held) {
			node := network.NodeOfCell(cell)
			return model.NodeErrorf(model.Conflict, network.Nodes[node].Name,
				"the rows would take %v from the count of %s, which is %v; %s",
				taken, describeCell(network, node, cell), held, retractionAdvice)
		}
	}
	for row, taken := range batch.Incomplete.All() {
		if held := m.Incomplete.Weight(row); m.Rounding.Exceeds(taken, held) {
			return model.Errorf(model.Conflict,
				"the rows would take %v from the weight of the incomplete row {%s}, which is %v; %s, with the same gaps",
				taken, describeRow(network, stepsOf(network, row)), held, retractionAdvice)
		}
	}
	for row, taken := range batch.Kept.All() {
		if held := m.Kept.Weight(row); m.Rounding.Exceeds(taken, held) {
			return model.Errorf(model.Conflict, "the rows would take %v from the weight of the kept row {%s}, which is %v; %s",
				taken, describeRow(network, stepsOf(network, row)), held, retractionAdvice)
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
		cells = append(cells, describeState(n, node%len(n.Step().Nodes), int(state)))
	}
	return strings.Join(cells, ", ")
}
