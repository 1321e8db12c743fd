package stepwise

import (
	"context"
	"io"
	"strconv"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/infer/dynamic"
	"github.com/bayesd/bayesd/internal/model"
)

// Forecasts are numbered by sequence, and then by step.
type Forecasts struct {
	*Answers
	steps int
	keep  []string
}

// Forecast finds the marginals of some nodes at so many steps after each sequence's last, up to a limit in all.
func (r Request) Forecast(ctx context.Context, targets []int, steps, limit int) (*Forecasts, error) {
	a, err := r.sort(ctx)
	if err != nil {
		return nil, err
	}
	if count := len(a.sequences.List); steps > limit/max(count, 1) {
		return nil, model.Errorf(model.TooLarge,
			`%d "steps" of %d sequences pass the limit of %d (--max-simulated-rows)`, steps, count, limit)
	}
	if a.gathered, err = a.sequences.Gather(ctx, steps); err != nil {
		return nil, err
	}
	f := &Forecasts{Answers: a, steps: steps, keep: []string{model.SequenceColumn, "step"}}
	if r.Column == "" {
		f.keep = f.keep[1:]
	}
	a.targets = targets
	a.Answers, err = r.Model.Predict(ctx, a.gathered.Rows, dynamic.Question{Targets: targets, Last: steps})
	return f, err
}

const forecastsPerBlock = 256

func (f *Forecasts) count() int { return len(f.sequences.List) * f.steps }

// Write writes them as the results of a prediction, each with its sequence and step.
func (f *Forecasts) Write(ctx context.Context, w io.Writer, format output.Format) error {
	results := output.Results{Network: f.step, Format: format, Targets: f.targets, Keep: f.keep, Flat: true}
	return results.Write(ctx, w, (f.count()+forecastsPerBlock-1)/forecastsPerBlock, f.fill)
}

func (f *Forecasts) fill(_ context.Context, index int, rows *table.Block, answers *model.Answers) error {
	first := index * forecastsPerBlock
	rows.Len = min(forecastsPerBlock, f.count()-first)
	answers.Failed = make([]model.Code, rows.Len)
	var ids, steps table.Kept
	for row := range rows.Len {
		number, step := (first+row)/f.steps, (first+row)%f.steps+1
		kind, id := f.sequences.IDs.Cell(number)
		ids.Add(row, kind, id)
		steps.Add(row, table.Literal, strconv.AppendInt(nil, int64(step), 10))
		if f.gathered.Starts[number]+f.sequences.List[number].Steps+step >= f.FailedFrom[number] {
			answers.Failed[row] = model.ImpossibleEvidence
		}
	}
	rows.Kept = []table.Kept{ids, steps}[2-len(f.keep):]
	answers.Marginals = make([][]float64, len(f.targets))
	for i, node := range f.targets {
		answers.Marginals[i] = f.Marginals[i][first*f.step.Arity(node):]
	}
	return nil
}
