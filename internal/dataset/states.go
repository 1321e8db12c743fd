package dataset

import (
	"cmp"
	"math"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// unknownState stands for a label that is taken as a gap, until that has been reported.
const unknownState = model.Missing - 2

// replaceUnknown makes each unknownState Missing, and reports its row.
func replaceUnknown(column []model.State, report func(row int)) {
	for row, state := range column {
		if state == unknownState {
			column[row] = model.Missing
			report(row)
		}
	}
}

// stateCoder finds the states of a network's nodes.
type stateCoder struct {
	network        *model.Network
	numbers        *numberReader
	unknownMissing bool
	onUnknown      func(node int, label string) error
}

// code tries what a cell says, and then its other readings.
func (c stateCoder) code(node, _ int, value table.Value) (model.State, error) {
	if number, err := measure(c.network, node, c.numbers, value); err != nil || !math.IsNaN(number) {
		return model.Bin(c.network.Nodes[node].Cuts, number), err
	}
	text := string(value.Text)
	state, unknown := c.network.StateOf(node, text)
	if unknown == nil || model.CodeOf(unknown) != model.UnknownState {
		return state, unknown
	}
	pointed, ambiguity := c.numbers.withDecimalPoint(text)
	if state, found := c.match(node, cmp.Or(value.Number, pointed), text); found {
		return state, nil
	}
	if value.Other != nil {
		if state, found := c.match(node, value.Other(), text); found {
			return state, nil
		}
	}
	switch {
	case c.onUnknown != nil && ambiguity != nil:
		return 0, ambiguity
	case c.onUnknown != nil:
		return unknownState, c.onUnknown(node, model.Tidy(pointed))
	case c.unknownMissing:
		return unknownState, nil
	}
	return 0, unknown
}

// measure returns the number in a cell of a node with cuts, or NaN.
func measure(network *model.Network, node int, numbers *numberReader, value table.Value) (float64, error) {
	if len(network.Nodes[node].Cuts) == 0 || network.Declares(node, string(value.Text)) {
		return math.NaN(), nil
	}
	number, isNumber, err := numbers.parse(cmp.Or(value.Number, string(value.Text)))
	if !isNumber {
		number = math.NaN()
	}
	return number, err
}

// match returns the state of another reading than the one that has been tried.
func (c stateCoder) match(node int, reading, tried string) (model.State, bool) {
	if reading == tried {
		return 0, false
	}
	state, err := c.network.StateOf(node, reading)
	return state, err == nil && state != model.Missing
}
