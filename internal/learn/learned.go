package learn

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/learn/prior"
	"github.com/bayesd/bayesd/internal/learn/tally"
	"github.com/bayesd/bayesd/internal/learn/tuned"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// estimate is the learned priors of one model.Basis, by node, once they are computed.
type estimate struct {
	turn   *semaphore.Weighted
	priors atomic.Pointer[[]prior.Prior]
}

// EstimatePriors computes the model's learned priors within a request's budget, unless a version
// with the same basis has. Otherwise they are computed when first needed, and outside of it.
func (p *Posterior) EstimatePriors(ctx context.Context) error {
	if p.learned.Load() != nil || !p.HasLearnedPrior() {
		return nil
	}
	basis := p.Basis()
	shared := estimateOf(basis)
	if shared.priors.Load() == nil {
		if err := shared.compute(ctx, p.Spec, basis); err != nil {
			return err
		}
	}
	p.learned.Store(shared.priors.Load())
	return nil
}

func estimateOf(basis *model.Basis) *estimate {
	if basis.Estimate.Load() == nil {
		basis.Estimate.CompareAndSwap(nil, &estimate{turn: semaphore.NewWeighted(1)})
	}
	return basis.Estimate.Load().(*estimate)
}

// HandOver spares the model that has recorded the fit of input its own estimate
// of the learned priors, which is the fit's last unless something came between.
func (r *FitResult) HandOver(input, recorded *model.Model) {
	if r.priors != nil && recorded.Version == input.Version+1 {
		estimateOf(recorded.Basis()).priors.CompareAndSwap(nil, r.priors)
	}
}

func (e *estimate) compute(ctx context.Context, spec *model.Spec, basis *model.Basis) error {
	if !e.turn.TryAcquire(1) {
		budget.Idle(ctx)
		if err := e.turn.Acquire(ctx, 1); err != nil {
			return err
		}
	}
	defer e.turn.Release(1)
	if e.priors.Load() != nil {
		return nil
	}
	var fit model.Fit
	if basis.Fit != nil {
		fit = *basis.Fit
	}
	observed, err := observe(ctx, spec, basis.Counts, fit.Rows)
	if err != nil {
		return err
	}
	priors, err := observed.estimatePriors(ctx, fit.Expected.Delta())
	if err == nil {
		e.priors.Store(&priors)
	}
	return err
}

func (p *Posterior) learnedPrior(node int) *prior.Prior {
	if p.learned.Load() == nil {
		if err := p.EstimatePriors(context.Background()); err != nil {
			panic(err) // nothing limits or cancels that context, so it was a panic already
		}
	}
	return &(*p.learned.Load())[node]
}

// observations is what learned priors take from the cells that rows show. No fit changes it.
type observations struct {
	*model.Spec
	complete model.Counts
	shown    model.Counts   // those, and the families that incomplete rows show wholly
	tuned    []*tuned.Table // by node, where it has a tuning
}

func observe(
	ctx context.Context, spec *model.Spec, complete model.Counts, incomplete model.RowSet,
) (*observations, error) {
	o := &observations{Spec: spec, complete: complete, tuned: make([]*tuned.Table, len(spec.Priors))}
	memory, err := budget.Reserve(ctx, gaps.CopyBytes(spec.Network, incomplete))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	shown, err := tally.Observed(ctx, spec.Network, incomplete.Rows(), o.borrows)
	if err != nil {
		return nil, err
	}
	o.shown = complete.Plus(shown)
	var nodes []int
	for node := range spec.Priors {
		if spec.Priors[node].Tuning != nil {
			nodes = append(nodes, node)
		}
	}
	return o, parallel.Each(ctx, len(nodes), func(ctx context.Context, _, i int) (err error) {
		o.tuned[nodes[i]], err = tuned.NewTable(ctx, spec, nodes[i], complete, incomplete)
		return err
	})
}

// borrows reports whether a node's prior is for package prior to estimate.
func (o *observations) borrows(node int) bool {
	return o.Priors[node].Learned && o.Priors[node].Tuning == nil
}

// estimatePriors takes the counts expected of the incomplete rows.
func (o *observations) estimatePriors(ctx context.Context, expected model.Delta) ([]prior.Prior, error) {
	network, counts := o.Network, o.complete.Plus(expected)
	axis := func(node int) prior.Axis {
		return prior.Axis{States: network.Arity(node), Ordered: len(network.Nodes[node].Cuts) > 0}
	}
	all, tables := counts.Delta(), make([]prior.Table, len(o.Priors))
	for node := range tables {
		if !o.borrows(node) {
			continue
		}
		table, first := &tables[node], network.Offset(node)
		table.Child, table.Counts = axis(node), all.Within(first, network.TableSize(node))
		for _, parent := range network.Nodes[node].Parents {
			table.Parents = append(table.Parents, axis(parent))
		}
		table.FirstCell = first
		if len(expected.Cells) > 0 {
			for cell := range table.Counts.All() {
				table.Observed = append(table.Observed, o.shown.At(cell))
			}
		}
	}
	priors, err := prior.Estimate(ctx, tables)
	if err != nil {
		return nil, err
	}
	for node, table := range o.tuned {
		if table != nil {
			cells := make([]float64, network.TableSize(node))
			counts.AddTo(cells, network.Offset(node))
			priors[node] = prior.Whole(table.Alpha(cells), network.Arity(node))
		}
	}
	return priors, nil
}

// withFirstPriors returns the posterior with the learned priors that EM starts under. Before the first fit, tuned
// tables are taken from the pending rows too, as they will be after it, and what has been observed is kept for that.
func (p *Posterior) withFirstPriors(ctx context.Context) (*Posterior, error) {
	if p.Model.Fit != nil || !slices.ContainsFunc(p.Priors, func(prior model.Prior) bool { return prior.Tuning != nil }) {
		return p, p.EstimatePriors(ctx)
	}
	observed, err := observe(ctx, p.Spec, p.Counts, p.Incomplete)
	if err != nil {
		return nil, err
	}
	priors, err := observed.estimatePriors(ctx, model.Delta{})
	first := &Posterior{Model: p.Model, observed: observed}
	first.learned.Store(&priors)
	return first, err
}

// settlePriors estimates the learned priors from a run's counts. Unless that leaves the
// tables as they are, EM goes on under them: first roughly, and after one more estimate to the end.
func (e *em) settlePriors(ctx context.Context, run *emRun) error {
	if !e.posterior.HasLearnedPrior() {
		return nil
	}
	moved, err := e.renewPriors(ctx, run)
	if err != nil || run.converged && moved < e.options.Tolerance {
		return err
	}
	resume := func(heldPasses int, tolerance float64) error {
		e.heldPasses, e.options.Tolerance, run.converged = heldPasses, tolerance, false
		return run.converge(ctx)
	}
	const roughly = 100
	tolerance := e.options.Tolerance
	if err := resume(e.heldPasses/2, roughly*tolerance); err != nil {
		return err
	}
	if _, err := e.renewPriors(ctx, run); err != nil {
		return err
	}
	return resume(0, tolerance)
}

// renewPriors estimates the learned priors from a run's counts, as the model will once those are
// recorded, and repeats the run's M-step. It returns the mean change in the log of an expected cell.
func (e *em) renewPriors(ctx context.Context, run *emRun) (moved float64, err error) {
	p := e.posterior
	if !p.HasLearnedPrior() {
		return 0, nil
	}
	if e.observed == nil {
		if e.observed, err = observe(ctx, p.Spec, p.Counts, p.Incomplete); err != nil {
			return 0, err
		}
	}
	priors, err := e.observed.estimatePriors(ctx, e.expected(run))
	if err != nil {
		return 0, err
	}
	renewed := NewPosterior(p.Model)
	renewed.learned.Store(&priors)
	e.priors = &priors
	if err := e.problem.GatherAlpha(ctx, renewed.Alpha); err != nil {
		return 0, err
	}
	if err := e.takePriors(ctx, renewed); err != nil {
		return 0, err
	}
	run.rest = e.rest
	run.tables, run.older = run.older, run.tables
	e.problem.PseudoCounts(run.tables, run.counts)
	e.problem.Normalise(run.tables)
	total := 0.0
	for cell, count := range run.counts.Cells {
		if before, after := run.older.Cells[cell], run.tables.Cells[cell]; count > 0 && before > 0 && after > 0 {
			moved += count * math.Abs(math.Log(after/before))
			total += count
		}
	}
	return moved / max(total, math.SmallestNonzeroFloat64), nil
}
