package service

import (
	"context"
	"time"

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

// jobWait is how long a request waits for the job that it starts, unless it says otherwise.
const jobWait = 25 * time.Second

// runJob starts a request's job, unless an unanswered repeat of it has, and
// waits for it. ignored lists the columns that the request has skipped.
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
