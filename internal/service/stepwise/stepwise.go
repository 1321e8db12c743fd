// Package stepwise joins the rows of a request to a dynamic model: it counts them as
// sequences, and gives each row the answer of its step.
package stepwise

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/analysis/evaluation"
	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/sequence"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Count adds rows to a counter and a keeper of a dynamic network.
func Count(
	ctx context.Context, rows sequence.Source, network *model.Network, options sequence.Options,
	counter *learn.Counter, keeper *edit.Keeper,
) error {
	options.Interface = network.Dynamics.Interface
	sequences, err := sequence.Sort(ctx, rows, network.Step(), options)
	if err != nil {
		return err
	}
	if err := sequences.EachComplete(ctx, network, counter.AddSteps); err != nil {
		return err
	}
	if err := passOn(ctx, sequences.GatherIncomplete, counter.AddSequences); err != nil || !keeper.KeepsRows() {
		return err
	}
	return passOn(ctx, sequences.GatherComplete, keeper.AddSequences)
}

// passOn gathers sequences, and adds them some at a time.
func passOn(
	ctx context.Context, gather func(context.Context) (*sequence.Gathered, error), add func(model.Rows) error,
) error {
	const sequencesPerYield = 1 << 13
	gathered, err := gather(ctx)
	if err != nil {
		return err
	}
	for first := 0; first < gathered.Len(); first += sequencesPerYield {
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		if err := add(gathered.Part(first, sequencesPerYield)); err != nil {
			return err
		}
	}
	return nil
}

// Request is rows that are put to a dynamic model.
type Request struct {
	Model  dynamic.Model
	Rows   sequence.Source
	Column string // of the sequences' ids, or ""
}

// Answers is what the model has said of all steps of a Request.
type Answers struct {
	*dynamic.Answers
	sequences *sequence.Sequences
	gathered  *sequence.Gathered
	step      *model.Network
	question  output.Question
	targets   []int
	intervals uncertainty.StepIntervals
}

func (r Request) sort(ctx context.Context) (_ *Answers, err error) {
	a := &Answers{step: r.Model.Network.Step()}
	a.sequences, err = sequence.Sort(ctx, r.Rows, a.step, sequence.Options{Column: r.Column})
	return a, err
}

func (r Request) answer(
	ctx context.Context, question output.Question, ask func(sequences model.Rows) (*dynamic.Answers, error),
) (*Answers, error) {
	a, err := r.sort(ctx)
	if err != nil {
		return nil, err
	}
	if a.gathered, err = a.sequences.Gather(ctx, 0); err != nil {
		return nil, err
	}
	a.question = question
	a.Answers, err = ask(a.gathered.Rows)
	return a, err
}

// Predict answers a question about each step.
func (r Request) Predict(ctx context.Context, question dynamic.Question) (*Answers, error) {
	a, err := r.answer(ctx, output.Predict, func(sequences model.Rows) (*dynamic.Answers, error) {
		return r.Model.Predict(ctx, sequences, question)
	})
	if err == nil {
		a.targets = question.Targets
	}
	return a, err
}

// PredictIntervals is Predict with the credible intervals under a posterior.
func (r Request) PredictIntervals(
	ctx context.Context, p *learn.Posterior, question dynamic.Question, level float64,
) (*Answers, error) {
	a, err := r.Predict(ctx, question)
	if err == nil {
		a.intervals, err = uncertainty.OfSteps(ctx, r.Model.Engine, p, a.gathered.Rows, question, a.Marginals, level)
	}
	return a, err
}

// Impute finds each sequence's most probable path.
func (r Request) Impute(ctx context.Context) (*Answers, error) {
	return r.answer(ctx, output.Impute, func(sequences model.Rows) (*dynamic.Answers, error) {
		return r.Model.Impute(ctx, sequences)
	})
}

// Score finds the log-likelihood of each sequence, and with perStep that of each step.
func (r Request) Score(ctx context.Context, perStep bool) (*Answers, error) {
	return r.answer(ctx, output.Score, func(sequences model.Rows) (*dynamic.Answers, error) {
		return r.Model.Score(ctx, sequences, perStep)
	})
}

// Copy gives the rows of the block with an index the answers of their steps.
func (a *Answers) Copy(index int, rows *model.Block, answers *model.Answers) {
	answers.Failed = model.Resized(answers.Failed, rows.Len)
	clear(answers.Failed)
	answers.LogLikelihoods = model.Resized(answers.LogLikelihoods, rows.Len)
	answers.Marginals = a.byRow(answers.Marginals, a.Marginals, index, rows.Len)
	answers.Lower = a.byRow(answers.Lower, a.intervals.Lower, index, rows.Len)
	answers.Upper = a.byRow(answers.Upper, a.intervals.Upper, index, rows.Len)
	nodes := len(a.step.Nodes)
	for _, run := range a.sequences.Runs(index) {
		row, count, position := int(run.Row), int(run.Rows), a.gathered.Position(run)
		answered := min(max(a.FailedFrom[run.Sequence]-position, 0), count)
		model.Fill(answers.Failed[row+answered:row+count], model.ImpossibleEvidence)
		if a.StepScores != nil {
			copy(answers.LogLikelihoods[row:][:count], a.StepScores[position:])
		}
		for node := 0; node < nodes && a.question == output.Impute; node++ {
			column := rows.Column(node)[row:][:answered]
			for i := range column {
				column[i] = a.gathered.Cells[(position+i)*nodes+node]
			}
		}
	}
}

// byRow copies each target's numbers from the order of the steps to that of a block's rows. It reuses dst.
func (a *Answers) byRow(dst, byStep [][]float64, index, rows int) [][]float64 {
	dst = model.Resized(dst, len(byStep))
	for i, numbers := range byStep {
		arity := a.step.Arity(a.targets[i])
		dst[i] = model.Resized(dst[i], rows*arity)
		for _, run := range a.sequences.Runs(index) {
			copy(dst[i][int(run.Row)*arity:][:int(run.Rows)*arity], numbers[a.gathered.Position(run)*arity:])
		}
	}
	return dst
}

// ScoreTotals counts the steps from an impossible one on as impossible.
func (a *Answers) ScoreTotals() *wire.ScoreTotals {
	totals := new(wire.ScoreTotals)
	for number, own := range a.sequences.List {
		totals.Add(wire.ScoreTotals{
			LogLikelihood:  wire.Number(own.Weight * a.LogLikelihoods[number]),
			Rows:           int64(own.Steps),
			ImpossibleRows: int64(a.gathered.Starts[number] + 1 + own.Steps - a.FailedFrom[number]),
		})
	}
	return totals
}

// Evaluate compares each step's target with its prediction. The baseline is its frequencies in the rows.
func (r Request) Evaluate(ctx context.Context, target int, evaluator *evaluation.Evaluator) error {
	a, err := r.Predict(ctx, dynamic.Question{Targets: []int{target}, Hide: true})
	if err != nil {
		return err
	}
	baseline := a.frequencies(target)
	var rows table.Block
	var answers model.Answers
	for index := range r.Rows.Blocks() {
		if err := r.Rows.Load(index, &rows); err != nil {
			return err
		}
		a.Copy(index, &rows.Block, &answers)
		err := evaluator.Add(ctx, &evaluation.Predictions{
			Truth:     rows.Column(target),
			Numbers:   rows.Numbers,
			Weights:   rows.Weights,
			Failed:    answers.Failed,
			Marginals: answers.Marginals[0],
			Baseline:  baseline,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Answers) frequencies(node int) []float64 {
	shares := make([]float64, a.step.Arity(node))
	for cells, weight := range a.gathered.All() {
		for at := node; at < len(cells); at += len(a.step.Nodes) {
			if state := cells[at]; state != model.Missing {
				shares[state] += weight
			}
		}
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares
}
