package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Models lists all models.
func (s *Service) Models() wire.ModelList {
	var list wire.ModelList
	for _, p := range s.store.List() {
		list.Models = append(list.Models, wire.ModelSummary{
			Name: p.Name, Stamp: wire.StampOf(p.Model), Rows: p.TotalWeight(), Nodes: len(p.Network.Step().Nodes),
		})
	}
	return list
}

// Describe returns a model without its data.
func (s *Service) Describe(p *Snapshot) wire.Model { return codec.Describe(p.Model) }

// Patch changes a model's definition.
func (s *Service) Patch(ctx context.Context, terms Terms, seen *Snapshot, patch *wire.Patch) (wire.Receipt, error) {
	if patch.Name != "" && patch.Name != seen.Name {
		return wire.Receipt{}, model.Errorf(model.Invalid, `a model's "name" cannot change; copy it to %s`,
			model.Quote(patch.Name))
	}
	predictive := func(m *model.Model, node int) []float64 { return learn.NewPosterior(m).Table(node) }
	amendment, err := edit.PrepareAmend(ctx, seen.Model, *patch, s.Limits.Model(), predictive)
	if err != nil {
		return wire.Receipt{}, err
	}
	if change, refusal := amendment(seen.Model); refusal == nil && edit.Supersedes(change) { // so the graph may grow
		if err := s.checkFittable(ctx, edit.Apply(change, seen.Model, seen.Name, seen.Version)); err != nil {
			return wire.Receipt{}, err
		}
	}
	return s.commit(ctx, terms, seen.Name, amendment, wire.Described)
}

// checkFittable refuses a model whose incomplete rows would stay pending for ever.
func (s *Service) checkFittable(ctx context.Context, m *model.Model) error {
	const bytesPerCell, bytesPerRow = 2, 16
	if err := hold(ctx, int64(bytesPerCell*m.Incomplete.MostCells()+bytesPerRow*m.Incomplete.Len())); err != nil {
		return err
	}
	return learn.CheckFittable(ctx, s.engine, &model.Batch{Network: m.Network, Incomplete: m.Incomplete.Rows()})
}

// Delete deletes a model.
func (s *Service) Delete(ctx context.Context, terms Terms, seen *Snapshot) (wire.Receipt, error) {
	return s.commit(ctx, terms, seen.Name, edit.Delete(), wire.NoContent)
}

// Copy makes an independent model of the newest version of another.
func (s *Service) Copy(
	ctx context.Context, terms Terms, seen *Snapshot, request *wire.CopyRequest, params *wire.ReplaceParams,
) (wire.Receipt, error) {
	if err := model.CheckName(request.Name); err != nil {
		return wire.Receipt{}, err
	}
	original, err := s.store.Newest(ctx, seen.Name)
	if err != nil {
		return wire.Receipt{}, err
	}
	return s.commit(ctx, terms, request.Name, params.Creating(edit.CreateFrom(original.Model)), wire.Created)
}
