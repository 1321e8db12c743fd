package dataset

import (
	"context"
	"io"
	"math"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// These names are those of package output.
type (
	Format   = output.Format
	Question = output.Question
	Labels   = output.Labels
)

const (
	JSON, NDJSON, CSV      = output.JSON, output.NDJSON, output.CSV
	Predict, Impute, Score = output.Predict, output.Impute, output.Score
)

var AppendNumber, JSONLabels, WriteInOrder, WriteRows = output.AppendNumber, output.JSONLabels, output.WriteInOrder, output.WriteRows

// Answerer answers a question about a block. It is called concurrently.
type Answerer = func(context.Context, *model.Block, *model.Answers) error

// Totals sums up the answers to all rows.
type Totals struct {
	LogLikelihood                        float64 // of Score: weighted, of the rows that did not fail
	Rows, ImpossibleRows, TooComplexRows int64
}

// WriteAnswers answers all rows on all cores, and writes the results in order:
// in JSON, as one list. Targets are those of Predict. A nil w gets only the totals.
func (s *Spool) WriteAnswers(ctx context.Context, w io.Writer, format Format, question Question, targets []int, answer Answerer) (Totals, error) {
	parts := make([]Totals, s.Blocks())
	answerBlock := func(ctx context.Context, index int, rows *table.Block, answers *model.Answers) error {
		if err := s.Load(index, rows); err != nil {
			return err
		}
		answers.Failed = model.Resized(answers.Failed, rows.Len)
		clear(answers.Failed)
		if err := answer(ctx, &rows.Block, answers); err != nil {
			return err
		}
		parts[index] = total(question, &rows.Block, answers)
		return nil
	}
	var err error
	if w == nil {
		workers := parallel.Cores()
		rows, answers := make([]table.Block, workers), make([]model.Answers, workers)
		err = parallel.EachAmong(ctx, workers, len(parts), func(ctx context.Context, worker, index int) error {
			return answerBlock(ctx, index, &rows[worker], &answers[worker])
		})
	} else {
		results := output.Results{Network: s.network, Format: format, Question: question, Targets: targets, Keep: s.Keep}
		err = results.Write(ctx, w, len(parts), answerBlock)
	}
	var totals Totals
	for _, part := range parts { // in order, so that the sum is the same on any number of cores
		totals.LogLikelihood += part.LogLikelihood
		totals.Rows += part.Rows
		totals.ImpossibleRows += part.ImpossibleRows
		totals.TooComplexRows += part.TooComplexRows
	}
	return totals, err
}

func total(question Question, b *model.Block, answers *model.Answers) Totals {
	totals := Totals{Rows: int64(b.Len)}
	for row := range b.Len {
		if question == Score && answers.Failed[row] == "" && math.IsInf(answers.LogLikelihoods[row], -1) {
			answers.Failed[row] = model.ImpossibleEvidence
		}
		switch failed := answers.Failed[row]; {
		case failed == "" && question == Score:
			totals.LogLikelihood += b.Weight(row) * answers.LogLikelihoods[row]
		case failed == model.ImpossibleEvidence:
			totals.ImpossibleRows++
		case failed == model.TooComplex:
			totals.TooComplexRows++
		}
	}
	return totals
}
