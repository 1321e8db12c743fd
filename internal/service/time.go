package service

import (
	"cmp"
	"context"
	"io"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/sequence"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service/stepwise"
)

// needsTime refuses what only a dynamic model can do.
func needsTime(p *Snapshot, what string) error {
	if p.Network.Dynamics != nil {
		return nil
	}
	return model.Errorf(model.Invalid, `%s is for a dynamic model, and no node of this one has "previous"`, what)
}

// MisnamedInQuestion turns the error of a wrong node or state into that which the right one would get, if there is one.
func MisnamedInQuestion(p *Snapshot, err error) error {
	if code := model.CodeOf(err); code != model.UnknownNode && code != model.UnknownState {
		return err
	}
	return cmp.Or(lacksTime(p, "a question about nodes"), err)
}

// lacksTime refuses what a dynamic model cannot do, because it names no step.
func lacksTime(p *Snapshot, what string) error {
	if p.Network.Dynamics == nil {
		return nil
	}
	return model.Errorf(model.Invalid, "%s says nothing of steps, and this model is dynamic; send its steps to "+
		"predict, or unroll it into an ordinary model and ask that", what)
}

// countSequences is the reading of count for a dynamic model.
func countSequences(
	ctx context.Context, source dataset.Source, network *model.Network, params *wire.BatchParams, batches batcher,
) (dataset.Summary, error) {
	options := params.Options()
	options.Steps = true
	spool, err := dataset.Load(ctx, source, network.Step(), options)
	if err != nil {
		return dataset.Summary{}, err
	}
	defer spool.Close()
	sorting := sequence.Options{Column: params.Sequence, Continues: params.Continues}
	return spool.Summary, stepwise.Count(ctx, spool, network, sorting, batches.counts, batches.keeper)
}

func (s *Service) stepsOf(p *Snapshot, spool *dataset.Spool, params *wire.RowParams) stepwise.Request {
	asked := dynamic.Model{Engine: s.engine, Network: p.Network, Tables: p}
	return stepwise.Request{Model: asked, Rows: spool, Column: params.Sequence}
}

// answerSteps answers the question for all steps at once.
func (q *rowQuestion) answerSteps(ctx context.Context, p *Snapshot, steps stepwise.Request) (*stepwise.Answers, error) {
	switch q.Question {
	case output.Impute:
		return steps.Impute(ctx)
	case output.Score:
		return steps.Score(ctx, !q.onlyTotals || q.Format != output.JSON)
	}
	hide := len(q.withheld) > 0 && !q.smooth
	question := dynamic.Question{Targets: q.Targets, Smooth: q.smooth, Hide: hide}
	if q.Intervals {
		return steps.PredictIntervals(ctx, p, question, q.level)
	}
	return steps.Predict(ctx, question)
}

// Forecast returns the marginals of some nodes at the steps after each sequence's last.
func (s *Service) Forecast(
	ctx context.Context, p *Snapshot, rows Rows, params *wire.ForecastParams, format wire.Format,
) (wire.Stream, error) {
	if err := needsTime(p, "a forecast"); err != nil {
		return wire.Stream{}, err
	}
	step := p.Network.Step()
	named, err := wire.NodesNamed(step, "target", params.Target)
	if err != nil {
		return wire.Stream{}, err
	}
	source, err := s.open(rows, &params.ColumnParams)
	if err != nil {
		return wire.Stream{}, err
	}
	options := params.Options()
	options.Targets, options.ShowTargets = named, true
	spool, err := dataset.Load(ctx, source, step, options)
	if err != nil {
		return wire.Stream{}, err
	}
	defer spool.Close()
	steps := s.stepsOf(p, spool, &params.RowParams)
	forecasts, err := steps.Forecast(ctx, named.OrAll(step), wire.Or(params.Steps, 1), s.Limits.SimulatedRows)
	if err != nil {
		return wire.Stream{}, err
	}
	list := func(w io.Writer) error { return forecasts.Write(ctx, w, format) }
	stream := wire.Stream{Ignored: spool.IgnoredColumns, Write: list}
	if format == output.JSON {
		answer := &wire.ResultsAnswer{Stamp: wire.StampOf(p.Model), Reading: wire.ReadingOf(spool.Summary)}
		stream.Write = func(w io.Writer) error { return answer.Write(w, "forecasts", list) }
	}
	return stream, nil
}
