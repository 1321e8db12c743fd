package service

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// The pace of fits that nobody waits for.
const (
	settleTime     = 200 * time.Millisecond // from a change to its refresh, so that a burst shares one
	shortestRest   = time.Second            // between a model's fits
	restFactor     = 3                      // a model rests this many times as long as its last fit ran
	longestBackoff = 5 * time.Minute        // after failures
	backgroundFits = 2                      // at once, over all models
)

// fitter decides when fits run. The job runner keeps a model's fits from
// overlapping; the fitter keeps at most one automatic fit queued behind them.
type fitter struct {
	service *Service
	opened  chan struct{} // closed once the service is whole
	slots   chan struct{} // a token for each background fit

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

func newFitter(s *Service) *fitter {
	return &fitter{
		service: s, models: map[string]*fitState{},
		opened: make(chan struct{}), slots: make(chan struct{}, backgroundFits),
	}
}

// open lets refreshes run, and schedules those that the last run left undone.
func (f *fitter) open() {
	close(f.opened)
	for _, p := range f.service.store.List() {
		if p.FitDue() {
			f.refreshLater(p.Name)
		}
	}
}

// state needs the mutex.
func (f *fitter) state(name string) *fitState {
	state := f.models[name]
	if state == nil {
		state = &fitState{memory: new(learn.FitMemory)}
		state.alive, state.delete = context.WithCancel(context.Background())
		f.models[name] = state
	}
	return state
}

// forget stops the fit of a deleted model.
func (f *fitter) forget(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if state := f.models[name]; state != nil {
		state.delete()
		delete(f.models, name)
	}
}

// automatic returns a job whose fit includes every row committed so far: the
// model's queued automatic fit, which it starts if there is none.
func (f *fitter) automatic(ctx context.Context, name string) (job.Job, error) {
	f.mutex.Lock()
	state := f.state(name)
	shared, joined := state.queued, state.queued != nil
	if !joined {
		shared = &sharedFit{started: make(chan struct{})}
		state.queued = shared
	}
	f.mutex.Unlock()
	if !joined {
		shared.job, shared.err = f.start(context.WithoutCancel(ctx), name, automaticFit(state.memory), func() {
			if state.queued == shared {
				state.queued = nil
			}
		})
		close(shared.started)
	}
	<-shared.started
	return shared.job, shared.err
}

// start queues a fit. dequeued, if not nil, is called under the mutex before
// the fit takes its rows and when it has ended.
func (f *fitter) start(ctx context.Context, name string, request *fitOptions, dequeued func()) (job.Job, error) {
	if dequeued == nil {
		dequeued = func() {}
	}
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
		if p, err := f.service.store.Get(name); err == nil && p.FitDue() {
			f.refreshLater(name)
		}
	}
	account := f.service.openJobAccount(ctx, Terms{})
	defer account.abandon()
	task := job.Task{Kind: "fit", Model: name, Exclusive: fitLock(name), Run: run, Ended: ended}
	task.Fleeting = request.automatic
	started, err := f.service.startJob(account, task)
	if err != nil {
		ended(job.Job{State: job.Failed, Error: model.Errorf(model.Busy, "%v", err)})
	}
	return started, err
}

func (f *fitter) run(
	ctx context.Context, state *fitState, name string, request *fitOptions, report job.Reporter,
) (jsontext.Value, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(state.alive, cancel)()
	result, err := f.service.fit(ctx, name, request, report)
	if err != nil && state.alive.Err() != nil {
		err = model.Errorf(model.NotFound, "the model %s was deleted during its fit", model.Quote(name))
	}
	if err != nil {
		return nil, err
	}
	return wire.Encode(result), nil
}

// ended sets when the model may next be refreshed. It needs the mutex.
func (f *fitter) ended(state *fitState, name string, began time.Time, outcome job.Job, automatic bool) {
	state.jobs--
	rest := shortestRest
	if !began.IsZero() {
		rest = max(rest, restFactor*time.Since(began))
	}
	if outcome.State == job.Failed {
		rest = max(rest, min(shortestRest<<min(state.failures, 16), longestBackoff))
		state.failures++
		f.service.logger.Warn("a fit failed", "model", name, "job", outcome.ID, "error", outcome.Error)
	} else {
		state.failures = 0
	}
	state.restUntil = time.Now().Add(rest)

	p, err := f.service.store.Get(name)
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
func (f *fitter) refreshLater(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if state := f.state(name); !state.scheduled && state.jobs == 0 {
		state.scheduled = true
		time.AfterFunc(max(settleTime, time.Until(state.restUntil)), func() { f.refresh(name, state) })
	}
}

func (f *fitter) refresh(name string, state *fitState) {
	s := f.service
	select {
	case <-f.opened:
	case <-s.draining.Done():
		return
	}
	f.slots <- struct{}{}
	defer func() { <-f.slots }()

	f.mutex.Lock()
	state.scheduled = false
	idle, rested, abandoned := state.jobs == 0, !time.Now().Before(state.restUntil), state.abandoned
	f.mutex.Unlock()
	p, err := s.store.Get(name)
	switch {
	case err != nil || s.draining.Err() != nil || !idle || !p.FitDue() || p.Version <= abandoned:
	case !rested:
		f.refreshLater(name)
	default:
		if started, err := f.automatic(s.draining, name); err == nil {
			_, _ = s.jobs.Wait(s.draining, started.ID) // only to keep the slot; the job's end is told to ended
		}
	}
}
