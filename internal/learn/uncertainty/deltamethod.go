package uncertainty

import (
	"context"
	"errors"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// errTooFewData says that the delta method cannot be trusted for an answer.
var errTooFewData = errors.New("too few data for the delta method")

// The delta method takes an answer as linear in the tables, and its posterior as a
// Beta. Both hold while the cells that matter have a good pseudo-count.
const (
	thinCount = 10
	// mostDeltaStates is about where its pass for each state costs as much as all draws, which share their passes.
	mostDeltaStates = 32
	// mostThinShare bounds the part of the variance, and of any family's posterior, that thin cells may have.
	mostThinShare = 0.1
	smallestMean  = 1e-50
)

// fillByDelta gives each open target the Beta interval with the answer as its mean
// and the first-order variance of Van Allen, Singh, Greiner and Hooper (2008).
func (w *intervals) fillByDelta(ctx context.Context) error {
	return parallel.Each(ctx, len(w.open), func(ctx context.Context, _, index int) error {
		d := deltaMethod{intervals: w}
		return d.fillTarget(ctx, w.open[index])
	})
}

// deltaMethod is the memory for one target.
type deltaMethod struct {
	*intervals
	families, withState infer.FlatTables // family posteriors given the evidence, and given a state of the target too
	rows                []reachedRow
	counts              []float64 // the pseudo-counts of the rows, end to end
}

// reachedRow is a row of a table that learns, whose parents' states are possible given the evidence.
type reachedRow struct{ node, firstCell int32 }

func (d *deltaMethod) fillTarget(ctx context.Context, position int) error {
	p, target, marginal := d.posterior, d.query.Targets[position], d.answer.Marginals[position]
	selector := slices.Repeat([]float64{1}, len(marginal))
	evidence := d.query.Evidence
	evidence.Likelihoods = append(slices.Clip(evidence.Likelihoods), model.Likelihood{Node: target, Weights: selector})
	question := infer.Question{Evidence: evidence, Targets: []int{target}, Families: true, Possible: true, HeldTables: 4}
	prepared, err := d.engine.Prepare(ctx, p.Network, p, question)
	if err != nil {
		return err
	}
	defer prepared.Close()
	d.families = prepared.NewTables()
	if err := prepared.Families(p, d.families); err != nil {
		return err
	}
	if err := d.listRows(prepared.Nodes()); err != nil {
		return err
	}
	d.withState = prepared.NewTables()
	lower, upper := d.answer.Lower[position], d.answer.Upper[position]
	for state, q := range marginal {
		if q <= 0 || q >= 1 || len(marginal) == 2 && state != rarer(marginal) {
			continue
		}
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		clear(selector)
		selector[state] = 1
		if err := prepared.Families(p, d.withState); err != nil {
			return err
		}
		variance, err := d.relativeVariance()
		if err != nil {
			return err
		}
		// Far below 1, the ends are in proportion to q, so a larger one stands in and n stays in range.
		scale := min(q/smallestMean, 1)
		q = max(q, smallestMean)
		// q(1 − q) ÷ variance − 1. Without any variance, the interval stays a point.
		n := (1-q)/(q*variance) - 1
		if n <= 0 {
			return errTooFewData
		}
		if n >= model.MaxCount {
			continue
		}
		lower[state], upper[state] = betaInterval(q*n, (1-q)*n, d.query.Interval)
		lower[state], upper[state] = scale*lower[state], scale*upper[state]
		if len(marginal) == 2 {
			lower[1-state], upper[1-state] = 1-upper[state], 1-lower[state]
		}
	}
	return nil
}

// rarer returns the less probable of two states, whose probability has the more digits.
func rarer(marginal []float64) int {
	if marginal[1] < marginal[0] {
		return 1
	}
	return 0
}

// listRows fails if thin cells have too much of a family's posterior.
func (d *deltaMethod) listRows(nodes []int32) error {
	for _, node := range nodes {
		if !d.posterior.Priors[node].Learns() {
			continue
		}
		family, width, thinMass := d.families.Table(int(node)), d.posterior.Network.Arity(int(node)), 0.0
		for first := 0; first < len(family); first += width {
			given := family[first:][:width]
			if model.Sum(given) == 0 {
				continue
			}
			d.rows = append(d.rows, reachedRow{node, int32(first)})
			d.counts = append(d.counts, given...)
			counts := d.counts[len(d.counts)-width:]
			d.posterior.PseudoCounts(counts, int(node), first/width)
			for state, count := range counts {
				if count < thinCount {
					thinMass += given[state]
				}
			}
		}
		if thinMass > mostThinShare {
			return errTooFewData
		}
	}
	return nil
}

// relativeVariance returns variance ÷ q², which is Σ θ(g − ḡ)² ÷ (m + 1) over each
// table row of total pseudo-count m, where g is the derivative of log q by θ.
func (d *deltaMethod) relativeVariance() (float64, error) {
	total, thin, rest := 0.0, 0.0, d.counts
	for _, row := range d.rows {
		node := int(row.node)
		width := d.posterior.Network.Arity(node)
		given := d.families.Table(node)[row.firstCell:][:width]
		withState := d.withState.Table(node)[row.firstCell:][:width]
		counts := rest[:width]
		rest = rest[width:]
		m, mean := model.Sum(counts), model.Sum(withState)-model.Sum(given)
		for state, theta := range d.posterior.Table(node)[row.firstCell:][:width] {
			if theta == 0 || theta == 1 {
				continue
			}
			deviation := (withState[state]-given[state])/theta - mean
			variance := theta * deviation * deviation / (m + 1)
			total += variance
			if counts[state] < thinCount {
				thin += variance
			}
		}
	}
	if thin > mostThinShare*total {
		return 0, errTooFewData
	}
	return total, nil
}
