// Package fitting runs the fits of stored models as jobs, and decides when they run.
package fitting

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/store"
)

// The pace of fits that nobody waits for.
const (
	settleTime     = 200 * time.Millisecond // from a change to its refresh, so that a burst shares one
	shortestRest   = time.Second            // between a model's fits
	restFactor     = 3                      // a model rests this many times as long as its last fit ran
	longestBackoff = 5 * time.Minute        // after failures
	backgroundFits = 2                      // at once, over all models
)

// Fitter decides when fits run. The job runner keeps a model's fits from
// overlapping; the fitter keeps at most one automatic fit queued behind them.
type Fitter struct {
	engine   *infer.Engine
	logger   *slog.Logger
	onFit    func(took time.Duration, err error)
	draining context.Context // at its end, no more fits begin in the background

	opened chan struct{} // closed once store and jobs are set
	store  *store.Store
	jobs   *job.Runner
	slots  chan struct{} // a token for each background fit

	mutex  sync.Mutex
	models map[string]*fitState
}

// fitState is guarded by the fitter's mutex.
type fitState struct {
	queued    *sharedFit // the automatic fit that has not taken its rows yet
	jobs      int        // queued or running
	scheduled bool       // a refresh is on its way
	restUntil time.Time
	failures  int // in a row
	// the version at which an automatic fit was cancelled or failed for good; only a later one is refreshed
	abandoned int64

	memory *learn.FitMemory // of automatic fits, and used only by the one that runs
	alive  context.Context  // until the model is deleted
	delete context.CancelFunc
}

type sharedFit struct {
	started chan struct{} // closed once job and err are set
	job     job.Job
	err     error
}

// New returns a Fitter that can be told of changes at once, and fits once it is open. onFit is told of each run of EM.
func New(
	draining context.Context, engine *infer.Engine, logger *slog.Logger, onFit func(time.Duration, error),
) *Fitter {
	return &Fitter{
		engine: engine, logger: logger, onFit: onFit, draining: draining,
		opened: make(chan struct{}), slots: make(chan struct{}, backgroundFits), models: map[string]*fitState{},
	}
}

// Changed takes note of a model's new version, or with nil of its deletion. It does not block.
func (f *Fitter) Changed(name string, now *learn.Posterior) {
	if now == nil {
		f.forget(name)
	} else if now.FitDue() {
		f.refreshLater(name)
	}
}

// Open lets fits run, and schedules those that the last run left undone.
func (f *Fitter) Open(models *store.Store, jobs *job.Runner) {
	f.store, f.jobs = models, jobs
	close(f.opened)
	for _, p := range f.store.List() {
		if p.FitDue() {
			f.refreshLater(p.Name)
		}
	}
}

// state needs the mutex.
func (f *Fitter) state(name string) *fitState {
	state := f.models[name]
	if state == nil {
		state = &fitState{memory: new(learn.FitMemory)}
		state.alive, state.delete = context.WithCancel(context.Background())
		f.models[name] = state
	}
	return state
}

// forget stops the fit of a deleted model.
func (f *Fitter) forget(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if state := f.models[name]; state != nil {
		state.delete()
		delete(f.models, name)
	}
}

// Pending returns a job whose fit includes every row committed so far: the
// model's queued automatic fit, which it starts if there is none.
func (f *Fitter) Pending(ctx context.Context, name string) (job.Job, error) {
	f.mutex.Lock()
	state := f.state(name)
	shared := state.queued
	joined := shared != nil
	if !joined {
		shared = &sharedFit{started: make(chan struct{})}
		state.queued = shared
	}
	f.mutex.Unlock()
	if !joined {
		shared.job, shared.err = f.start(context.WithoutCancel(ctx), name, Automatic(state.memory), func() {
			if state.queued == shared {
				state.queued = nil
			}
		})
		close(shared.started)
	}
	budget.Idle(ctx)
	<-shared.started
	return shared.job, shared.err
}

// Start queues a fit, whether or not one is due.
func (f *Fitter) Start(ctx context.Context, name string, request *Options) (job.Job, error) {
	return f.start(ctx, name, request, func() {})
}

// start queues a fit. dequeued is called under the mutex before
// the fit takes its rows and when it has ended.
func (f *Fitter) start(ctx context.Context, name string, request *Options, dequeued func()) (job.Job, error) {
	f.mutex.Lock()
	state := f.state(name)
	state.jobs++
	f.mutex.Unlock()

	var began time.Time
	run := func(ctx context.Context, report job.Reporter) (jsontext.Value, error) {
		f.mutex.Lock()
		dequeued()
		began = time.Now()
		f.mutex.Unlock()
		return f.run(ctx, state, name, request, report)
	}
	ended := func(outcome job.Job) {
		f.mutex.Lock()
		dequeued()
		f.ended(state, name, began, outcome, request.automatic)
		f.mutex.Unlock()
		if p, err := f.store.Get(name); err == nil && p.FitDue() {
			f.refreshLater(name)
		}
	}
	task := job.Task{Kind: "fit", Model: name, Exclusive: Lock(name), Run: run, Ended: ended}
	task.Fleeting = request.automatic
	started, err := f.jobs.Start(ctx, task)
	if err != nil {
		ended(job.Job{State: job.Failed, Error: model.Errorf(model.Busy, "%v", err)})
	}
	return started, err
}

func (f *Fitter) run(
	ctx context.Context, state *fitState, name string, request *Options, report job.Reporter,
) (jsontext.Value, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(state.alive, cancel)()
	result, err := f.Fit(ctx, name, request, report)
	if err != nil && state.alive.Err() != nil {
		err = model.Errorf(model.NotFound, "the model %s was deleted during its fit", model.Quote(name))
	}
	if err != nil {
		return nil, err
	}
	return wire.Encode(result), nil
}

// ended sets when the model may next be refreshed. It needs the mutex.
func (f *Fitter) ended(state *fitState, name string, began time.Time, outcome job.Job, automatic bool) {
	state.jobs--
	rest := shortestRest
	if !began.IsZero() {
		rest = max(rest, restFactor*time.Since(began))
	}
	if outcome.State == job.Failed {
		rest = max(rest, min(shortestRest<<min(state.failures, 16), longestBackoff))
		state.failures++
		f.logger.Warn("a fit failed", "model", name, "job", outcome.ID, "error", outcome.Error)
	} else {
		state.failures = 0
	}
	state.restUntil = time.Now().Add(rest)

	p, err := f.store.Get(name)
	switch {
	case err != nil && f.models[name] == state && state.jobs == 0:
		delete(f.models, name)
	case err == nil && automatic && outcome.State != job.Done && !passing(outcome.Error):
		state.abandoned = p.Version
	}
}

// passing reports whether the same fit may succeed later.
func passing(failure *model.Error) bool {
	return failure != nil && (failure.Code == model.Busy || failure.Code == model.Unavailable)
}

// refreshLater sees to it that a due fit runs once the model has rested. It does not block.
func (f *Fitter) refreshLater(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if state := f.state(name); !state.scheduled && state.jobs == 0 {
		state.scheduled = true
		time.AfterFunc(max(settleTime, time.Until(state.restUntil)), func() { f.refresh(name, state) })
	}
}

func (f *Fitter) refresh(name string, state *fitState) {
	select {
	case <-f.opened:
	case <-f.draining.Done():
		return
	}
	f.slots <- struct{}{}
	defer func() { <-f.slots }()

	f.mutex.Lock()
	state.scheduled = false
	idle, rested, abandoned := state.jobs == 0, !time.Now().Before(state.restUntil), state.abandoned
	f.mutex.Unlock()
	p, err := f.store.Get(name)
	switch {
	case err != nil || f.draining.Err() != nil || !idle || !p.FitDue() || p.Version <= abandoned:
	case !rested:
		f.refreshLater(name)
	default:
		if started, err := f.Pending(f.draining, name); err == nil {
			_, _ = f.jobs.Wait(f.draining, started.ID) // only to keep the slot; the job's end is told to ended
		}
	}
}
