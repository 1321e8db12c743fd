package edit

import (
	"cmp"
	"errors"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Patch is a change of definition that keeps the data. What it leaves out stays as it is.
type Patch struct {
	Prior    *model.PriorDefinition `json:"prior,omitzero"`
	Strength *float64               `json:"strength,omitzero"`
	Nodes    []NodePatch            `json:"nodes,omitzero"`
}

// NodePatch changes one node. A prior replaces a table with its strength and
// clamp, and a table in any form replaces a prior.
type NodePatch struct {
	Name     string                 `json:"name"`
	States   model.NameList         `json:"states,omitzero"`  // the present ones, then new ones
	Parents  model.NameList         `json:"parents,omitzero"` // the present ones
	Latent   *bool                  `json:"latent,omitzero"`
	Cuts     model.Row              `json:"cuts,omitzero"` // the present ones, then new ones
	Prior    *model.PriorDefinition `json:"prior,omitzero"`
	Table    model.Table            `json:"table,omitzero"`
	NoisyOr  *model.NoisyOr         `json:"noisy_or,omitzero"`
	NoisyMax *model.NoisyMax        `json:"noisy_max,omitzero"`
	Strength *model.Numbers         `json:"strength,omitzero"` // without Fixed, it releases a clamped table
	Fixed    *bool                  `json:"fixed,omitzero"`
}

// Amend applies a patch. The limits bear only on one that appends states.
func Amend(patch Patch, limits model.Limits) Edit {
	return existing(func(current *model.Model) (Change, error) {
		definition, grown, err := patch.merge(current.Spec)
		if err != nil {
			return nil, err
		}
		bounds := model.NoLimits
		if grown {
			bounds.TableCells = limits.TableCells
		}
		spec, err := model.Compile(definition, bounds)
		if coded, ok := errors.AsType[*model.Error](err); ok && grown && coded.Code == model.Invalid {
			coded.Detail += " (a patch that appends states must give again the cuts, and each table, " +
				"alpha or strength list whose shape changes)"
		}
		if err != nil {
			return nil, err
		}
		return Redefinition{spec}, nil
	})
}

// merge returns the patched definition, not yet validated, and whether it has more states.
func (p *Patch) merge(spec *model.Spec) (merged model.Definition, grown bool, err error) {
	merged = model.Definition{
		Prior:    cmp.Or(p.Prior, spec.Definition.Prior),
		Strength: cmp.Or(p.Strength, spec.Definition.Strength),
		Nodes:    slices.Clone(spec.Definition.Nodes),
	}
	patched := make([]bool, len(merged.Nodes))
	for _, patch := range p.Nodes {
		index, err := spec.Network.NodeNamed(patch.Name)
		if err != nil {
			return model.Definition{}, false, err
		}
		node := &merged.Nodes[index]
		if patched[index] {
			return model.Definition{}, false,
				model.NodeErrorf(model.Invalid, node.Name, "the patch lists it twice; put its changes in one entry")
		}
		if err := patch.mergeShape(node); err != nil {
			return model.Definition{}, false, err
		}
		patch.mergePrior(node)
		patched[index], grown = true, grown || len(node.States) > spec.Network.Arity(index)
	}
	return merged, grown, nil
}

func (p *NodePatch) mergeShape(node *model.NodeDefinition) error {
	switch {
	case p.Parents != nil && !slices.Equal(p.Parents, node.Parents):
		return model.NodeErrorf(model.Invalid, node.Name,
			"its parents cannot change, since other parents need the rows again; create a new model")
	case p.States != nil && !startsWith(p.States, node.States):
		return model.NodeErrorf(model.Invalid, node.Name,
			"states can only be appended; list the present ones first, in their order: %s", model.QuoteList(node.States))
	case p.Cuts != nil && !startsWith(p.Cuts, node.Cuts):
		return model.NodeErrorf(model.Invalid, node.Name,
			"cuts can only be appended, since the counts are by bin; list its %d present ones first, or create a new model",
			len(node.Cuts))
	}
	if p.States != nil {
		node.States = p.States
	}
	if p.Cuts != nil {
		node.Cuts = p.Cuts
	}
	if p.Latent != nil {
		node.Latent = *p.Latent
	}
	return nil
}

func startsWith[T comparable](list, prefix []T) bool {
	return len(list) >= len(prefix) && slices.Equal(list[:len(prefix)], prefix)
}

func (p *NodePatch) mergePrior(node *model.NodeDefinition) {
	if p.Prior != nil || p.Table != nil || p.NoisyOr != nil || p.NoisyMax != nil {
		node.Prior, node.Table, node.NoisyOr, node.NoisyMax = p.Prior, p.Table, p.NoisyOr, p.NoisyMax
	}
	if p.Prior != nil || p.Strength != nil {
		node.Strength, node.Fixed = p.Strength, false
	}
	if p.Fixed != nil {
		node.Fixed = *p.Fixed
	}
}
