package service

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/service/stepwise"
)

// Rows is a table in any of the formats that are read.
type Rows struct {
	Open        func() (io.Reader, error) // called only once the parameters have been accepted
	ContentType string
}

func (s *Service) open(rows Rows, params *wire.ColumnParams) (dataset.Source, error) {
	body, err := rows.Open()
	return dataset.Source{
		Body:        body,
		ContentType: rows.ContentType,
		Sheet:       params.Sheet,
		Header:      params.Header,
		MaxBytes:    int64(s.Limits.WorkbookBytes),
	}, err
}

// openFor is open for the rows of a model.
func (s *Service) openFor(p *Snapshot, rows Rows, params *wire.ColumnParams) (dataset.Source, error) {
	// A dynamic search that finds no "previous" ignores the ids, so that its model still takes the same requests.
	if params.Sequence != "" && !slices.Contains(p.Network.Ignore, params.Sequence) {
		if err := needsTime(p, `"sequence"`); err != nil {
			return dataset.Source{}, err
		}
	}
	return s.open(rows, params)
}

// Predict returns the marginals of some nodes for each row.
func (s *Service) Predict(
	ctx context.Context, p *Snapshot, rows Rows, params *wire.PredictParams, format wire.Format,
) (wire.Stream, error) {
	named, err := wire.NodesNamed(p.Network.Step(), "target", params.Target)
	if err != nil {
		return wire.Stream{}, err
	}
	targets := named.OrAll(p.Network.Step())
	question := &rowQuestion{
		Results:  output.Results{Question: output.Predict, Format: format, Targets: targets},
		answer:   p.Predictor(s.engine, targets),
		withheld: named,
		smooth:   params.Smooth,
	}
	if params.Smooth {
		if err := needsTime(p, `"smooth"`); err != nil {
			return wire.Stream{}, err
		}
	}
	if params.Interval != nil {
		question.Intervals, question.level = true, *params.Interval
		question.answer = uncertainty.Predictor(s.engine, p, targets, *params.Interval)
	}
	return s.answerRows(ctx, p, rows, &params.ResultParams, question)
}

// Impute fills each row's gaps with their most probable joint states.
func (s *Service) Impute(
	ctx context.Context, p *Snapshot, rows Rows, params *wire.ResultParams, format wire.Format,
) (wire.Stream, error) {
	return s.answerRows(ctx, p, rows, params, &rowQuestion{
		Results: output.Results{Question: output.Impute, Format: format},
		answer:  p.Imputer(s.engine),
	})
}

// Score returns the log-likelihood of rows.
func (s *Service) Score(
	ctx context.Context, p *Snapshot, rows Rows, params *wire.ScoreParams, format wire.Format,
) (wire.Stream, error) {
	return s.answerRows(ctx, p, rows, &params.ResultParams, &rowQuestion{
		Results:    output.Results{Question: output.Score, Format: format},
		answer:     p.Scorer(s.engine),
		onlyTotals: !params.PerRow,
	})
}

// rowQuestion is what is asked about each row.
type rowQuestion struct {
	output.Results
	answer     learn.Answerer
	withheld   []int // nodes whose columns are not evidence
	smooth     bool
	level      float64 // of the intervals
	onlyTotals bool    // in JSON

	spool  *dataset.Spool
	steps  *stepwise.Answers  // of a dynamic model, in place of answer
	totals []wire.ScoreTotals // by block
}

// answerRows reads all rows before it answers, so that a fault in the last one still refuses the request.
func (s *Service) answerRows(
	ctx context.Context, p *Snapshot, rows Rows, params *wire.ResultParams, question *rowQuestion,
) (wire.Stream, error) {
	source, err := s.openFor(p, rows, &params.ColumnParams)
	if err != nil {
		return wire.Stream{}, err
	}
	options := params.Options()
	options.Keep = params.Keep
	options.Targets = question.withheld
	options.ShowTargets = p.Network.Dynamics != nil // to the steps after
	spool, err := dataset.Load(ctx, source, p.Network.Step(), options)
	if err != nil {
		return wire.Stream{}, err
	}
	question.Network = p.Network.Step()
	question.Keep = spool.Keep
	question.Unknown = options.UnknownMissing
	question.spool = spool
	closeSpool := func() { _ = spool.Close() } // it was only read
	if p.Network.Dynamics != nil {
		question.steps, err = question.answerSteps(ctx, p, s.stepsOf(p, spool, &params.RowParams))
		if err != nil {
			closeSpool()
			return wire.Stream{}, err
		}
	}
	answer := &wire.ResultsAnswer{Stamp: wire.StampOf(p.Model), Reading: wire.ReadingOf(spool.Summary)}
	results := func(w io.Writer) (err error) {
		answer.Totals, err = question.writeResults(ctx, w)
		return err
	}
	write := func(w io.Writer) error {
		if question.Format != output.JSON {
			return results(w)
		}
		if question.onlyTotals {
			return answer.Write(w, "", results)
		}
		return answer.Write(w, "results", results)
	}
	return wire.Stream{Ignored: spool.IgnoredColumns, Write: write, Close: closeSpool}, nil
}

// writeResults returns totals only for a score. With a nil w it writes nothing.
func (q *rowQuestion) writeResults(ctx context.Context, w io.Writer) (*wire.ScoreTotals, error) {
	if w == nil && q.steps != nil {
		return q.steps.ScoreTotals(), nil
	}
	blocks := q.spool.Blocks()
	q.totals = make([]wire.ScoreTotals, blocks)
	var err error
	if w == nil {
		workers := parallel.Cores()
		rows, answers := make([]table.Block, workers), make([]model.Answers, workers)
		err = parallel.EachAmong(ctx, workers, blocks, func(ctx context.Context, worker, index int) error {
			return q.answerBlock(ctx, index, &rows[worker], &answers[worker])
		})
	} else {
		err = q.Write(ctx, w, blocks, q.answerBlock)
	}
	if err != nil || q.Question != output.Score {
		return nil, err
	}
	sum := new(wire.ScoreTotals)
	for _, part := range q.totals { // in order, so that the sum is the same on any number of cores
		sum.Add(part)
	}
	return sum, nil
}

func (q *rowQuestion) answerBlock(ctx context.Context, index int, rows *table.Block, answers *model.Answers) error {
	if err := q.spool.Load(index, rows); err != nil {
		return err
	}
	if q.steps != nil {
		q.steps.Copy(index, &rows.Block, answers)
	} else if err := q.answer(ctx, &rows.Block, answers); err != nil {
		return err
	}
	if q.Question == output.Score {
		q.totals[index] = scoreBlock(&rows.Block, answers)
	}
	return nil
}

// scoreBlock also marks the rows of probability zero as failed.
func scoreBlock(rows *model.Block, answers *model.Answers) wire.ScoreTotals {
	totals := wire.ScoreTotals{Rows: int64(rows.Len)}
	for row, failure := range answers.Failed {
		switch {
		case failure == model.TooComplex:
			totals.TooComplexRows++
		case failure != "" || math.IsInf(answers.LogLikelihoods[row], -1):
			answers.Failed[row] = model.ImpossibleEvidence
			totals.ImpossibleRows++
		default:
			totals.LogLikelihood += wire.Number(rows.Weight(row) * answers.LogLikelihoods[row])
		}
	}
	return totals
}
