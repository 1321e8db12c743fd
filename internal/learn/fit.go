package learn

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// FitOptions says how to run EM.
type FitOptions struct {
	MaxIterations int     // passes over the rows, for each start
	Tolerance     float64 // how far a probability may be from the fixed point; 0 never stops early
	Accelerate    bool
	Start         [][]float64 // by node: the table to start from, or nil
	Restarts      int         // the number of starts, of which the best is kept; 0 leaves it to Fit
	Seed          uint64
	// Progress, if set, is called after each pass. It must not keep the list.
	Progress func(fraction float64, logLikelihoods []float64)
}

// DefaultFitOptions are those of the fit that incomplete rows start by themselves.
var DefaultFitOptions = FitOptions{MaxIterations: 1000, Tolerance: 1e-4, Accelerate: true, Seed: 1}

// FitResult is the outcome of EM from the best start.
type FitResult struct {
	Expected           model.Delta // the expected counts of the incomplete rows
	Iterations         int
	Converged          bool
	LogLikelihoods     []float64 // of all rows, without the prior, before each iteration
	FinalLogLikelihood float64
}

// CheckFittable refuses a batch with an incomplete row that EM could not handle within the memory budget.
func CheckFittable(ctx context.Context, engine *infer.Engine, batch *model.Batch) error {
	return engine.CheckRows(ctx, batch.Network, batch.Incomplete)
}

// Fit runs EM on the incomplete rows, with (counts + alpha) normalised as its M-step.
func (p *Posterior) Fit(ctx context.Context, engine *infer.Engine, options FitOptions) (*FitResult, error) {
	options.MaxIterations = max(options.MaxIterations, 1)
	options.Accelerate = options.Accelerate && options.MaxIterations > 1
	rows := p.Incomplete.Rows()
	starts := p.newStarts(rows, options)
	expectation, err := engine.NewExpectation(ctx, p.Network, rows, infer.ExpectationOptions{Collapse: options.Accelerate})
	if err != nil {
		return nil, err
	}
	em := p.newEM(expectation, options)
	best, err := em.bestClimb(ctx, starts)
	if err != nil {
		return nil, err
	}
	if options.Accelerate { // its steps left out barren nodes, so a textbook step gives every table its counts
		if em.expectation, err = engine.NewExpectation(ctx, p.Network, p.Incomplete.Rows(), infer.ExpectationOptions{}); err != nil {
			return nil, err
		}
		if err := best.plainStep(ctx); err != nil {
			return nil, err
		}
	}
	final, err := em.likelihood(ctx, best.tables)
	return &FitResult{model.DeltaOf(best.counts.Cells), len(best.trace), best.converged, best.trace, final.Log()}, err
}

// em is what the climbs from all starts share.
type em struct {
	*Posterior
	options     FitOptions
	expectation *infer.Expectation
	complete    model.Delta // the counts of the complete rows
	alpha       model.Delta
}

func (p *Posterior) newEM(expectation *infer.Expectation, options FitOptions) *em {
	alpha := infer.NewFlatTables(p.Network)
	for node := range p.Priors {
		p.Priors[node].Alpha(alpha.Table(node), 0, p.Network.Arity(node))
	}
	return &em{p, options, expectation, p.Counts.Delta(), model.DeltaOf(alpha.Cells)}
}

func (e *em) likelihood(ctx context.Context, tables infer.FlatTables) (infer.Likelihood, error) {
	incomplete, err := e.expectation.Likelihood(ctx, tables)
	return incomplete.Plus(infer.LikelihoodOf(e.complete, tables)), err
}

// objective returns log-likelihood + Σ α log θ, which no EM step lowers.
func (e *em) objective(likelihood infer.Likelihood, tables infer.FlatTables) float64 {
	return likelihood.Guarded + infer.LikelihoodOf(e.alpha, tables).Guarded
}

// step is one EM step. It returns the likelihood of all rows under the tables it started from.
func (e *em) step(ctx context.Context, from, counts, to infer.FlatTables) (infer.Likelihood, error) {
	incomplete, err := e.expectation.Expect(ctx, from, counts)
	for node := range e.Priors {
		e.withCounts(to, counts, node)
		e.normalise(to.Table(node), node, 0)
	}
	return incomplete.Plus(infer.LikelihoodOf(e.complete, from)), err
}

func (e *em) bestClimb(ctx context.Context, starts *starts) (best *climb, err error) {
	for number := range starts.count {
		c := e.newClimb(starts.tables(number, e.expectation.Observed()))
		if report := e.options.Progress; report != nil {
			c.progress = func(fraction float64) { report((float64(number)+fraction)/float64(starts.count), slices.Clip(c.trace)) }
		}
		if err := c.run(ctx); err != nil {
			return nil, err
		}
		if best == nil || c.objective > best.objective+starts.margin(best.objective) {
			best = c
		}
	}
	return best, nil
}
