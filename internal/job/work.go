package job

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// work takes a job from its queue to its end. The end is recorded before the next exclusive task may begin.
func (r *Runner) work(ctx context.Context, own *run) {
	task := own.task
	if task.Exclusive != "" {
		defer r.passGate(ctx, task.Exclusive)()
	}
	if !r.takePlace(ctx, own.job.ID, task.Exclusive) {
		r.end(own, nil, context.Cause(ctx))
		return
	}
	defer func() { <-r.places }()
	r.mu.Lock()
	own.job.State = Running
	r.stats = Stats{r.stats.Queued - 1, r.stats.Running + 1}
	r.mu.Unlock()
	result, err := r.call(ctx, own, task)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	r.end(own, result, err)
}

// passGate waits for its turn or the end of ctx, and returns the function that gives way to the next.
func (r *Runner) passGate(ctx context.Context, exclusive string) (leave func()) {
	r.mu.Lock()
	g := r.gates[exclusive]
	if g == nil {
		g = &gate{turn: make(chan struct{}, 1)}
		r.gates[exclusive] = g
	}
	g.users++
	r.mu.Unlock()
	passed := take(ctx, g.turn)
	return func() {
		if passed {
			<-g.turn
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		g.users--
		if g.users == 0 {
			delete(r.gates, exclusive)
		}
	}
}

func take(ctx context.Context, tokens chan struct{}) bool {
	select {
	case tokens <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// takePlace waits until a job may run here and, among replicas, is the only one with its exclusive value.
func (r *Runner) takePlace(ctx context.Context, id, exclusive string) bool {
	for take(ctx, r.places) {
		claimed := ctx.Err() == nil
		if claimed && r.journal.Shared() {
			// An error is a lost race for the value, or a database that is away. Both pass.
			claimed, _ = r.journal.ClaimJob(context.WithoutCancel(ctx), id, exclusive)
		}
		if claimed {
			return true
		}
		<-r.places
		if !pause(ctx) {
			break
		}
	}
	return false
}

// pause waits between two looks at what another replica does, and reports whether ctx is still alive.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(100 * time.Millisecond):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *Runner) call(ctx context.Context, own *run, task Task) (result jsontext.Value, err error) {
	report := func(progress float64, partial jsontext.Value) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if own.job.State != Running {
			return
		}
		if progress >= 0 { // and not NaN
			own.job.Progress = min(progress, 1)
		}
		if partial != nil {
			own.job.Result = partial
		}
		own.reported = true
	}
	ctx, release := task.Account.during(ctx)
	defer release()
	err = parallel.Recovering(func() (err error) {
		result, err = task.Run(ctx, report)
		return err
	})
	return result, err
}

// end records the outcome in the journal first, so that whoever learns of it finds it on every replica.
func (r *Runner) end(own *run, result jsontext.Value, err error) {
	<-own.started
	own.task.Account.account.Close()
	own.storing.Lock()
	defer own.storing.Unlock()
	job := r.outcome(r.snapshot(own), result, err)
	own.fleeting = own.fleeting && job.State == Done && time.Since(job.CreatedAt) < fleetingTime
	saved := !own.fleeting && r.journal.Durable() && r.save(job)
	if own.task.Ended != nil {
		own.task.Ended(job)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if own.job.State == Running {
		r.stats.Running--
	} else {
		r.stats.Queued--
	}
	own.job, own.endedAt = job, time.Now()
	own.task = Task{}
	close(own.done)
	switch {
	case saved:
		delete(r.runs, job.ID)
	case own.fleeting:
		r.keepFleeting(job.ID)
	default:
		r.keep(own)
	}
}

func (r *Runner) outcome(job Job, result jsontext.Value, err error) Job {
	job.Result = nil
	coded, isCoded := errors.AsType[*model.Error](err)
	switch {
	case err == nil:
		job.State, job.Progress, job.Result = Done, 1, result
	case errors.Is(err, errCancelled):
		job.State = Cancelled
	case isCoded:
		job.State, job.Error = Failed, coded
	default:
		r.logger.Error("a job failed", "job", job.ID, "kind", job.Kind, "model", job.Model, "error", err)
		job.State = Failed
		job.Error = model.Errorf(model.Internal, "the job failed inside the server; see the server's log")
	}
	return job
}

func (r *Runner) snapshot(own *run) Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return own.job
}
