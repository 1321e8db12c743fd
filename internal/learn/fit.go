package learn

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/learn/prior"
	"github.com/bayesd/bayesd/internal/learn/tally"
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
	// Memory, if set beside the default options, lets a fit of many rows cost what has changed since an earlier one.
	Memory *FitMemory
}

// DefaultFitOptions are those of the fit that incomplete rows start by themselves.
var DefaultFitOptions = FitOptions{MaxIterations: 1000, Tolerance: 1e-4, Accelerate: true, Seed: 1}

// FitResult is the outcome of EM from the best start.
type FitResult struct {
	Expected           model.Delta // the expected counts of the incomplete rows
	Iterations         int
	Converged          bool
	Incremental        bool      // a subsample stood in for the older rows, in the log-likelihoods too
	LogLikelihoods     []float64 // of all rows, without the prior, before each iteration
	FinalLogLikelihood float64

	priors *[]prior.Prior // the learned ones that go with Expected, or nil
}

// CheckFittable refuses a batch with an incomplete row that EM could not handle within the memory budget.
func CheckFittable(ctx context.Context, engine *infer.Engine, batch *model.Batch) error {
	if batch.Incomplete.Len() == 0 {
		return nil
	}
	var memory budget.Reservation
	defer memory.Release()
	part, rows, err := gaps.Cut(ctx, batch.Network, batch.Incomplete, &memory)
	if err != nil {
		return err
	}
	return gaps.Check(ctx, engine, part.Network, rows)
}

// Fit runs EM on the incomplete rows, with (counts + alpha) normalised as its M-step.
func (p *Posterior) Fit(ctx context.Context, engine *infer.Engine, options FitOptions) (*FitResult, error) {
	options.MaxIterations = max(options.MaxIterations, 1)
	options.Accelerate = options.Accelerate && options.MaxIterations > 1
	p, err := p.withFirstPriors(ctx)
	if err != nil {
		return nil, err
	}
	if earlier := options.Memory.summary(); earlier != nil {
		result, err := p.fitChanges(ctx, engine, options, earlier)
		if result != nil || err != nil {
			return result, err
		}
	}
	return p.fitAll(ctx, engine, options)
}

func (p *Posterior) fitAll(ctx context.Context, engine *infer.Engine, options FitOptions) (*FitResult, error) {
	memory, err := budget.Reserve(ctx, gaps.CopyBytes(p.Network, p.Incomplete))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	whole := p.Incomplete.Rows()
	part, rows, err := gaps.Cut(ctx, p.Network, whole, &memory)
	if err != nil {
		return nil, err
	}
	outside, err := p.countOutside(ctx, part, whole)
	if err != nil {
		return nil, err
	}
	e, err := p.newEM(ctx, part, outside, options, &memory)
	if err != nil {
		return nil, err
	}
	starts, err := p.newStarts(ctx, e.problem, rows, options, &memory)
	if err != nil {
		return nil, err
	}
	var best *emRun
	var next *summary
	purpose := gaps.Textbook
	if options.Accelerate {
		purpose = gaps.Collapsed
	}
	if err := e.prepare(ctx, engine, rows, purpose); err != nil {
		return nil, err
	}
	defer func() { e.expectation.Close() }()
	if p.HasLearnedPrior() {
		e.heldPasses = (options.MaxIterations - 1) / 2
	}
	if best, err = e.bestRun(ctx, starts); err != nil {
		return nil, err
	}
	if err := e.settlePriors(ctx, best); err != nil {
		return nil, err
	}
	if options.Memory != nil {
		if next, err = e.summarise(ctx, engine, rows, best.tables); err != nil {
			return nil, err
		}
	}
	if options.Accelerate { // its steps left out barren nodes, so a textbook step gives every table its counts
		if err := e.prepare(ctx, engine, rows, gaps.Textbook); err != nil {
			return nil, err
		}
		if err := best.plainStep(ctx); err != nil {
			return nil, err
		}
	}
	if next != nil {
		next.finish(p.Model, best.counts, starts.anyHidden())
	}
	options.Memory.keep(ctx, next)
	return e.result(ctx, best)
}

// countOutside returns the counts of rows in the tables that their gaps, and so the part, do not reach.
func (p *Posterior) countOutside(ctx context.Context, part *gaps.Part, rows model.Rows) (model.Delta, error) {
	return tally.Observed(ctx, p.Network, rows, func(node int) bool { return !part.HasTable(node) })
}

// em is what the runs from all starts share. They work on the part of the model that gaps reach.
type em struct {
	posterior   *Posterior
	problem     *gaps.Problem
	options     FitOptions
	expectation gaps.Expectation
	complete    model.Delta // problem.Complete
	alpha       model.Delta // problem.Alpha

	// outside has the counts of the incomplete rows in the tables that the part lacks, by the cell of the whole.
	outside model.Delta
	// rest is what the likelihood of all rows has beyond the part's: from the first step on, and under options.Start.
	rest, restAtStart infer.Likelihood

	// For learned priors: the passes kept back for after their next estimate, and what every estimate starts from.
	heldPasses int
	observed   *observations
	priors     *[]prior.Prior // the latest estimate
}

// emTables is the number of sets of tables that an em, one run and its result hold beside the problem.
const emTables = 5 + runTables

func (p *Posterior) newEM(
	ctx context.Context, part *gaps.Part, outside model.Delta, options FitOptions, memory *budget.Reservation,
) (*em, error) {
	if err := memory.Grow(ctx, part.TableBytes(gaps.ProblemTables+emTables)+24*int64(len(outside.Cells))); err != nil {
		return nil, err
	}
	problem, err := gaps.NewProblem(ctx, part, p.Model, p.Alpha)
	if err != nil {
		return nil, err
	}
	e := &em{posterior: p, problem: problem, options: options, outside: outside, observed: p.observed}
	e.complete = model.DeltaOf(problem.Complete.Cells)
	if err := e.takePriors(ctx, p); err != nil {
		return nil, err
	}
	e.restAtStart = e.rest
	if options.Start != nil && part.Network != p.Network {
		e.restAtStart, err = p.likelihoodBeyond(ctx, part, p.Counts.Plus(outside), options.Start)
	}
	return e, err
}

// takePriors sets what follows from the priors of p, which the problem must have gathered.
func (e *em) takePriors(ctx context.Context, p *Posterior) (err error) {
	e.alpha, e.rest = model.DeltaOf(e.problem.Alpha.Cells), infer.Likelihood{}
	if e.problem.Network != p.Network {
		e.rest, err = p.likelihoodBeyond(ctx, e.problem.Part, p.Counts.Plus(e.outside), nil)
	}
	return err
}

// likelihoodBeyond returns the factors of the likelihood of counts that a part's tables do not hold.
// They are those of the given tables, and otherwise of the counts and the prior, which no gap moves.
func (p *Posterior) likelihoodBeyond(
	ctx context.Context, part *gaps.Part, counts model.Counts, given [][]float64,
) (total infer.Likelihood, err error) {
	var entries []float64
	var held model.Delta
	var pacer budget.Pacer
	for counted := range p.countedRows(counts.All()) {
		if err := pacer.Visit(ctx, len(counted.counts)); err != nil {
			return total, err
		}
		node, width := counted.node, len(counted.counts)
		entries = model.Resized(entries, width)
		if node < len(given) && given[node] != nil && p.Priors[node].Learns() {
			copy(entries, given[node][counted.row*width:])
		} else {
			p.Alpha(entries, node, counted.row)
			floats.Add(entries, counted.counts)
			p.normalise(entries, node, counted.row)
		}
		if part.HasRow(node, counted.row) { // only how the pooled states divide their share is left
			for state := range entries {
				if !part.Pools(node, state) {
					entries[state], counted.counts[state] = 0, 0
				}
			}
			model.Normalise(entries, entries)
		}
		held.Cells, held.Weights = held.Cells[:0], held.Weights[:0]
		for state, count := range counted.counts {
			if count > 0 {
				held.Cells = append(held.Cells, uint32(state))
				held.Weights = append(held.Weights, count)
			}
		}
		total = total.Plus(infer.LikelihoodOf(held, infer.FlatTables{Cells: entries}))
	}
	return total, nil
}

// prepare replaces the expectation.
func (e *em) prepare(ctx context.Context, engine *infer.Engine, rows model.Rows, purpose gaps.Purpose) error {
	if e.expectation != nil {
		e.expectation.Close()
	}
	expectation, err := gaps.Prepare(ctx, engine, e.problem.Network, rows, purpose)
	if err == nil {
		e.expectation = expectation
	}
	return err
}

// objective returns log-likelihood + Σ α log θ, which no EM step lowers.
func (e *em) objective(likelihood infer.Likelihood, tables infer.FlatTables) float64 {
	return likelihood.Guarded + infer.LikelihoodOf(e.alpha, tables).Guarded
}

// step is one EM step. It returns the part's likelihood under the tables that it started from.
func (e *em) step(ctx context.Context, from, counts, to infer.FlatTables) (infer.Likelihood, error) {
	incomplete, err := e.expectation.Expect(ctx, from, counts)
	e.problem.PseudoCounts(to, counts)
	e.problem.Normalise(to)
	return incomplete.Plus(infer.LikelihoodOf(e.complete, from)), err
}

func (e *em) bestRun(ctx context.Context, starts *starts) (best *emRun, err error) {
	for number := range starts.count {
		start, err := starts.tables(ctx, number)
		if err != nil {
			return nil, err
		}
		run := e.newRun(start)
		if number == 0 {
			run.rest = e.restAtStart
		}
		if report := e.options.Progress; report != nil {
			run.progress = func(fraction float64) {
				report((float64(number)+fraction)/float64(starts.count), slices.Clip(run.trace))
			}
		}
		if err := run.converge(ctx); err != nil {
			return nil, err
		}
		if best == nil || run.objective > best.objective+starts.margin(best.objective) {
			best = run
		}
	}
	return best, nil
}

// expected returns a run's counts of the incomplete rows, by the cell of the whole.
func (e *em) expected(run *emRun) model.Delta {
	return tally.AddScaled(e.problem.Scatter(run.counts), 1, e.outside)
}

func (e *em) result(ctx context.Context, run *emRun) (*FitResult, error) {
	if _, err := e.renewPriors(ctx, run); err != nil {
		return nil, err
	}
	final, err := e.expectation.Likelihood(ctx, run.tables)
	if err != nil {
		return nil, err
	}
	final = final.Plus(infer.LikelihoodOf(e.complete, run.tables)).Plus(e.rest)
	return &FitResult{
		Expected:           e.expected(run),
		Iterations:         len(run.trace),
		Converged:          run.converged,
		LogLikelihoods:     run.trace,
		FinalLogLikelihood: final.Log(),
		priors:             e.priors,
	}, nil
}
