package tabular

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/analysis/evaluation"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure"
)

// noFold is that of a row without the target. Every fold learns from it.
const noFold = -1

// crossValidate predicts each fold by a model whose bins, arrows and priors come from the other folds alone.
func (s *Search) crossValidate(ctx context.Context) (*evaluation.Result, error) {
	memory, err := budget.Reserve(ctx, 40*int64(s.Table.Rows.Len))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	folds := s.dealFolds()
	evaluator := evaluation.New(&s.Table.Nodes.Nodes[s.Table.Target])
	for fold := range slices.Max(folds) + 1 {
		options := s.optionsOfStep(fold)
		predictor, starts, err := s.learnFold(ctx, options, func(row int) bool { return folds[row] != fold })
		if err != nil {
			return nil, err
		}
		heldOut := s.rowsWhere(func(row int) bool { return folds[row] == fold })
		blocks := slices.Collect(slices.Chunk(heldOut, predictor.Network.BlockRows()))
		err = evaluator.Compare(ctx, predictor, len(blocks), func(index int) (*model.Block, []float64, error) {
			return s.Table.Select(blocks[index], starts), s.targetNumbers(blocks[index]), nil
		})
		if err != nil {
			return nil, err
		}
		options.Progress(1)
	}
	result, err := evaluator.Result(ctx)
	if err != nil {
		return nil, err
	}
	result.UnlabelledRows = int64(len(folds)) - result.Rows - result.ImpossibleRows
	return result, nil
}

// dealFolds deals the rows of each class in turn, shuffled, so that all folds have about the same base rate.
func (s *Search) dealFolds() []int {
	byClass := make([][]int, s.Table.Nodes.Arity(s.Table.Target))
	for row, class := range s.Table.Rows.Column(s.Table.Target) {
		if class != model.Missing {
			byClass[class] = append(byClass[class], row)
		}
	}
	random := rand.New(rand.NewPCG(s.Options.Seed, 0))
	folds := slices.Repeat([]int{noFold}, s.Table.Rows.Len)
	dealt := 0
	for _, rows := range byClass {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for _, row := range rows {
			folds[row] = dealt % s.Folds
			dealt++
		}
	}
	return folds
}

// learnFold repeats the search in the chosen rows. It also returns how it has merged grids.
func (s *Search) learnFold(
	ctx context.Context, options structure.Options, chosen func(row int) bool,
) (*evaluation.Predictor, [][]int, error) {
	p := &evaluation.Predictor{Engine: s.Engine, Target: s.Table.Target}
	starts := make([][]int, len(s.Table.Nodes.Nodes))
	if s.Classify {
		t, err := s.classify(ctx, chosen)
		if err != nil {
			return nil, nil, err
		}
		p.Network, p.Tables, starts = t.network, t, t.starts()
		if s.Prior == nil {
			return p, starts, nil
		}
	}
	var memory budget.Reservation
	defer memory.Release()
	rows, err := s.selectRows(ctx, &memory, chosen, starts)
	if err != nil {
		return nil, nil, err
	}
	if !s.Classify {
		options.EdgeProbabilities = false
		result, err := structure.Learn(ctx, s.Engine, s.Table.Nodes, rows, options)
		if err != nil {
			return nil, nil, err
		}
		p.Network = result.Network
	}
	posterior, err := learn.FromRows(ctx, s.Engine, s.define(p.Network), rows, learn.DefaultFitOptions)
	if err != nil {
		return nil, nil, err
	}
	p.Network, p.Tables = posterior.Network, posterior
	return p, starts, nil
}

func (s *Search) targetNumbers(rows []int) (numbers []float64) {
	if s.Table.TargetNumbers == nil {
		return nil
	}
	for _, row := range rows {
		numbers = append(numbers, s.Table.TargetNumbers[row])
	}
	return numbers
}
