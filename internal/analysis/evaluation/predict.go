package evaluation

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Predictor predicts one node of a network from the other cells of each row.
type Predictor struct {
	Engine  *infer.Engine
	Network *model.Network
	Tables  infer.Tables
	Target  int
}

// Loader returns a block that may be changed, and the numbers in its target's cells as Predictions has them.
type Loader func(index int) (rows *model.Block, numbers []float64, err error)

// Compare predicts so many blocks of rows on all cores, and adds them in order.
func (e *Evaluator) Compare(ctx context.Context, p *Predictor, blocks int, load Loader) error {
	unconditional, err := p.Engine.Ask(ctx, p.Network, p.Tables, infer.Question{Targets: []int{p.Target}})
	if err != nil {
		return err
	}
	cores := parallel.Cores()
	for first := 0; first < blocks; first += cores {
		group := make([]Predictions, min(cores, blocks-first))
		memory := make([]budget.Reservation, len(group))
		err := parallel.Each(ctx, len(group), func(ctx context.Context, _, i int) error {
			rows, numbers, err := load(first + i)
			if err != nil {
				return err
			}
			if err := memory[i].Grow(ctx, 8*int64(rows.Len)*int64(len(e.scores))); err != nil {
				return err
			}
			group[i] = Predictions{Numbers: numbers, Baseline: unconditional.Marginals[0]}
			return p.predict(ctx, rows, &group[i])
		})
		for i := range group {
			if err == nil {
				err = e.Add(ctx, &group[i])
			}
			memory[i].Release()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Predictor) predict(ctx context.Context, rows *model.Block, into *Predictions) error {
	into.Truth, into.Weights = slices.Clone(rows.Column(p.Target)), rows.Weights
	model.Fill(rows.Column(p.Target), model.Missing)
	rows.Gaps = true
	var answers model.Answers
	if err := p.Engine.Predict(ctx, p.Network, p.Tables, []int{p.Target}, rows, &answers); err != nil {
		return err
	}
	into.Failed, into.Marginals = answers.Failed, answers.Marginals[0]
	return nil
}
