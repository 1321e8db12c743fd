package wire

import (
	"net/http"

	"github.com/bayesd/bayesd/internal/job"
)

// JobList is the newest jobs.
type JobList struct {
	Jobs []job.Job `json:"jobs"`
}

// JobAnswer is a job that a request has started, and the version of its model if there is one.
type JobAnswer struct {
	job.Job
	*Stamp
}

// Receipt returns the answer as a receipt, which points to a job that is not done.
func (a JobAnswer) Receipt(ignoredColumns []string) Receipt {
	r := Receipt{Status: http.StatusOK, Stamp: Or(a.Stamp, Stamp{}), Ignored: ignoredColumns, Body: Encode(a)}
	if a.State != job.Done {
		r.Status = http.StatusAccepted
		r.Location = jobPath(&a.Job)
	}
	return r
}

func jobPath(j *job.Job) string { return "/v1/jobs/" + j.ID }
