package uncertainty

import (
	"context"
	"errors"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// Predictor is the posterior's Predictor, and also gives each row the intervals that a query with its cells would get.
func Predictor(engine *infer.Engine, p *learn.Posterior, targets []int, level float64) learn.Answerer {
	predict := p.Predictor(engine, targets)
	return func(ctx context.Context, block *model.Block, answers *model.Answers) error {
		if err := predict(ctx, block, answers); err != nil {
			return err
		}
		answers.Lower, answers.Upper = shapedLike(answers.Marginals), shapedLike(answers.Marginals)
		var distinct model.RowIndex
		var found []*learn.Answer // by distinct row; nil if it is too complex
		for row := range block.Len {
			if answers.Failed[row] != "" {
				continue
			}
			cells := block.AppendRow(nil, row, len(p.Network.Nodes))
			number := distinct.Number(cells)
			if number == len(found) {
				answer, err := Query(ctx, engine, p, learn.Query{Evidence: evidenceOf(cells), Targets: targets, Interval: level})
				if failure, ok := errors.AsType[*model.Error](err); err != nil && (!ok || failure.Code != model.TooComplex) {
					return err
				}
				found = append(found, answer)
			}
			setIntervals(answers, row, found[number])
		}
		return nil
	}
}

func shapedLike(lists [][]float64) [][]float64 {
	like := make([][]float64, len(lists))
	for i, list := range lists {
		like[i] = make([]float64, len(list))
	}
	return like
}

func evidenceOf(cells []model.State) (evidence model.Evidence) {
	for node, state := range cells {
		if state != model.Missing {
			evidence.Observed = append(evidence.Observed, model.Assignment{Node: node, State: state})
		}
	}
	return evidence
}

func setIntervals(answers *model.Answers, row int, answer *learn.Answer) {
	if answer == nil {
		answers.Failed[row] = model.TooComplex
		return
	}
	for i, lower := range answer.Lower {
		copy(answers.Lower[i][row*len(lower):], lower)
		copy(answers.Upper[i][row*len(lower):], answer.Upper[i])
	}
}
