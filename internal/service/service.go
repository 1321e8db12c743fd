// Package service holds every use case of bayesd, with what they share:
// admission, idempotency, jobs and fits. It takes and returns the types of
// api/wire, and knows nothing of HTTP.
package service

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service/fitting"
	"github.com/bayesd/bayesd/internal/service/metrics"
	"github.com/bayesd/bayesd/internal/store"
)

// Service is one replica of bayesd.
type Service struct {
	Limits  Limits
	Metrics *metrics.Collector

	logger  *slog.Logger
	pool    *budget.Pool
	engine  *infer.Engine
	journal *journal.Journal
	store   *store.Store
	jobs    *job.Runner
	fits    *fitting.Fitter

	claimed  sync.Map // the idempotency keys of running requests
	draining context.Context
	drain    context.CancelFunc
}

// Open loads the models from a database (a SQLite path, a postgres:// URL or
// "memory") and resumes the fits that are due.
func Open(ctx context.Context, database string, limits Limits, logger *slog.Logger) (*Service, error) {
	s := &Service{Limits: limits, logger: logger}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.pool = budget.NewPool(budget.Limits{Bytes: int64(limits.TotalQueryBytes), Waiting: limits.WaitingQueries})
	s.engine = infer.NewEngine(infer.Options{
		QueryBytes:     int64(min(limits.QueryBytes, limits.TotalQueryBytes)),
		PlanCacheBytes: int64(limits.PlanCacheBytes),
	})
	s.Metrics = metrics.New()
	s.fits = fitting.New(s.draining, s.engine, logger, s.Metrics.Fitted)

	var err error
	if s.journal, err = journal.Open(ctx, database, logger); err != nil {
		return nil, err
	}
	s.store, err = store.Open(ctx, s.journal, store.Options{
		Logger: logger, MaxModels: limits.Models, MaxQueued: limits.QueuedWrites,
		OnChange: s.changed, OnCommit: s.Metrics.Committed,
	})
	if err != nil {
		return nil, errors.Join(err, s.journal.Close())
	}
	s.jobs, err = job.NewRunner(ctx, s.journal, job.Options{
		Logger: logger, Pool: s.pool, MaxRunning: limits.RunningJobs, MaxQueued: limits.QueuedJobs,
	})
	if err != nil {
		return nil, errors.Join(err, s.store.Close(), s.journal.Close())
	}
	s.Metrics.Sources = metrics.Sources{
		Store: s.store, Jobs: s.jobs, Engine: s.engine, Pool: s.pool, PoolBytes: int64(limits.TotalQueryBytes),
	}
	s.fits.Open(s.store, s.jobs)
	return s, nil
}

func (s *Service) changed(name string, now *learn.Posterior) {
	if now == nil {
		s.Metrics.Forget(name)
	}
	s.fits.Changed(name, now)
}

// Begin opens a request's account in the budget, which must be closed once the
// answer has been sent. Under a context without one, no use case is limited.
func (s *Service) Begin(ctx context.Context) (context.Context, *budget.Account) {
	return s.pool.Open(ctx, budget.Request)
}

// Drain announces the end: requests stop waiting for jobs, and no more fits
// begin in the background.
func (s *Service) Drain() { s.drain() }

// Close stops the jobs, writes what is queued and closes the database.
func (s *Service) Close() error {
	s.Drain()
	return errors.Join(s.jobs.Close(), s.store.Close(), s.journal.Close())
}

// Readiness succeeds while the database is away, because reads go on from memory.
func (s *Service) Readiness() (wire.Status, error) {
	if s.draining.Err() != nil {
		return wire.Status{}, model.Errorf(model.Unavailable, "the server is shutting down")
	}
	status := wire.Status{Status: "ready", Database: "unavailable"}
	if s.store.Healthy() == nil {
		status.Database = "ok"
	}
	return status, nil
}

// Snapshot is one version of a model. A question is answered from one, whatever changes meanwhile.
type Snapshot = learn.Posterior

// versionWait is how long a version may take to reach this replica.
const versionWait = 5 * time.Second

// Snapshot is Find for a question. It derives learned priors and reserves for large
// tables, both of which would otherwise come on first use and outside the budget.
func (s *Service) Snapshot(ctx context.Context, name string, minVersion int64) (*Snapshot, error) {
	p, err := s.Find(ctx, name, minVersion)
	if err != nil {
		return nil, err
	}
	if err := p.EstimatePriors(ctx); err != nil {
		return nil, err
	}
	// Tables that outweigh the budget must still leave a question room.
	return p, p.ReserveTables(ctx, int64(s.Limits.TotalQueryBytes)/4)
}

// Find returns a model at minVersion or later. It also finds one that another replica has only just created.
func (s *Service) Find(ctx context.Context, name string, minVersion int64) (*Snapshot, error) {
	p, err := s.store.Get(name)
	if err == nil && p.Version >= minVersion {
		return p, nil
	}
	if minVersion == 0 {
		return s.store.Newest(ctx, name)
	}
	ctx, cancel := context.WithTimeout(ctx, versionWait)
	defer cancel()
	return s.store.Await(ctx, name, minVersion)
}

// hold reserves memory until the account ends, as an answer needs while a slow client reads it.
func hold(ctx context.Context, bytes int64) error {
	_, err := budget.Reserve(ctx, bytes)
	return err
}
