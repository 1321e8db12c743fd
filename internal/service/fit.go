package service

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/job"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

// FitRequest is the options of a fit. Start is by name, since a fit may have to
// begin again on a model that has changed.
type FitRequest struct {
	learn.FitOptions
	Start map[string]model.Table
}

// FitResult is the result of a fit's job.
type FitResult struct {
	Version            int64    `json:"version"`
	Iterations         int      `json:"iterations"`
	Converged          bool     `json:"converged"`
	LogLikelihoods     []Number `json:"log_likelihood"`
	FinalLogLikelihood Number   `json:"final_log_likelihood"`
}

// Number is a float that JSON shows as null unless it is finite.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return dataset.AppendNumber(nil, float64(n)), nil }

func numbers(floats []float64) []Number {
	list := make([]Number, len(floats))
	for i, x := range floats {
		list[i] = Number(x)
	}
	return list
}

// reporter takes a job's progress and its result so far.
type reporter = func(progress float64, partial jsontext.Value)

// Fit starts a job that fits a model whether or not a fit is due.
func (s *Service) Fit(ctx context.Context, seen *learn.Posterior, request FitRequest) (job.Job, error) {
	if _, err := request.options(seen.Network); err != nil {
		return job.Job{}, err
	}
	return s.fits.start(ctx, seen.Name, &request, nil)
}

// FitPending returns a job whose fit includes every row committed so far.
// Callers share one job until it has taken its rows.
func (s *Service) FitPending(ctx context.Context, name string) (job.Job, error) {
	return s.fits.automatic(ctx, name)
}

func (r *FitRequest) options(network *model.Network) (learn.FitOptions, error) {
	if r == nil {
		return learn.DefaultFitOptions, nil
	}
	options := r.FitOptions
	if len(r.Start) > 0 {
		options.Start = make([][]float64, len(network.Nodes))
	}
	for name, table := range r.Start {
		node, err := network.NodeNamed(name)
		if err != nil {
			return options, err
		}
		if options.Start[node] != nil {
			return options, model.NodeErrorf(model.Invalid, network.Nodes[node].Name, `"start" names it twice; give one table`)
		}
		if options.Start[node], err = network.Probabilities(node, "its starting table", table); err != nil {
			return options, err
		}
	}
	return options, nil
}

// fitAttempts bounds how often one job begins again because its fit was void.
const fitAttempts = 5

// fit runs EM on the newest state of a model and records the outcome. Without a
// request it does so only if a fit is due, which an earlier job or another
// replica may have seen to. The caller's job must be exclusive by fitLock.
func (s *Service) fit(ctx context.Context, name string, request *FitRequest, report reporter) (FitResult, error) {
	for range fitAttempts {
		input, err := s.Newest(ctx, name)
		if err != nil {
			return FitResult{}, err
		}
		if request == nil && !input.FitDue() {
			converged := input.Model.Fit == nil || input.Model.Fit.Converged
			return FitResult{Version: input.Version, Converged: converged, FinalLogLikelihood: Number(math.NaN())}, nil
		}
		began := time.Now()
		result, err := s.fitOnce(ctx, input, request, report)
		s.Metrics.fitted(time.Since(began), err)
		if !errors.Is(err, edit.ErrFitVoid) {
			return result, err
		}
	}
	return FitResult{}, model.Errorf(model.Busy,
		"rows were retracted or the model was reshaped during each of %d attempts to fit it; fit it when those changes have ended", fitAttempts)
}

func (s *Service) fitOnce(ctx context.Context, input *learn.Posterior, request *FitRequest, report reporter) (FitResult, error) {
	options, err := request.options(input.Network)
	if err != nil {
		return FitResult{}, err
	}
	options.Progress = throttled(report)
	fitted, err := input.Fit(ctx, s.Engine, options)
	if err != nil {
		return FitResult{}, err
	}
	recorded, err := s.Store.Commit(ctx, store.Write{Model: input.Name, Edit: edit.RecordFit(input.Model, fitted.Expected, fitted.Converged)})
	if err != nil {
		return FitResult{}, err
	}
	return FitResult{
		Version: recorded.After.Version, Iterations: fitted.Iterations, Converged: fitted.Converged,
		LogLikelihoods: numbers(fitted.LogLikelihoods), FinalLogLikelihood: Number(fitted.FinalLogLikelihood),
	}, nil
}

// fitLock is the Exclusive value of every job that may fit the model.
func fitLock(name string) string { return "fit " + name }

// throttled reports the log-likelihoods so far, but less often as the list
// grows, so that writing it out stays a small share of the fit.
func throttled(report reporter) func(fraction float64, logLikelihoods []float64) {
	var mutex sync.Mutex
	var next time.Time
	return func(fraction float64, logLikelihoods []float64) {
		mutex.Lock()
		defer mutex.Unlock()
		if time.Now().Before(next) {
			return
		}
		next = time.Now().Add(100*time.Millisecond + time.Duration(len(logLikelihoods))*20*time.Microsecond)
		if partial, err := json.Marshal(map[string][]Number{"log_likelihood": numbers(logLikelihoods)}); err == nil {
			report(fraction, partial)
		}
	}
}
