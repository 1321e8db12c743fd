package wire

import (
	"net/http"

	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/model"
)

// BatchParams says how to read a batch that is learned or retracted.
type BatchParams struct {
	RowParams
	Continues bool `query:"continues"`
}

// SamplesParams says how to learn from a batch.
type SamplesParams struct {
	BatchParams
	Unknown string   `query:"unknown" validate:"omitempty,oneof=missing add"` // in place of that of RowParams
	Fade    *float64 `query:"fade" validate:"omitnil,gte=0,lte=1"`
	Fit     string   `query:"fit" validate:"omitempty,oneof=later"`
}

// Reading returns the parameters by which the rows are read.
func (p *SamplesParams) Reading() *BatchParams {
	params := p.BatchParams
	params.Unknown = p.Unknown
	return &params
}

// BatchAnswer says what became of a batch that was learned or retracted.
type BatchAnswer struct {
	Stamp
	Rows           int64   `json:"rows"`
	IncompleteRows int64   `json:"incomplete_rows"`
	LogLoss        *Number `json:"log_loss,omitzero"` // under the tables before the batch; nil for a retraction
	Reading
	AddedStates map[string][]string `json:"added_states,omitempty"` // by node
	Job         *job.Job            `json:"job,omitzero"`

	AwaitsFit bool `json:"-"`
}

// Receipt returns the answer as a receipt, after giving it the stamp of a model unless that is nil.
func (a *BatchAnswer) Receipt(after *model.Model) Receipt {
	if after != nil {
		a.Stamp = StampOf(after)
	}
	r := Receipt{Status: http.StatusOK, Stamp: a.Stamp, Ignored: a.IgnoredColumns, Body: Encode(a)}
	if a.AwaitsFit {
		r.Status = http.StatusAccepted
	}
	if a.Job != nil {
		r.Location = jobPath(a.Job)
	}
	return r
}
