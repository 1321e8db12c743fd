package service

import (
	"cmp"
	"context"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/service/fitting"
)

// Fit runs a job that fits a model, whether or not a fit is due.
func (s *Service) Fit(
	ctx context.Context, terms Terms, seen *Snapshot, request *wire.FitRequest,
) (wire.Receipt, error) {
	usual := learn.DefaultFitOptions
	options := &fitting.Options{Tables: request.Start, FitOptions: learn.FitOptions{
		MaxIterations: request.MaxIterations.Or(min(usual.MaxIterations, s.Limits.FitIterations)),
		Tolerance:     wire.Or(request.Tolerance, usual.Tolerance),
		Accelerate:    wire.Or(request.Accelerate, usual.Accelerate),
		Restarts:      request.Restarts.Or(usual.Restarts),
		Seed:          wire.Or(request.Seed, usual.Seed),
	}}
	if err := cmp.Or(
		checkLimit("max_iterations", options.MaxIterations, s.Limits.FitIterations, "--max-fit-iterations"),
		checkLimit("restarts", options.Restarts, s.Limits.FitRestarts, "--max-fit-restarts"),
	); err != nil {
		return wire.Receipt{}, err
	}
	return s.runJob(ctx, terms, nil, func() (job.Job, error) {
		if err := s.checkCondition(ctx, terms.Condition, seen.Name); err != nil {
			return job.Job{}, err
		}
		if _, err := options.Resolve(seen.Network); err != nil {
			return job.Job{}, err
		}
		return s.fits.Start(ctx, seen.Name, options)
	})
}
