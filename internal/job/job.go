// Package job runs long work in the background, within bounds. Jobs are kept in
// the journal, so that any replica can read and cancel them.
package job

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model"
)

// State is how far a job has come.
type State string

// The states of a job.
const (
	Queued    State = "queued"
	Running   State = "running"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final.
func (s State) Ended() bool { return s != Queued && s != Running }

// Job is a task as clients see it.
type Job struct {
	ID        string         `json:"id"`
	Kind      string         `json:"kind"`
	Model     string         `json:"model,omitempty"`
	State     State          `json:"state"`
	Progress  float64        `json:"progress"` // from 0 to 1
	Result    jsontext.Value `json:"result"`   // may be partial while it runs
	Error     *model.Error   `json:"error"`    // set exactly if it has failed
	CreatedAt time.Time      `json:"created_at"`
}

// Task is work to be run as a job.
type Task struct {
	Kind, Model string
	// Account, unless nil, has been opened for the task. Otherwise it gets one.
	Account *Account
	// Exclusive, unless empty, makes tasks with the same value run one at a time, on all replicas together.
	Exclusive string
	// Fleeting spares the database a job that succeeds at once, unless Store is called or there are replicas.
	Fleeting bool
	// Run should return soon after ctx ends. It is not called if the job ends while queued.
	Run func(ctx context.Context, report Reporter) (result jsontext.Value, err error)
	// Ended, unless nil, is told how a job that was started has ended, before anybody else is. It must not block.
	Ended func(Job)
}

// Reporter takes a job's progress and its result so far, or nil for no news. It is cheap, and keeps partial.
type Reporter = func(progress float64, partial jsontext.Value)

// New returns a queued job.
func New(kind, modelName string) Job {
	now := time.Now().UTC().Truncate(time.Microsecond)
	return Job{ID: rand.Text(), Kind: kind, Model: modelName, State: Queued, CreatedAt: now}
}

func (j Job) record() journal.Job {
	return journal.Job{ID: j.ID, Kind: j.Kind, Model: j.Model, State: string(j.State), Progress: j.Progress,
		Created: j.CreatedAt, Error: encodeError(j.Error), Result: j.Result}
}

func encodeError(failure *model.Error) []byte {
	if failure == nil {
		return nil
	}
	text, _ := json.Marshal(failure, jsontext.AllowInvalidUTF8(true)) // strings and integers cannot fail otherwise
	return text
}

func fromRecord(record journal.Job) (Job, error) {
	job := Job{ID: record.ID, Kind: record.Kind, Model: record.Model, State: State(record.State),
		Progress: record.Progress, CreatedAt: record.Created}
	if len(record.Result) > 0 {
		job.Result = record.Result
	}
	if len(record.Error) == 0 {
		return job, nil
	}
	err := json.Unmarshal(record.Error, &job.Error)
	return job, err
}
