package edit

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// givenMove makes the tables and lists that one node was given follow a mapping.
type givenMove struct {
	*mapping
	node       int
	definition *model.NodeDefinition // patched, but with the former shapes in all that the patch does not give
	patch      *NodePatch
}

// carry makes the node's present predictive table its given one.
func (g givenMove) carry(current *model.Model, predict Predictor) error {
	name := g.definition.Name
	switch {
	case g.definition.Kind == model.UtilityNode || len(g.gainedParents(g.node)) == 0 && !g.splitsOff(g.node):
		return model.NodeErrorf(model.Invalid, name, `"carry" is for a chance node that gains a parent, and it gains none`)
	case current.Definition.KeepRows:
		return model.NodeErrorf(model.Invalid, name, `the model keeps its rows and counts them again, so leave out "carry"`)
	case g.patch.givesForm() || g.patch.Strength != nil:
		return model.NodeErrorf(model.Invalid, name, `"carry" sets its table and strength, so give no other, and no prior`)
	case !model.IsCount(*g.patch.Carry):
		return model.NodeErrorf(model.Invalid, name, `its "carry" must be from 0 to %g`, model.MaxCount)
	case current.Incomplete.Len() > 0:
		return model.NodeErrorf(model.Conflict, name, `"carry" would count the model's incomplete rows twice, `+
			`in the table and in the next fit; retract them first, or create the model again with "keep_rows"`).
			SettledBy("keep_rows")
	case g.formerRows() == nil || g.formerStates(g.node) == nil:
		return model.NodeErrorf(model.Invalid, name,
			`"carry" repeats its present table, so drop parents and add or merge states in another patch`)
	}
	source := g.sources[g.node]
	g.definition.Prior = nil
	g.definition.Table = model.TableOf(predict(current, source), g.from.Arity(source))
	g.definition.Strength = &model.Numbers{Number: *g.patch.Carry}
	return nil
}

// follow reorders and repeats what the patch does not give again. inherited is
// the model's prior, which becomes the node's own if it no longer fits.
func (g givenMove) follow(inherited *model.PriorDefinition, inheritedIsNew bool) (err error) {
	if g.sources[g.node] == added || g.keepsTable(g.node) && !g.outgrowsTuning() {
		return nil
	}
	node := g.definition
	if len(node.Values) > 0 && g.patch.Values == nil {
		if node.Values, err = g.moveList(node.Values, g.formerStates(g.node), `list of "values"`); err != nil {
			return err
		}
		g.to.Nodes[g.node].Values = node.Values // the network was drafted with the former order
	}
	if node.Strength != nil && node.Strength.Row != nil && g.patch.Strength == nil {
		list, err := g.moveList(node.Strength.Row, g.formerRows(), `"strength" list`)
		if err != nil {
			return err
		}
		node.Strength = &model.Numbers{Row: list}
	}
	switch {
	case g.patch.givesForm() || node.Kind == model.DecisionNode:
	case node.Table != nil:
		node.Table, err = g.moveGivenTable(node.Table, `"table"`)
	case node.Prior != nil && node.Prior.Tuning != nil:
		node.Prior = &model.PriorDefinition{Learned: node.Prior.Learned, Tuning: g.moveTuning(node.Prior.Tuning)}
	case node.Prior != nil:
		node.Prior, err = g.movePrior(node.Prior, `"alpha"`)
	case inherited != nil && !inheritedIsNew:
		node.Prior, err = g.movePrior(inherited, `"alpha", which it takes from the model's "prior",`)
		if node.Prior == inherited {
			node.Prior = nil
		}
	}
	return err
}

// followUtilities is follow for a utility node, which had the place source in the definition.
func (g givenMove) followUtilities(ctx context.Context, source int, limits model.Limits) error {
	node := g.definition
	if source == added || g.patch.Utilities != nil {
		return nil
	}
	parents := make([]int, len(node.Parents))
	for i, name := range node.Parents {
		var err error
		if parents[i], err = g.to.NodeNamed(name); err != nil {
			return model.NodeErrorf(model.UnknownNode, node.Name, "its parent %s is no chance node or decision",
				model.Quote(name))
		}
	}
	needed := g.to.Configurations(parents)
	if needed > float64(max(limits.TableCells, len(node.Utilities))) {
		return model.NodeErrorf(model.TooLarge, node.Name,
			"its %.4g utilities are past the limit of %d table cells; give it fewer parents", needed, limits.TableCells)
	}
	if _, err := budget.Reserve(ctx, perGivenCell*int64(needed)); err != nil {
		return err
	}
	former := g.formerConfigurations(g.from.Utilities[source-len(g.from.Nodes)].Parents, parents)
	if former == nil {
		return model.NodeErrorf(model.Invalid, node.Name, `its "utilities" no longer fit, %s, as %.0f numbers`,
			giveAgain, needed)
	}
	node.Utilities = pick(node.Utilities, former)
	return nil
}

// movePrior returns prior itself if it fits as it is.
func (g givenMove) movePrior(prior *model.PriorDefinition, what string) (*model.PriorDefinition, error) {
	var moved model.Numbers
	var err error
	switch alpha := prior.Alpha; {
	case alpha != nil && alpha.Table != nil:
		moved.Table, err = g.moveGivenTable(alpha.Table, what)
	case alpha != nil && alpha.Row != nil && !g.keepsStates(g.node):
		moved.Row, err = g.moveList(alpha.Row, g.formerStates(g.node), what)
	default:
		return prior, nil
	}
	return &model.PriorDefinition{Alpha: &moved}, err
}

func (g givenMove) moveGivenTable(table model.Table, what string) (model.Table, error) {
	rows, states := g.formerRows(), g.formerStates(g.node)
	if rows == nil || states == nil {
		return nil, g.errShape(what)
	}
	cells := make([]float64, 0, len(rows)*len(states))
	for _, row := range rows {
		for _, state := range states {
			cells = append(cells, table[row][state])
		}
	}
	return model.TableOf(cells, len(states)), nil
}

// moveList returns the number that list has at each of the former places.
func (g givenMove) moveList(list model.Row, former []int, what string) (model.Row, error) {
	if former == nil {
		return nil, g.errShape(what)
	}
	return pick(list, former), nil
}

func pick(list model.Row, places []int) model.Row {
	picked := make(model.Row, len(places))
	for i, place := range places {
		picked[i] = list[place]
	}
	return picked
}

const giveAgain = "since states are added or merged, or a parent is dropped; give it again in the same patch"

func (g givenMove) errShape(what string) error {
	return model.NodeErrorf(model.Invalid, g.definition.Name,
		"its %s no longer fits, %s, for %d rows of %d states", what, giveAgain, g.to.TableRows(g.node), g.to.Arity(g.node))
}

// formerStates returns the state that each of a node's states was, or nil unless they are only reordered.
func (m *mapping) formerStates(node int) []int {
	if len(m.states[node]) != m.to.Arity(node) {
		return nil
	}
	former := slices.Repeat([]int{added}, m.to.Arity(node))
	for before, state := range m.states[node] {
		former[state] = before
	}
	if slices.Contains(former, added) {
		return nil
	}
	return former
}

func (g givenMove) formerRows() []int {
	return g.formerConfigurations(g.from.Nodes[g.sources[g.node]].Parents, g.to.Nodes[g.node].Parents)
}

// formerConfigurations returns the configuration of the former parents that each of the parents
// repeats, or nil unless parents and their states are only reordered, and parents gained.
func (m *mapping) formerConfigurations(formerParents, parents []int) []int {
	strides := make([]int, len(formerParents))
	stride := 1
	for axis, parent := range slices.Backward(formerParents) {
		strides[axis] = stride
		stride *= m.from.Arity(parent)
	}
	rows := []int{0}
	covered := 1 // former rows, of which there are stride
	for _, parent := range parents {
		axis := slices.Index(formerParents, m.sources[parent])
		if axis < 0 {
			rows = withAxis(rows, m.to.Arity(parent), 0)
			continue
		}
		states := m.formerStates(parent)
		if states == nil {
			return nil
		}
		longer := make([]int, 0, len(rows)*len(states))
		for _, row := range rows {
			for _, state := range states {
				longer = append(longer, row+state*strides[axis])
			}
		}
		rows = longer
		covered *= len(states)
	}
	if covered != stride {
		return nil
	}
	return rows
}
