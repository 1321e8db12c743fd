package edit

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// reshaping is a change of the graph or the states. It holds the model that results.
type reshaping struct {
	result       *model.Model
	rewritesRows bool // the kept rows differ
}

func (r reshaping) apply(next *model.Model) {
	name, version := next.Name, next.Version
	*next = *r.result
	next.Name, next.Version = name, version
	next.Last.Defined, next.Last.FitVoided = version, version
	next.Touch(true)
}

// reshape carries what a model has learned over to a new spec. carried marks the nodes whose counts go.
func reshape(current *model.Model, spec *model.Spec, m *mapping, carried []bool, limits model.Limits) (reshaping,
	error) {
	counts := current.Counts.Delta()
	gained, err := checkGains(current, m, counts, carried)
	if err != nil {
		return reshaping{}, err
	}
	next := *current
	next.Spec = spec
	next.Counts = model.Counts{}.Plus(m.moveCounts(counts, gained))
	next.Rounding.Lost = model.Counts{}.Plus(m.moveCounts(current.Rounding.Lost.Delta(), gained))
	next.Kept = m.moveSet(current.Kept)
	next.Incomplete = m.moveSet(current.Incomplete)
	demoted := recountKept(&next, m, gained)
	promoted := countCompleted(&next, m)
	if err := checkDecisionsShown(&next, gained); err != nil {
		return reshaping{}, err
	}
	next.Fit = nil
	if current.Fit != nil && !promoted && !gainsHiddenParent(&next, m) {
		fit := *current.Fit
		fit.Rows = next.Incomplete.With(next.Incomplete.Differences(m.moveSet(fit.Rows)))
		fit.Expected = model.Counts{}.Plus(m.moveCounts(fit.Expected.Delta(), nil))
		next.Fit = &fit
	} else if current.Fit != nil || promoted {
		next.Pending = int64(next.Incomplete.Len()) // how many rows were merged into these is not known
	}
	change := reshaping{&next, !m.keepsRows() || demoted}
	if demoted {
		err = limits.CheckIncomplete(next.Incomplete.Len())
	}
	if next.KeptBytes() > current.KeptBytes() {
		err = cmp.Or(err, limits.CheckKept(next.Kept.Len(), len(m.sources)))
	}
	return change, err
}

// checkGains marks the nodes that gain a parent, and refuses one whose counts would be lost.
func checkGains(current *model.Model, m *mapping, counts model.Delta, carried []bool) ([]bool, error) {
	gained := make([]bool, len(m.sources))
	for node, source := range m.sources {
		parents := m.gainedParents(node)
		gained[node] = len(parents) > 0
		if !gained[node] || current.Definition.KeepRows || carried[node] {
			continue
		}
		if own := counts.Within(m.from.Offset(source), m.from.TableSize(source)); len(own.Cells) > 0 {
			return nil, model.NodeErrorf(model.Conflict, m.to.Nodes[node].Name,
				`its counts cannot be divided by the new parent %s, since the model was not created with "keep_rows"; `+
					`give the node "carry": N to turn what it has learned into a prior worth N observations a row, `+
					`or forget the model's rows and send them again`, model.Quote(m.to.Nodes[parents[0]].Name))
		}
	}
	return gained, nil
}

// recountKept counts the kept rows for the nodes that have gained a parent. A row that is older than
// such a parent becomes incomplete, and leaves all counts; it reports whether there were any.
func recountKept(next *model.Model, m *mapping, gained []bool) bool {
	var arrows [][2]int
	for node := range gained {
		for _, parent := range m.gainedParents(node) {
			arrows = append(arrows, [2]int{parent, node})
		}
	}
	if len(arrows) == 0 {
		return false
	}
	older := model.Rows{Width: len(m.sources)}
	for row, weight := range next.Kept.All() {
		lacksParent := func(arrow [2]int) bool { return row[arrow[0]] == model.Missing && row[arrow[1]] != model.Missing }
		if slices.ContainsFunc(arrows, lacksParent) {
			older.Append(row, weight)
		}
	}
	if older.Len() == 0 {
		next.Counts = next.Counts.Plus(countRows(m.to, next.Kept.All(), next.Kept.Len(), gained))
		return false
	}
	next.Kept = next.Kept.Minus(older)
	next.Counts = model.Counts{}.Plus(countRows(m.to, next.Kept.All(), next.Kept.Len(), nil))
	next.Rounding.Lost = model.Counts{}
	next.CompleteWeight = next.Kept.TotalWeight()
	next.Incomplete = next.Incomplete.Plus(older)
	next.IncompleteWeight += floats.Sum(older.Weights)
	next.Pending += int64(older.Len())
	next.Received += int64(older.Len())
	return true
}

// countCompleted counts the rows whose only gaps were in removed nodes, and reports whether there were any.
func countCompleted(next *model.Model, m *mapping) bool {
	if m.keepsRows() {
		return false
	}
	completed := model.Rows{Width: len(m.sources)}
	for row, weight := range next.Incomplete.All() {
		if !model.HasGap(row) {
			completed.Append(row, weight)
		}
	}
	if completed.Len() == 0 {
		return false
	}
	next.Incomplete = next.Incomplete.Minus(completed)
	next.IncompleteWeight = next.Incomplete.TotalWeight()
	next.Counts = next.Counts.Plus(countRows(m.to, completed.All(), completed.Len(), nil))
	next.CompleteWeight += floats.Sum(completed.Weights)
	if next.Definition.KeepRows {
		next.Kept = next.Kept.Plus(completed)
	}
	return true
}

// checkDecisionsShown refuses to make a node depend on a decision that an incomplete row lacks.
// A decision has no distribution, so no fit could fill it in.
func checkDecisionsShown(next *model.Model, gained []bool) error {
	network := next.Network
	for _, decision := range network.Decisions {
		below := make([]bool, len(network.Nodes))
		below[decision] = true
		dependent := -1
		for _, node := range network.Order {
			if slices.ContainsFunc(network.Nodes[node].Parents, func(parent int) bool { return below[parent] }) {
				below[node] = true
				if gained[node] {
					dependent = node
				}
			}
		}
		if dependent >= 0 && anyRow(next.Incomplete, func(row []model.State) bool { return row[decision] == model.Missing }) {
			return model.NodeErrorf(model.Conflict, network.Nodes[dependent].Name,
				"it would depend on the decision %s, which the model's older rows do not show; forget them first",
				model.Quote(network.Nodes[decision].Name))
		}
	}
	return nil
}

// gainsHiddenParent reports whether a node gains a parent that no incomplete row shows. Expected counts
// that are spread evenly over such a parent are a saddle point, which a fit that began there would never leave.
func gainsHiddenParent(next *model.Model, m *mapping) bool {
	for node := range m.sources {
		for _, parent := range m.gainedParents(node) {
			if !anyRow(next.Incomplete, func(row []model.State) bool { return row[parent] != model.Missing }) {
				return true
			}
		}
	}
	return false
}

func anyRow(set model.RowSet, holds func(row []model.State) bool) bool {
	for row := range set.All() {
		if holds(row) {
			return true
		}
	}
	return false
}

// checkBins refuses cuts under which numbers that have been counted might belong to another state.
func checkBins(current *model.Model, m *mapping) error {
	for node, source := range m.sources {
		if source == added {
			continue
		}
		before, after := &m.from.Nodes[source], &m.to.Nodes[node]
		if len(before.Cuts) == 0 || len(after.Cuts) == 0 {
			continue
		}
		var used []bool
		for former, state := range m.states[node] {
			low, high := binEnds(before.Cuts, former)
			newLow, newHigh := binEnds(after.Cuts, int(state))
			if newLow <= low && high <= newHigh {
				continue
			}
			if used == nil {
				used = usedStates(current, source)
			}
			if used[former] {
				return model.NodeErrorf(model.Conflict, after.Name,
					"the state %s has counted numbers from %v to %v, and would now hold those from %v to %v; no numbers "+
						"are kept, so a bin with rows can only widen, unless the rows are forgotten and sent again",
					model.Quote(before.States[former]), low, high, newLow, newHigh)
			}
		}
	}
	return nil
}

func binEnds(cuts []float64, state int) (low, high float64) {
	low, high = math.Inf(-1), math.Inf(1)
	if state > 0 {
		low = cuts[state-1]
	}
	if state < len(cuts) {
		high = cuts[state]
	}
	return low, high
}

// usedStates marks the states of a node that any count or incomplete row has.
func usedStates(m *model.Model, node int) []bool {
	network := m.Network
	used := make([]bool, network.Arity(node))
	counts := m.Counts.Delta()
	row := make([]model.State, len(network.Nodes))
	for _, owner := range append([]int{node}, network.Children[node]...) {
		for _, cell := range counts.Within(network.Offset(owner), network.TableSize(owner)).Cells {
			network.FamilyStates(row, owner, int(cell)-network.Offset(owner))
			used[row[node]] = true
		}
	}
	for row := range m.Incomplete.All() {
		if row[node] != model.Missing {
			used[row[node]] = true
		}
	}
	return used
}
