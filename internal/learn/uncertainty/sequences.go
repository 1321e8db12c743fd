package uncertainty

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// StepIntervals is the ends of credible intervals, laid out like the Marginals of dynamic.Answers.
type StepIntervals struct{ Lower, Upper [][]float64 }

// OfSteps returns the intervals of a question's marginals, by asking it under each of many drawn
// sets of tables. Their memory stays reserved until the account ends.
func OfSteps(
	ctx context.Context, engine *infer.Engine, p *learn.Posterior,
	sequences model.Rows, question dynamic.Question, marginals [][]float64, level float64,
) (StepIntervals, error) {
	draws, cells := DrawsFor(level), int64(0)
	for _, own := range marginals {
		cells += int64(len(own))
	}
	if _, err := budget.Reserve(ctx, 2*8*cells); err != nil {
		return StepIntervals{}, err
	}
	memory, err := budget.Reserve(ctx, cells*tailBytes(level, draws)+8*int64(p.Network.Cells()))
	if err != nil {
		return StepIntervals{}, err
	}
	defer memory.Release()
	sampler, err := NewSampler(ctx, engine, p, 0)
	if err != nil {
		return StepIntervals{}, err
	}
	drawn := make([][]tails, len(marginals))
	for target, own := range marginals {
		drawn[target] = newTails(len(own), level, draws)
	}
	tables := infer.NewFlatTables(p.Network)
	asked := dynamic.Model{Engine: engine, Network: p.Network, Tables: tables}
	for index := range draws {
		for node := range p.Network.Nodes {
			if err := budget.Yield(ctx); err != nil {
				return StepIntervals{}, err
			}
			sampler.Draw(index, node, tables.Table(node))
		}
		answers, err := asked.Predict(ctx, sequences, question)
		if err != nil {
			return StepIntervals{}, err
		}
		err = eachTails(ctx, drawn, func(own *tails, target, cell int) { own.add(answers.Marginals[target][cell]) })
		answers.Release()
		if err != nil {
			return StepIntervals{}, err
		}
	}
	found := StepIntervals{shapedLike(marginals), shapedLike(marginals)}
	return found, eachTails(ctx, drawn, func(own *tails, target, cell int) {
		found.Lower[target][cell], found.Upper[target][cell] = own.interval(level, draws)
	})
}

func eachTails(ctx context.Context, drawn [][]tails, visit func(own *tails, target, cell int)) error {
	var pacer budget.Pacer
	for target := range drawn {
		for cell := range drawn[target] {
			visit(&drawn[target][cell], target, cell)
			if err := pacer.Visit(ctx, 1); err != nil {
				return err
			}
		}
	}
	return nil
}
