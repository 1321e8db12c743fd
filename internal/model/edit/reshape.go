package edit

import (
	"cmp"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// reshaping is a change of the graph or the states that is no Redefinition. It holds the model that results.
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

// reshape carries what a model has learned over to a new spec.
func reshape(ctx context.Context, current *model.Model, c *compiled, limits model.Limits) (reshaping, error) {
	m, p := c.mapping, &passes{ctx: ctx}
	counts := current.Counts.Delta()
	gained, err := checkGains(current, m, counts, c.carried)
	if err != nil {
		return reshaping{}, err
	}
	if err := cmp.Or(checkContinuations(m, current.Incomplete), checkContinuations(m, current.Kept)); err != nil {
		return reshaping{}, err
	}
	next := *current
	next.Spec = c.spec
	next.Counts = model.Counts{}.Plus(m.moveCounts(counts, gained))
	next.Rounding.Lost = model.Counts{}.Plus(m.moveCounts(current.Rounding.Lost.Delta(), gained))
	next.Kept = m.moveSet(p, current.Kept)
	next.Incomplete = m.moveSet(p, current.Incomplete)
	demoted := recountKept(p, &next, m, gained)
	promoted := countCompleted(p, &next, m)
	if err := cmp.Or(p.err, checkDecisionsShown(&next, gained)); err != nil {
		return reshaping{}, err
	}
	next.Fit = nil
	incomplete, _ := m.to.Measure(next.Incomplete.All())
	if fitCanFollow(p, current) && !promoted && !gainsHiddenParent(&next, m) && m.keepsFirstTables() {
		fit := *current.Fit
		fit.Rows = next.Incomplete.With(next.Incomplete.Differences(m.moveSet(p, fit.Rows)))
		fit.Expected = model.Counts{}.Plus(m.moveCounts(fit.Expected.Delta(), nil))
		next.Fit = &fit
	} else if current.Fit != nil || promoted {
		next.Pending = int64(incomplete) // how many rows were merged into these is not known
	}
	change := reshaping{&next, !m.keepsRows() || demoted}
	if demoted {
		err = limits.CheckIncomplete(incomplete)
	}
	if next.KeptBytes() > current.KeptBytes() {
		err = cmp.Or(err, limits.CheckKept(next.KeptRows(), len(m.to.Step().Nodes)))
	}
	return change, cmp.Or(p.err, err)
}

// fitCanFollow reports whether there is a fit, and all its rows are still the model's. Those that have been
// retracted are not checked against the new graph, in which they may be complete, or lack a decision or a step before.
func fitCanFollow(p *passes, m *model.Model) bool {
	isRetracted := func(row []model.State) bool { return m.Incomplete.Weight(row) == 0 }
	return m.Fit != nil && !anyRow(p.over(m.Fit.Rows), isRetracted)
}

// checkGains marks the nodes that gain a parent or are a new first table, and refuses one whose counts would be lost.
func checkGains(current *model.Model, m *mapping, counts model.Delta, carried []bool) ([]bool, error) {
	gained := make([]bool, len(m.sources))
	for node := range m.sources {
		parents := m.gainedParents(node)
		gained[node] = len(parents) > 0 || m.splitsOff(node)
		if len(parents) == 0 || current.Definition.KeepRows || carried[node] {
			continue
		}
		hasCounts := func(former int) bool { return len(tableIn(m.from, counts, former).Cells) > 0 }
		if slices.ContainsFunc(m.formerTables(node), hasCounts) {
			return nil, model.NodeErrorf(model.Conflict, m.to.Nodes[node].Name,
				`its counts cannot be divided by the new parent %s, since the model was not created with "keep_rows"; `+
					`give the node "carry": N to turn what it has learned into a prior worth N observations a row, `+
					`or forget the model's rows and send them again`,
				model.Quote(m.to.Nodes[parents[0]].Name)).SettledBy("carry")
		}
	}
	return gained, nil
}

// recountKept counts the kept rows for the nodes that have gained a parent. A row that is older than
// such a parent becomes incomplete, and leaves all counts; it reports whether there were any.
func recountKept(p *passes, next *model.Model, m *mapping, gained []bool) bool {
	var arrows [][2]int
	for node := range m.to.Step().Nodes {
		for _, parent := range m.gainedParents(node) {
			arrows = append(arrows, [2]int{m.to.InStep(parent), node})
		}
	}
	if len(arrows) == 0 || next.Kept.Len() == 0 {
		return false
	}
	older, newer := parted(p.over(next.Kept), func(row []model.State) bool {
		last := m.to.LastStep(row) // all steps lack the same nodes
		lacksParent := func(arrow [2]int) bool { return last[arrow[0]] == model.Missing && last[arrow[1]] != model.Missing }
		return slices.ContainsFunc(arrows, lacksParent)
	})
	count, weight := m.to.Measure(older)
	if count == 0 {
		next.Counts = next.Counts.Plus(countRows(m.to, p.over(next.Kept), gained))
		return false
	}
	next.Kept = setOf(newer)
	next.Counts = model.Counts{}.Plus(countRows(m.to, p.over(next.Kept), nil))
	next.Rounding.Lost = model.Counts{}
	_, next.CompleteWeight = m.to.Measure(next.Kept.All())
	next.Incomplete = setOf(p.over(next.Incomplete), older)
	next.IncompleteWeight += weight
	next.Pending += int64(count)
	next.Received += int64(count)
	return true
}

// countCompleted counts the rows whose only gaps were in removed nodes, and reports whether there were any.
func countCompleted(p *passes, next *model.Model, m *mapping) bool {
	if m.keepsRows() {
		return false
	}
	hasGap := func(row []model.State) bool { return model.HasGap(stepsOf(m.to, row)) }
	incomplete, completed := parted(p.over(next.Incomplete), hasGap)
	count, weight := m.to.Measure(completed)
	if count == 0 {
		return false
	}
	next.Incomplete = setOf(incomplete)
	_, next.IncompleteWeight = m.to.Measure(next.Incomplete.All())
	next.Counts = next.Counts.Plus(countRows(m.to, completed, nil))
	next.CompleteWeight += weight
	if next.Definition.KeepRows {
		next.Kept = setOf(p.over(next.Kept), completed)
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
		lacksIt := func(row []model.State) bool { return row[decision] == model.Missing }
		if dependent >= 0 && anyRow(next.Incomplete.All(), lacksIt) {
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
			if !shows(next, m.to.InStep(parent)) {
				return true
			}
		}
	}
	return false
}

func shows(m *model.Model, node int) bool {
	for range statesOf(m.Network, m.Incomplete, node) {
		return true
	}
	return false
}

func anyRow(rows weightedRows, holds func(row []model.State) bool) bool {
	for row := range rows {
		if holds(row) {
			return true
		}
	}
	return false
}
