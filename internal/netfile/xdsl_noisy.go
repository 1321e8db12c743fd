package netfile

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// xdslNoisyMax reads a distribution for each state of each parent, and then the
// leak. The node's states run from strongest to absent, the reverse of the model's.
func xdslNoisyMax(t *table, parameters, strengths *xmlList) {
	causes := 0
	for _, parent := range t.parents() {
		causes += t.network.Arity(parent)
	}
	needed := (causes + 1) * t.width()
	numbers, order := parameters.numbers(t, needed), strengths.numbers(t, causes)
	if !t.hasLength(parameters.at, "<parameters>", len(numbers), needed) ||
		strengths != nil && !t.hasLength(strengths.at, "<strengths>", len(order), causes) {
		return
	}
	rows := model.TableOf(numbers, t.width())
	for _, row := range rows {
		t.rescale(parameters.at, row, func() string { return "a distribution in <parameters>" })
		slices.Reverse(row)
	}
	effects := make([][]model.Row, len(t.parents()))
	for i, parent := range t.parents() {
		arity := t.network.Arity(parent)
		effects[i], rows = rows[:arity], rows[arity:]
		if strengths != nil {
			effects[i], order = byState(t, strengths.at, parent, effects[i], order[:arity]), order[arity:]
		}
	}
	if t.OK() {
		t.definition.Table = model.NoisyMaxTable(rows[0], effects)
		for _, row := range t.definition.Table {
			slices.Reverse(row)
		}
	}
}

// byState puts a parent's distributions in the order of its states. Files disagree on whether
// <strengths> gives each distribution's state or each state's distribution, so both must agree.
func byState(t *table, at, parent int, effects []model.Row, order []float64) []model.Row {
	name := model.Quote(t.network.Nodes[parent].Name)
	ordered := make([]model.Row, len(effects))
	for k, entry := range order {
		if entry < 0 || entry >= float64(len(order)) || entry != float64(int(entry)) || ordered[int(entry)] != nil {
			t.refusef(at, "the <strengths> of its parent %s must hold each of 0 to %d once", name, len(order)-1)
			return nil
		}
		ordered[int(entry)] = effects[k]
	}
	for state, entry := range order {
		if !slices.Equal(ordered[state], effects[int(entry)]) {
			t.refusef(at, "the <strengths> of its parent %s can be read in two ways that give different tables; "+
				"change the node's type to Chance - General in GeNIe and save again", name)
			return nil
		}
	}
	return ordered
}
