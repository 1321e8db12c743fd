package service

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

// Fit runs a job that fits a model, whether or not a fit is due.
func (s *Service) Fit(
	ctx context.Context, terms Terms, seen *Snapshot, request *wire.FitRequest,
) (wire.Receipt, error) {
	usual := learn.DefaultFitOptions
	options := &fitOptions{start: request.Start, FitOptions: learn.FitOptions{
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
		if _, err := options.resolve(seen.Network); err != nil {
			return job.Job{}, err
		}
		return s.fits.start(ctx, seen.Name, options, nil)
	})
}

// fitOptions say how to fit. The start is by name, since a fit may have
// to begin again on a model that has changed.
type fitOptions struct {
	learn.FitOptions
	start     map[string]model.Table
	automatic bool // nobody has asked for it, so it runs only if it is due
}

// automaticFit goes on from the last fit with the same memory, which may be nil.
func automaticFit(memory *learn.FitMemory) *fitOptions {
	options := &fitOptions{FitOptions: learn.DefaultFitOptions, automatic: true}
	options.Memory = memory
	return options
}

func (o *fitOptions) resolve(network *model.Network) (learn.FitOptions, error) {
	options := o.FitOptions
	if len(o.start) > 0 {
		options.Start = make([][]float64, len(network.Nodes))
	}
	for name, table := range o.start {
		node, err := network.NodeNamed(name)
		if err != nil {
			return options, err
		}
		if options.Start[node] != nil {
			return options, model.NodeErrorf(model.Invalid, network.Nodes[node].Name, `"start" names it twice; give one table`)
		}
		options.Start[node], err = network.Probabilities(node, "its starting table", table)
		if err != nil {
			return options, err
		}
	}
	return options, nil
}

// fitAttempts bounds how often one job begins again because its fit was void.
const fitAttempts = 5

// fit runs EM on the newest state of a model and records the outcome. An automatic
// fit may no longer be due, after an earlier job or another replica's.
// The caller's job must be exclusive by fitLock.
func (s *Service) fit(
	ctx context.Context, name string, request *fitOptions, report job.Reporter,
) (wire.FitResult, error) {
	for range fitAttempts {
		input, err := s.newest(ctx, name)
		if err != nil {
			return wire.FitResult{}, err
		}
		if request.automatic && !input.FitDue() {
			return wire.FitResult{
				Version:            input.Version,
				Converged:          input.Model.Fit == nil || input.Model.Fit.Converged,
				FinalLogLikelihood: wire.Number(math.NaN()),
			}, nil
		}
		began := time.Now()
		result, err := s.fitOnce(ctx, input, request, report)
		s.Metrics.fitted(time.Since(began), err)
		if !errors.Is(err, edit.ErrFitVoid) {
			return result, err
		}
	}
	return wire.FitResult{}, model.Errorf(model.Busy, "rows were retracted or the model was reshaped "+
		"during each of %d attempts to fit it; fit it when those changes have ended", fitAttempts)
}

func (s *Service) fitOnce(
	ctx context.Context, input *learn.Posterior, request *fitOptions, report job.Reporter,
) (wire.FitResult, error) {
	options, err := request.resolve(input.Network)
	if err != nil {
		return wire.FitResult{}, err
	}
	options.Progress = throttled(report)
	fitted, err := input.Fit(ctx, s.engine, options)
	if err != nil {
		return wire.FitResult{}, err
	}
	record := edit.RecordFit(input.Model, fitted.Expected, fitted.Converged)
	budget.Idle(ctx)
	recorded, err := s.store.Commit(ctx, store.Write{Model: input.Name, Edit: record})
	if err != nil {
		return wire.FitResult{}, err
	}
	return wire.FitResult{
		Version: recorded.After.Version, Iterations: fitted.Iterations, Converged: fitted.Converged,
		LogLikelihoods: wire.Numbers(fitted.LogLikelihoods), FinalLogLikelihood: wire.Number(fitted.FinalLogLikelihood),
	}, nil
}

// fitLock is the Exclusive value of every job that may fit the model.
func fitLock(name string) string { return "fit " + name }

// throttled reports the log-likelihoods so far, but less often as the list
// grows, so that writing it out stays a small share of the fit.
func throttled(report job.Reporter) func(fraction float64, logLikelihoods []float64) {
	var mutex sync.Mutex
	var next time.Time
	return func(fraction float64, logLikelihoods []float64) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Now().Before(next) {
			return
		}
		next = time.Now().Add(100*time.Millisecond + time.Duration(len(logLikelihoods))*20*time.Microsecond)
		report(fraction, wire.Encode(wire.FitProgress{LogLikelihoods: wire.Numbers(logLikelihoods)}))
	}
}
