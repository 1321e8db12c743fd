// Package service does what spans the store, the learner and the jobs: it
// ingests batches, schedules fits and searches, and keeps idempotency keys. It
// knows nothing of HTTP.
package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/store"
)

// Service is one replica of bayesd.
type Service struct {
	Limits  Limits
	Store   *store.Store
	Jobs    *job.Runner
	Budget  *budget.Pool
	Engine  *infer.Engine
	Metrics *Metrics

	journal        *journal.Journal
	fits           *fitter
	claimed        sync.Map            // the idempotency keys of running requests
	structureCells *semaphore.Weighted // held by queued and running searches
	draining       context.Context
	drain          context.CancelFunc
}

// Open loads the models from a database (a SQLite path, a postgres:// URL or
// "memory") and resumes the fits that are due.
func Open(ctx context.Context, database string, limits Limits, logger *slog.Logger) (*Service, error) {
	s := &Service{Limits: limits, structureCells: semaphore.NewWeighted(int64(limits.StructureCells))}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.Budget = budget.NewPool(budget.Limits{Bytes: int64(limits.TotalQueryBytes), Waiting: limits.WaitingQueries})
	s.Engine = infer.NewEngine(infer.Options{
		QueryBytes:     int64(limits.QueryBytes),
		PlanCacheBytes: int64(limits.PlanCacheBytes),
	})
	s.Metrics, s.fits = newMetrics(s), newFitter(s, logger)

	var err error
	if s.journal, err = journal.Open(ctx, database, logger); err != nil {
		return nil, err
	}
	s.Store, err = store.Open(ctx, s.journal, store.Options{
		Logger: logger, MaxModels: limits.Models, MaxQueued: limits.QueuedWrites,
		OnChange: s.changed, OnCommit: s.Metrics.committed,
	})
	if err != nil {
		return nil, errors.Join(err, s.journal.Close())
	}
	s.Jobs, err = job.NewRunner(ctx, s.journal, job.Options{Logger: logger, MaxRunning: limits.RunningJobs, MaxQueued: limits.QueuedJobs})
	if err != nil {
		return nil, errors.Join(err, s.Store.Close(), s.journal.Close())
	}
	s.fits.open()
	return s, nil
}

func (s *Service) changed(name string, now *learn.Posterior) {
	if now == nil {
		s.Metrics.forget(name)
		s.fits.forget(name)
	} else if now.FitDue() {
		s.fits.refreshLater(name)
	}
}

// Drain announces the end: requests stop waiting for jobs, and no more fits
// begin in the background.
func (s *Service) Drain() { s.drain() }

// Draining reports whether Drain has been called.
func (s *Service) Draining() bool { return s.draining.Err() != nil }

// Close stops the jobs, writes what is queued and closes the database.
func (s *Service) Close() error {
	s.Drain()
	return errors.Join(s.Jobs.Close(), s.Store.Close(), s.journal.Close())
}

// Await returns a job once it has ended, or as it stands when patience or ctx
// ends or the service drains.
func (s *Service) Await(ctx context.Context, known job.Job, patience time.Duration) job.Job {
	if patience <= 0 {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(s.draining, cancel)()
	if latest, err := s.Jobs.Wait(ctx, known.ID); err == nil {
		return latest
	}
	return known
}

// Newest returns a model with every change that any replica has committed.
func (s *Service) Newest(ctx context.Context, name string) (*learn.Posterior, error) {
	if err := s.Store.Refresh(ctx); err != nil {
		return nil, err
	}
	return s.Store.Get(name)
}
