package edit

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Patch is a change of definition that keeps the data. What it leaves out stays as it is. Its parts
// apply in the order Remove, Rename, Add, Nodes, and each table that it gives is for the outcome of them all.
type Patch struct {
	Name        string                 `json:"name,omitzero"` // it cannot change
	Title       *string                `json:"title,omitzero"`
	Description *string                `json:"description,omitzero"`
	Prior       *model.PriorDefinition `json:"prior,omitzero"`
	Strength    *float64               `json:"strength,omitzero"`
	KeepRows    *bool                  `json:"keep_rows,omitzero"` // it cannot change
	Ignore      model.NameList         `json:"ignore,omitzero"`    // the whole list

	Remove model.NameList         `json:"remove,omitzero"`
	Rename map[string]string      `json:"rename,omitzero"`
	Add    []model.NodeDefinition `json:"add,omitzero"`
	Nodes  []NodePatch            `json:"nodes,omitzero"`
}

// NodePatch changes one node.
type NodePatch struct {
	Name        string    `json:"name"`
	Title       *string   `json:"title,omitzero"`
	Description *string   `json:"description,omitzero"`
	Position    model.Row `json:"position,omitzero"` // an empty list takes it away

	RenameStates map[string]string `json:"rename_states,omitzero"`
	States       model.NameList    `json:"states,omitzero"` // the renamed ones and new ones, in any order
	Parents      model.NameList    `json:"parents,omitzero"`
	Carry        *float64          `json:"carry,omitzero"` // the strength of the table that replaces its counts
	Latent       *bool             `json:"latent,omitzero"`
	Cuts         model.Row         `json:"cuts,omitzero"`   // an empty list takes them away
	Values       model.Row         `json:"values,omitzero"` // likewise
	Previous     model.NameList    `json:"previous,omitzero"`

	PriorPatch
	Initial *PriorPatch `json:"initial,omitzero"`

	Kind      *model.Kind `json:"kind,omitzero"` // it cannot change
	Utilities model.Row   `json:"utilities,omitzero"`
}

// PriorPatch changes the prior of one table. A prior replaces a table with its
// strength and clamp, and a table in any form replaces a prior.
type PriorPatch struct {
	Prior    *model.PriorDefinition `json:"prior,omitzero"`
	Table    model.Table            `json:"table,omitzero"`
	NoisyOr  *model.NoisyOr         `json:"noisy_or,omitzero"`
	NoisyMax *model.NoisyMax        `json:"noisy_max,omitzero"`
	Strength *model.Numbers         `json:"strength,omitzero"` // without Fixed, it releases a clamped table
	Fixed    *bool                  `json:"fixed,omitzero"`
}

// Predictor returns the cells of a node's predictive table.
type Predictor func(m *model.Model, node int) []float64

// Amend applies a patch. A limit bears on it only if it makes the model larger
// in that respect. predict is called only for the nodes that have a Carry.
func Amend(patch Patch, limits model.Limits, predict Predictor) Edit {
	return existing(func(current *model.Model) (Change, error) {
		return patch.change(context.Background(), current, limits, predict)
	})
}

// PrepareAmend is Amend with the work done now, on the version seen and within the context's
// budget. So the edit keeps other changes waiting only if the model has changed meanwhile.
func PrepareAmend(
	ctx context.Context, seen *model.Model, patch Patch, limits model.Limits, predict Predictor,
) (Edit, error) {
	prepared, refusal := patch.change(ctx, seen, limits, predict)
	if code := model.CodeOf(refusal); refusal != nil &&
		(code == model.Busy || code == model.TooComplex || ctx.Err() != nil) {
		return nil, refusal
	}
	return func(current *model.Model) (Change, error) {
		if current == seen {
			return prepared, refusal
		}
		return Amend(patch, limits, predict)(current)
	}, nil
}

func (p *Patch) change(
	ctx context.Context, current *model.Model, limits model.Limits, predict Predictor,
) (Change, error) {
	c, err := p.compile(ctx, current, limits, predict)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(budget.Yield(ctx), checkBins(current, c.mapping)); err != nil {
		return nil, err
	}
	if c.mapping.goesByNumber() {
		return Redefinition{c.spec, c.changed}, nil
	}
	return reshape(ctx, current, c, limits)
}

// perGivenCell is the memory that a patch takes for a number that was given, with its text in the journal.
const perGivenCell = 48

// workingBytes estimates the memory that a patch takes: copies of the given tables, and of rows that are renumbered.
func (nodes drafts) workingBytes(current *model.Model, m *mapping) (bytes int64) {
	const copiesOfRows = 3
	for node := range m.to.Nodes {
		if d := &nodes[node]; d.Table != nil || d.NoisyOr != nil || d.NoisyMax != nil || d.patch.Carry != nil ||
			d.Prior != nil && (d.Prior.Tuning != nil || d.Prior.Alpha != nil && d.Prior.Alpha.Table != nil) {
			bytes += perGivenCell * int64(m.to.TableSize(node))
		}
	}
	if !m.keepsRows() {
		rows := current.KeptRows() + current.Incomplete.MostCells()/len(m.from.Step().Nodes)
		bytes += copiesOfRows * model.KeptBytes(rows, len(m.to.Step().Nodes))
	}
	return bytes
}

// compiled is a patched spec, and the way to it.
type compiled struct {
	spec    *model.Spec
	mapping *mapping
	carried []bool // by node: its counts have gone into its table
	changed []int  // the places in the definition that differ
}

func (p *Patch) compile(
	ctx context.Context, current *model.Model, limits model.Limits, predict Predictor,
) (*compiled, error) {
	if p.KeepRows != nil && *p.KeepRows != current.Definition.KeepRows {
		return nil, model.Errorf(model.Invalid,
			`"keep_rows" is settled when a model is created; replace the model, and send its rows again`)
	}
	nodes, err := p.draftNodes(current.Spec)
	if err != nil {
		return nil, err
	}
	limits.Nodes = max(limits.Nodes, len(current.Definition.Nodes))
	limits.TableCells = max(limits.TableCells, current.Network.Cells())
	network, err := nodes.network(limits)
	if err == nil && network.Dynamics != nil {
		nodes, err = nodes.twoSlices(current.Network, network)
	}
	if err != nil {
		return nil, err
	}
	m := nodes.mapping(current.Network, network)
	nodes.shareCarries(m)
	if _, err := budget.Reserve(ctx, nodes.workingBytes(current, m)); err != nil {
		return nil, err
	}
	definition := p.mergeDefaults(current.Definition)
	carried := make([]bool, len(nodes))
	for node := range nodes {
		move := givenMove{m, node, &nodes[node].NodeDefinition, &nodes[node].patch}
		carried[node] = move.patch.Carry != nil
		err = budget.Yield(ctx)
		if err == nil && carried[node] {
			err = move.carry(current, predict)
		}
		if err == nil && node < network.Tables() {
			err = move.follow(definition.Prior, p.Prior != nil)
		} else if err == nil && nodes[node].Kind == model.UtilityNode {
			err = move.followUtilities(ctx, nodes[node].source, limits)
		}
		if err != nil {
			return nil, err
		}
	}
	definition.Nodes = nodes.definitions()
	if network.Dynamics != nil {
		definition = definition.OneSlice()
	}
	spec, err := model.CompileOn(network, definition, limits)
	return &compiled{spec, m, carried, changedNodes(current.Definition.Nodes, definition.Nodes)}, err
}

// changedNodes is quick for nodes that share their tables.
func changedNodes(before, after []model.NodeDefinition) (changed []int) {
	for i := range after {
		if i >= len(before) || !reflect.DeepEqual(&before[i], &after[i]) {
			changed = append(changed, i)
		}
	}
	return changed
}

func (p *Patch) mergeDefaults(definition model.Definition) model.Definition {
	setIfGiven(&definition.Title, p.Title)
	setIfGiven(&definition.Description, p.Description)
	definition.Prior = cmp.Or(p.Prior, definition.Prior)
	definition.Strength = cmp.Or(p.Strength, definition.Strength)
	setList(&definition.Ignore, p.Ignore)
	if p.Ignore == nil && len(definition.Ignore) > 0 {
		definition.Ignore = p.withoutNewNames(definition.Ignore)
	}
	return definition
}

// withoutNewNames returns the columns to ignore, but for those that come to name a node.
func (p *Patch) withoutNewNames(ignored model.NameList) (left model.NameList) {
	names := slices.Collect(maps.Values(p.Rename))
	for i := range p.Add {
		names = append(names, p.Add[i].Name)
	}
	index := model.NewNames(names)
	for _, column := range ignored {
		if _, named := index.Find(column); !named {
			left = append(left, column)
		}
	}
	return left
}

func setIfGiven[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// setList takes an empty list for none.
func setList[List ~[]T, T any](field *List, given List) {
	if len(given) > 0 {
		*field = given
	} else if given != nil {
		*field = nil
	}
}

func (p *PriorPatch) givesForm() bool {
	return p.Prior != nil || p.Table != nil || p.NoisyOr != nil || p.NoisyMax != nil
}

// merge sets all that does not bear on the node's name or states.
func (p *NodePatch) merge(node *model.NodeDefinition) {
	setIfGiven(&node.Title, p.Title)
	setIfGiven(&node.Description, p.Description)
	setIfGiven(&node.Latent, p.Latent)
	setList(&node.Position, p.Position)
	setList(&node.Parents, p.Parents)
	setList(&node.Cuts, p.Cuts)
	setList(&node.Values, p.Values)
	setList(&node.Utilities, p.Utilities)
	setList(&node.Previous, p.Previous)
	p.PriorPatch.merge(node)
}

func (p *PriorPatch) merge(node *model.NodeDefinition) {
	if p.givesForm() {
		node.Prior, node.Table, node.NoisyOr, node.NoisyMax = p.Prior, p.Table, p.NoisyOr, p.NoisyMax
	}
	if p.Prior != nil || p.Strength != nil {
		node.Strength, node.Fixed = p.Strength, false
	}
	setIfGiven(&node.Fixed, p.Fixed)
}
