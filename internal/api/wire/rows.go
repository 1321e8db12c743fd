package wire

import (
	"io"
	"math"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/output"
)

// Format is a form in which rows are written.
type Format = output.Format

// ColumnParams are those of every route that takes rows.
type ColumnParams struct {
	Weight   string   `query:"weight"`
	Ignore   []string `query:"ignore"`
	Sheet    string   `query:"sheet"`
	Header   *bool    `query:"header"`
	Sequence string   `query:"sequence"`
}

// RowParams are those of every route that takes rows for a model.
type RowParams struct {
	ColumnParams
	Unknown string `query:"unknown" validate:"omitempty,oneof=missing"`
}

// Options returns what the parameters say of the columns.
func (p *RowParams) Options() dataset.Options {
	return dataset.Options{
		Weight:         p.Weight,
		Ignore:         p.Ignore,
		Sequence:       p.Sequence,
		UnknownMissing: p.Unknown == "missing",
	}
}

// ResultParams are those of every route that answers each row.
type ResultParams struct {
	RowParams
	Keep []string `query:"keep"`
}

// PredictParams asks for the marginals of each row.
type PredictParams struct {
	ResultParams
	Target   []string `query:"target"`
	Interval *float64 `query:"interval" validate:"omitnil,gt=0,lt=1"`
	Smooth   bool     `query:"smooth"`
}

// ScoreParams asks for the log-likelihood of rows.
type ScoreParams struct {
	ResultParams
	PerRow bool `query:"per_row"`
}

// Reading is what every answer to rows says of how they were read.
type Reading struct {
	IgnoredColumns []string         `json:"ignored_columns"`
	UnknownCells   map[string]int64 `json:"unknown_cells,omitempty"` // by node
	SkippedLines   []int64          `json:"skipped_lines"`
}

// ReadingOf returns the Reading of a body.
func ReadingOf(summary dataset.Summary) Reading {
	return Reading{summary.IgnoredColumns, summary.UnknownCells, summary.SkippedLines}
}

// ResultsAnswer is the JSON object around the results of rows, or around forecasts.
type ResultsAnswer struct {
	Stamp
	Reading
	Totals *ScoreTotals `json:"-"` // of a score; they are complete only after the results
}

// ScoreTotals ends the ResultsAnswer of a score.
type ScoreTotals struct {
	LogLikelihood  Number `json:"log_likelihood"`
	Rows           int64  `json:"rows"`
	ImpossibleRows int64  `json:"impossible_rows"`
	TooComplexRows int64  `json:"too_complex_rows"`
}

// Add adds those of more rows. There is no log-likelihood once a row has none.
func (t *ScoreTotals) Add(more ScoreTotals) {
	t.LogLikelihood += more.LogLikelihood
	t.Rows += more.Rows
	t.ImpossibleRows += more.ImpossibleRows
	t.TooComplexRows += more.TooComplexRows
	if t.ImpossibleRows > 0 || t.TooComplexRows > 0 {
		t.LogLikelihood = Number(math.NaN())
	}
}

// Write writes the answer's own members, then the list under its key unless that is "", then any totals.
// results writes the list, and is given nil if that is not wanted.
func (a *ResultsAnswer) Write(w io.Writer, key string, results func(list io.Writer) error) error {
	head := openObject(a)
	var list io.Writer
	if key != "" {
		head = append(head, `,"`+key+`":`...)
		list = w
	}
	if _, err := w.Write(head); err != nil {
		return err
	}
	if err := results(list); err != nil {
		return err
	}
	tail := []byte("}")
	if a.Totals != nil {
		tail = Encode(a.Totals)
		tail[0] = ',' // in place of the brace, so that its members join the answer's
	}
	_, err := w.Write(tail)
	return err
}
