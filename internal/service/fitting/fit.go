package fitting

import (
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

// Options say how to fit. The starting tables are by name, since
// a fit may have to begin again on a model that has changed.
type Options struct {
	learn.FitOptions
	Tables    map[string]model.Table
	automatic bool // it runs only if it is due
}

// Automatic returns the options of a fit that nobody has asked for. It goes on
// from the last one with the same memory, which may be nil.
func Automatic(memory *learn.FitMemory) *Options {
	options := &Options{FitOptions: learn.DefaultFitOptions, automatic: true}
	options.Memory = memory
	return options
}

// Resolve returns the options for a network, or what is wrong with the starting tables.
func (o *Options) Resolve(network *model.Network) (learn.FitOptions, error) {
	options := o.FitOptions
	if len(o.Tables) > 0 {
		options.Start = make([][]float64, len(network.Nodes))
	}
	for name, table := range o.Tables {
		node, err := network.NodeNamed(name)
		if err != nil {
			return options, err
		}
		if err := network.CheckHasTable(node); err != nil {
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

// Fit runs EM on the newest state of a model and records the outcome. An automatic
// fit may no longer be due, after an earlier job or another replica's.
// The caller's job must be exclusive by Lock.
func (f *Fitter) Fit(
	ctx context.Context, name string, request *Options, report job.Reporter,
) (wire.FitResult, error) {
	for range fitAttempts {
		input, err := f.store.Newest(ctx, name)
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
		result, err := f.fitOnce(ctx, input, request, report)
		f.onFit(time.Since(began), err)
		if !errors.Is(err, edit.ErrFitVoid) {
			return result, err
		}
	}
	return wire.FitResult{}, model.Errorf(model.Busy, "rows were retracted or the model was reshaped "+
		"during each of %d attempts to fit it; fit it when those changes have ended", fitAttempts)
}

func (f *Fitter) fitOnce(
	ctx context.Context, input *learn.Posterior, request *Options, report job.Reporter,
) (wire.FitResult, error) {
	options, err := request.Resolve(input.Network)
	if err != nil {
		return wire.FitResult{}, err
	}
	options.Progress = throttled(report)
	fitted, err := input.Fit(ctx, f.engine, options)
	if err != nil {
		return wire.FitResult{}, err
	}
	record := edit.RecordFit(input.Model, fitted.Expected, fitted.Converged)
	budget.Idle(ctx)
	recorded, err := f.store.Commit(ctx, store.Write{Model: input.Name, Edit: record})
	if err != nil {
		return wire.FitResult{}, err
	}
	fitted.HandOver(input.Model, recorded.After.Model)
	return wire.FitResult{
		Version: recorded.After.Version, Iterations: fitted.Iterations, Converged: fitted.Converged,
		LogLikelihoods: wire.Numbers(fitted.LogLikelihoods), FinalLogLikelihood: wire.Number(fitted.FinalLogLikelihood),
	}, nil
}

// Lock is the Exclusive value of every job that may fit the model.
func Lock(name string) string { return "fit " + name }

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
