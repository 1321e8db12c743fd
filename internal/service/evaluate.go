package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/analysis/evaluation"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Evaluate predicts one node in each row, and compares that with the row's own cell.
func (s *Service) Evaluate(
	ctx context.Context, p *Snapshot, rows Rows, params *wire.EvaluateParams,
) (*wire.EvaluateAnswer, error) {
	target, err := p.Network.Step().NodeNamed(params.Target)
	if err != nil {
		return nil, err
	}
	if err := p.Network.CheckTarget(target); err != nil {
		return nil, err
	}
	source, err := s.openFor(p, rows, &params.ColumnParams)
	if err != nil {
		return nil, err
	}
	node, options := &p.Network.Nodes[target], params.Options()
	options.SkipTotal = true // a sum would count as a case, and no result has to stay in line
	if len(node.Cuts) > 0 && len(node.Values) > 0 {
		options.Measured = &target
	}
	spool, err := dataset.Load(ctx, source, p.Network.Step(), options)
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	evaluator := evaluation.New(node)
	if p.Network.Dynamics != nil {
		err = s.stepsOf(p, spool, &params.RowParams).Evaluate(ctx, target, evaluator)
	} else {
		predictor := &evaluation.Predictor{Engine: s.engine, Network: p.Network, Tables: p, Target: target}
		err = evaluator.Compare(ctx, predictor, spool.Blocks(), func(index int) (*model.Block, []float64, error) {
			var block table.Block
			err := spool.Load(index, &block)
			return &block.Block, block.Numbers, err
		})
	}
	if err != nil {
		return nil, err
	}
	result, err := evaluator.Result(ctx)
	if err != nil {
		return nil, err
	}
	return &wire.EvaluateAnswer{
		Stamp: wire.StampOf(p.Model), Evaluation: *wire.EvaluationOf(node, result), Reading: wire.ReadingOf(spool.Summary),
	}, nil
}
