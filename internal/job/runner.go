package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model"
)

// Options configures a Runner. Each may be left zero.
type Options struct {
	Logger     *slog.Logger
	Pool       *budget.Pool
	MaxRunning int
	MaxQueued  int // beyond the jobs that could run
}

// Runner runs this server's jobs, and reads those of all. It is safe for concurrent use.
type Runner struct {
	journal *journal.Journal
	logger  *slog.Logger
	pool    *budget.Pool
	places  chan struct{} // a token per running job
	most    int           // jobs that have not ended

	lifetime context.Context
	stop     context.CancelCauseFunc
	workers  sync.WaitGroup

	mu         sync.Mutex
	runs       map[string]*run // by id: jobs that have not ended, and those whose end the journal does not have
	gates      map[string]*gate
	stats      Stats
	ended      []*run   // those of runs that have ended, oldest first
	endedBytes int      // the sum of their sizes
	fleeting   []string // the ids of those of runs that have ended and need no storing, oldest first
}

// Stats counts this server's jobs.
type Stats struct{ Queued, Running int }

// run is a job of this server. Runner.mu guards all that changes.
type run struct {
	job      Job
	task     Task // until it has ended
	cancel   context.CancelCauseFunc
	started  chan struct{} // closed once Start has written to the journal
	done     chan struct{}
	reported bool // there is progress that the journal does not have
	endedAt  time.Time

	storing  sync.Mutex // orders Store and the job's end
	fleeting bool       // the journal need not have it; guarded by storing
}

func (own *run) hasStarted() bool {
	select {
	case <-own.started:
		return true
	default:
		return false
	}
}

// gate lets one task with some Exclusive value through at a time.
type gate struct {
	turn  chan struct{}
	users int
}

var (
	errCancelled = errors.New("the job was cancelled")
	errClosed    = model.Errorf(model.Unavailable,
		"the server shut down before the job could end; start it again")
	errOrphaned = model.Errorf(model.Unavailable,
		"the job's server died or lost its database before the job could end; start it again")
)

// NewRunner returns a runner, which must be closed. Jobs whose server has died become failed.
func NewRunner(ctx context.Context, j *journal.Journal, options Options) (*Runner, error) {
	r := &Runner{
		journal: j,
		logger:  cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		pool:    cmp.Or(options.Pool, budget.NewPool(budget.Limits{Bytes: math.MaxInt64 / 2})),
		places:  make(chan struct{}, cmp.Or(options.MaxRunning, runtime.GOMAXPROCS(0))),
		runs:    map[string]*run{},
		gates:   map[string]*gate{},
	}
	r.most = cap(r.places) + cmp.Or(options.MaxQueued, 1024)
	if j.Durable() {
		if err := j.FailOrphans(ctx, encodeError(errOrphaned)); err != nil {
			return nil, fmt.Errorf("ending the jobs of servers that have died: %w", err)
		}
	}
	r.lifetime, r.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	if j.Durable() {
		r.workers.Go(r.keepInStep)
	}
	return r, nil
}

// Close stops the jobs, which end as failed, and waits for them.
func (r *Runner) Close() error {
	r.mu.Lock()
	r.stop(errClosed)
	r.mu.Unlock()
	r.workers.Wait()
	return nil
}

// Stats returns the present counts.
func (r *Runner) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stats
}

// Start records a job and runs its task in the background, where it outlives ctx.
func (r *Runner) Start(ctx context.Context, task Task) (Job, error) {
	if task.Account == nil {
		task.Account = r.OpenAccount(ctx, budget.Job)
		defer task.Account.Abandon()
	}
	budget.Idle(task.Account.Context)
	job := New(task.Kind, task.Model)
	lifetime, cancel := context.WithCancelCause(r.lifetime)
	own := &run{job: job, task: task, cancel: cancel, started: make(chan struct{}), done: make(chan struct{})}
	own.fleeting = task.Fleeting && !r.journal.Shared()
	if err := r.admit(own); err != nil {
		cancel(nil)
		return Job{}, err
	}
	defer close(own.started)
	ctx = context.WithoutCancel(ctx)
	if r.journal.Shared() { // other replicas must know of the job before it runs
		if err := r.journal.InsertJob(ctx, job.record()); err != nil {
			r.withdraw(own)
			return Job{}, r.journal.Unavailable(err)
		}
	}
	task.Account.started = true
	go func() {
		defer r.workers.Done()
		defer cancel(nil)
		r.work(lifetime, own)
	}()
	// The task need not wait for the disk, and its end stores the job if this fails.
	if r.journal.Durable() && !r.journal.Shared() && !task.Fleeting {
		r.logFailure(r.journal.InsertJob(ctx, job.record()))
	}
	return job, nil
}

// Store makes a fleeting job an ordinary one, which outlives a restart.
func (r *Runner) Store(id string) {
	own := r.own(id)
	if own == nil {
		return
	}
	own.storing.Lock()
	defer own.storing.Unlock()
	wasFleeting := own.fleeting
	own.fleeting = false
	switch job := r.snapshot(own); {
	case !wasFleeting || !r.journal.Durable():
	case job.State.Ended():
		r.save(job)
	default:
		r.logFailure(r.journal.InsertJob(context.Background(), job.record()))
	}
}

// withdraw undoes admit.
func (r *Runner) withdraw(own *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own.cancel(nil)
	delete(r.runs, own.job.ID)
	r.stats.Queued--
	r.workers.Done()
}

func (r *Runner) admit(own *run) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.lifetime.Err() != nil:
		return errClosed
	case r.stats.Queued+r.stats.Running >= r.most:
		return model.Errorf(model.Busy,
			"%d jobs are running or waiting, which is the limit; try again when some have ended", r.most)
	}
	r.runs[own.job.ID] = own
	r.stats.Queued++
	r.workers.Add(1)
	return nil
}
