package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Unroll makes an ordinary model of some steps of a dynamic one.
func (s *Service) Unroll(
	ctx context.Context, terms Terms, p *Snapshot, request *wire.UnrollRequest, params *wire.ReplaceParams,
) (wire.Receipt, error) {
	if err := needsTime(p, "unrolling"); err != nil {
		return wire.Receipt{}, err
	}
	if err := model.CheckName(request.Name); err != nil {
		return wire.Receipt{}, err
	}
	steps, nodes := request.Steps.Or(1), len(p.Network.Step().Nodes)
	if err := checkLimit("steps", steps, s.Limits.Nodes/nodes, "--max-nodes"); err != nil {
		return wire.Receipt{}, err
	}
	const bytesPerNode, bytesPerCell = 1 << 10, 4 * floatBytes // as numbers, in rows, and on the way to the journal
	cells := min(int64(steps)*int64(p.Network.Offset(nodes)), int64(s.Limits.TableCells))
	if err := hold(ctx, bytesPerNode*int64(steps*nodes)+bytesPerCell*cells); err != nil {
		return wire.Receipt{}, err
	}
	if err := p.EstimatePriors(ctx); err != nil {
		return wire.Receipt{}, err
	}
	spec, err := model.Compile(edit.Unrolled(p.Spec, p.Table, steps), s.Limits.Model())
	if err != nil {
		return wire.Receipt{}, err
	}
	return s.commit(ctx, terms, request.Name, params.Creating(edit.Create(spec)), wire.Created)
}
