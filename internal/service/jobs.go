package service

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/job"
)

// Jobs returns the newest jobs of all replicas.
func (s *Service) Jobs(ctx context.Context) (wire.JobList, error) {
	jobs, err := s.jobs.List(ctx)
	return wire.JobList{Jobs: jobs}, err
}

// Job returns a job, after waiting for its end if the terms say so.
func (s *Service) Job(ctx context.Context, terms Terms, id string) (job.Job, error) {
	known, err := s.jobs.Get(ctx, id)
	if err != nil {
		return job.Job{}, err
	}
	return s.await(ctx, known, wire.Or(terms.Wait, 0)), nil
}

// CancelJob stops a job, and answers with it.
func (s *Service) CancelJob(ctx context.Context, terms Terms, id string) (wire.Receipt, error) {
	cancelled, err := s.jobs.Cancel(ctx, id)
	if err != nil {
		return wire.Receipt{}, err
	}
	return s.remember(ctx, terms.Key, wire.Receipt{Body: wire.Encode(cancelled)}), nil
}

// jobAccount is a job's account in the budget. The request that starts the job
// may open it early, so that what it reads for the job stays reserved.
type jobAccount struct {
	*budget.Account
	ctx     context.Context // of that request, with this account
	started bool            // the job will close it
}

// openJobAccount returns an account that must be given to startJob, or abandoned.
func (s *Service) openJobAccount(ctx context.Context, terms Terms) *jobAccount {
	class := budget.Job
	if terms.ReadOnly {
		class = budget.Spare
	}
	ctx, account := s.pool.Open(ctx, class)
	return &jobAccount{Account: account, ctx: ctx}
}

// explain gives the reason for work that the budget has stopped.
func (a *jobAccount) explain(err error) error {
	if errors.Is(err, context.Canceled) && a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	return err
}

// abandon closes the account, unless a job has it.
func (a *jobAccount) abandon() {
	if !a.started {
		a.Close()
	}
}

// startJob queues a task that runs on an account.
func (s *Service) startJob(account *jobAccount, task job.Task) (job.Job, error) {
	run, ended := task.Run, task.Ended
	task.Run = func(lifetime context.Context, report job.Reporter) (jsontext.Value, error) {
		ctx, cancel := context.WithCancel(context.WithoutCancel(account.ctx))
		defer cancel()
		defer context.AfterFunc(lifetime, cancel)()
		return run(ctx, report)
	}
	task.Ended = func(outcome job.Job) {
		account.Close()
		if ended != nil {
			ended(outcome)
		}
	}
	budget.Idle(account.ctx)
	started, err := s.jobs.Start(account.ctx, task)
	account.started = err == nil
	return started, err
}

// jobWait is how long a request waits for the job that it starts, unless it says otherwise.
const jobWait = 25 * time.Second

// runJob starts a request's job, unless an unanswered repeat of it has, and
// waits for it. ignored is the columns of the request's rows that were.
func (s *Service) runJob(
	ctx context.Context, terms Terms, ignored []string, start func() (job.Job, error),
) (wire.Receipt, error) {
	started, err := s.startOnce(ctx, terms.Key, start)
	if err != nil {
		return wire.Receipt{}, err
	}
	answer := wire.JobAnswer{Job: s.await(ctx, started, wire.Or(terms.Wait, jobWait))}
	if answer.State == job.Failed {
		return wire.Receipt{}, answer.Error
	}
	if p, err := s.store.Get(started.Model); err == nil {
		answer.Stamp = new(wire.StampOf(p.Model))
	}
	return s.remember(ctx, terms.Key, answer.Receipt(ignored)), nil
}

// await returns a job once it has ended, or as it stands when patience or ctx ends or the service drains.
func (s *Service) await(ctx context.Context, known job.Job, patience time.Duration) job.Job {
	if patience > 0 {
		known = s.latest(ctx, known, patience)
	}
	if !known.State.Ended() {
		s.jobs.Store(known.ID) // its id may now reach a client
	}
	return known
}

func (s *Service) latest(ctx context.Context, known job.Job, patience time.Duration) job.Job {
	budget.Idle(ctx)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	if latest, err := s.jobs.Wait(ctx, known.ID); err == nil {
		return latest
	}
	return known
}

// runInRequest does the task of a sender who may change nothing. It is stored
// nowhere, takes no place among the jobs, and ends with its request.
func runInRequest(account *jobAccount, task job.Task, ignored []string) (wire.Receipt, error) {
	done := job.New(task.Kind, task.Model)
	result, err := task.Run(account.ctx, ignoreProgress)
	if err != nil {
		return wire.Receipt{}, account.explain(err)
	}
	done.State, done.Progress, done.Result = job.Done, 1, result
	return wire.JobAnswer{Job: done}.Receipt(ignored), nil
}

func ignoreProgress(float64, jsontext.Value) {}
