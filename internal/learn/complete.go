package learn

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Complete fits the tables of a network (alpha 1) to rows by a few EM steps, and
// returns a copy of the rows with every gap drawn from its posterior. The result
// is a function of the seed, whatever the number of cores.
func Complete(
	ctx context.Context, engine *infer.Engine, network *model.Network, rows *model.Block, seed uint64,
) (*model.Block, error) {
	const steps = 5
	p, err := FromRows(ctx, engine, network.Definition(), rows, FitOptions{MaxIterations: steps, Restarts: 1})
	if err != nil {
		return nil, err
	}
	completed := &model.Block{Len: rows.Len, Stride: rows.Stride, Cells: slices.Clone(rows.Cells), Weights: rows.Weights}
	size := network.BlockRows()
	return completed, parallel.Each(ctx, (rows.Len+size-1)/size, func(ctx context.Context, _, index int) error {
		first := index * size
		part := completed.Part(first, size)
		part.Weights, part.Gaps = nil, true
		random := rand.New(rand.NewPCG(infer.Stream(seed, uint64(first)), 0))
		var answers model.Answers
		if err := engine.DrawGaps(ctx, network, p, random, part, &answers); err != nil {
			return err
		}
		if slices.Contains(answers.Failed, model.TooComplex) {
			return model.Errorf(model.TooComplex,
				"a row has too many connected gaps to be completed within the memory of one query")
		}
		return nil
	})
}

// FromRows returns the posterior of a model that is in no store, with EM run on the rows that have gaps.
func FromRows(
	ctx context.Context, engine *infer.Engine, definition model.Definition, rows *model.Block, options FitOptions,
) (*Posterior, error) {
	spec, err := model.Compile(definition, model.NoLimits)
	if err != nil {
		return nil, err
	}
	counter := NewCounter(ctx, NewPosterior(&model.Model{Spec: spec}), model.NoLimits.IncompleteRows)
	defer counter.release()
	if err := counter.Add(rows); err != nil {
		return nil, err
	}
	batch, _, err := counter.Finish()
	if err != nil {
		return nil, err
	}
	fitted := model.Model{Spec: spec, Counts: model.Counts{}.Plus(batch.Complete)}
	fitted.Incomplete = fitted.Incomplete.Plus(batch.Incomplete)
	if fitted.Incomplete.Len() == 0 {
		return NewPosterior(&fitted), nil
	}
	result, err := NewPosterior(&fitted).Fit(ctx, engine, options)
	if err != nil {
		return nil, err
	}
	fitted.Fit = &model.Fit{Rows: fitted.Incomplete, Expected: model.Counts{}.Plus(result.Expected)}
	posterior := NewPosterior(&fitted)
	posterior.learned.Store(result.priors)
	return posterior, nil
}
