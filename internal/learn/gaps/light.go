package gaps

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// lightWeight is the weight below which a row's draws would vary too little.
const lightWeight = 0.85

// IsLight reports whether a row of this weight gets counts in every cell that it may fall in, in every draw.
func IsLight(weight float64) bool { return weight < lightWeight }

// PrepareDraws returns the Expectation with which a Gibbs sampler draws the counts of rows, plus an offset.
func PrepareDraws(
	ctx context.Context, engine *infer.Engine, network *model.Network, rows model.Rows, offset model.Delta,
) (Expectation, error) {
	var heavy, light model.Rows
	for row, weight := range rows.All() {
		if IsLight(weight) {
			light.Append(row, weight)
		} else {
			heavy.Append(row, weight)
		}
	}
	sum := &Combination{Offset: offset}
	if heavy.Len() > 0 {
		term, err := Prepare(ctx, engine, network, heavy, Drawing)
		if err != nil {
			return nil, err
		}
		sum.Add(term, 1)
	}
	if light.Len() > 0 {
		term, err := prepareLight(ctx, engine, network, light)
		if err != nil {
			sum.Close()
			return nil, err
		}
		sum.Add(term, 1)
	}
	return sum, nil
}

// lightRows draws the counts of rows of weight w < 1. For the posterior in which their likelihood has
// the power w, those must have w times the variance of a whole row's, where w times its draw has only w².
// So they are their expected counts, plus the noise in the draws of some of them, taken as whole rows.
type lightRows struct {
	Expectation
	whole        Expectation
	scale        float64          // of the noise, for the weight that the whole rows have too much or too little
	drawn, means infer.FlatTables // of the whole rows
}

// DrawTables is the number of sets of tables that the result of PrepareDraws holds.
const DrawTables = 3

func prepareLight(
	ctx context.Context, engine *infer.Engine, network *model.Network, rows model.Rows,
) (Expectation, error) {
	whole := wholeRows(rows)
	_, weight := network.Measure(rows.All())
	_, wholeWeight := network.Measure(whole.All())
	l := &lightRows{scale: math.Sqrt(weight / wholeWeight)}
	var err error
	if l.Expectation, err = Prepare(ctx, engine, network, rows, Drawing); err != nil {
		return nil, err
	}
	if l.whole, err = Prepare(ctx, engine, network, whole, Drawing); err != nil {
		l.Expectation.Close()
		return nil, err
	}
	l.drawn, l.means = infer.NewFlatTables(network), infer.NewFlatTables(network)
	return l, nil
}

// wholeRows is a systematic sample, in which each row's chance is its weight. It has at least one.
func wholeRows(rows model.Rows) (whole model.Rows) {
	step := min(model.Sum(rows.Weights), 1)
	due := step * (math.Sqrt2 - 1) // no sum of round weights comes within rounding of it
	for row, weight := range rows.All() {
		due -= weight
		if due < 0 {
			whole.Append(row, 1)
			due += step
		}
	}
	return whole
}

// Draw implements Expectation.
func (l *lightRows) Draw(ctx context.Context, tables, counts infer.FlatTables, seed uint64) error {
	const ample = 4 // a count that noise seldom takes below 0
	if _, err := l.Expect(ctx, tables, counts); err != nil {
		return err
	}
	if _, err := l.whole.Expect(ctx, tables, l.means); err != nil {
		return err
	}
	if err := l.whole.Draw(ctx, tables, l.drawn, seed); err != nil {
		return err
	}
	for cell, count := range counts.Cells {
		scale, mean := l.scale, l.means.Cells[cell]
		if count < ample && count < scale*mean { // cutting off at 0 would raise a rare cell's mean
			scale = count / mean
		}
		counts.Cells[cell] = max(count+scale*(l.drawn.Cells[cell]-mean), 0)
	}
	return nil
}

// Close implements Expectation.
func (l *lightRows) Close() {
	l.Expectation.Close()
	l.whole.Close()
}
