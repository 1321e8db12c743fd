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
	row                 []float64
}

func (d *deltaMethod) fillTarget(ctx context.Context, position int) error {
	p, target, marginal := d.posterior, d.query.Targets[position], d.answer.Marginals[position]
	selector := slices.Repeat([]float64{1}, len(marginal))
	evidence := d.query.Evidence
	evidence.Likelihoods = append(slices.Clip(evidence.Likelihoods), model.Likelihood{Node: target, Weights: selector})
	question := infer.Question{Evidence: evidence, Targets: []int{target}, Families: true, Possible: true, HeldTables: 2}
	prepared, err := d.engine.Prepare(ctx, p.Network, p, question)
	if err != nil {
		return err
	}
	defer prepared.Close()
	d.families, d.withState = prepared.NewTables(), prepared.NewTables()
	if err := prepared.Families(p, d.families); err != nil {
		return err
	}
	for state, q := range marginal {
		if q <= 0 || q >= 1 {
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
		variance, err := d.relativeVariance(prepared.Nodes())
		if err != nil {
			return err
		}
		// q(1 − q) ÷ variance − 1. Without any variance, the interval stays a point.
		n := (1-q)/(q*variance) - 1
		if n <= 0 {
			return errTooFewData
		}
		if n < model.MaxCount {
			lower, upper := betaInterval(q*n, (1-q)*n, d.query.Interval)
			d.answer.Lower[position][state], d.answer.Upper[position][state] = lower, upper
		}
	}
	return nil
}

// relativeVariance returns variance ÷ q², which is Σ θ(g − ḡ)² ÷ (m + 1) over each
// table row of total pseudo-count m, where g is the derivative of log q by θ.
func (d *deltaMethod) relativeVariance(nodes []int32) (float64, error) {
	var total rowVariance
	for _, node := range nodes {
		if !d.posterior.Priors[node].Learns() {
			continue
		}
		total.thinMass = 0
		for row := range d.posterior.Network.TableRows(int(node)) {
			d.addRow(&total, int(node), row)
		}
		if total.thinMass > mostThinShare {
			return 0, errTooFewData
		}
	}
	if total.thinVariance > mostThinShare*total.variance {
		return 0, errTooFewData
	}
	return total.variance, nil
}

type rowVariance struct{ variance, thinVariance, thinMass float64 }

func (d *deltaMethod) addRow(total *rowVariance, node, row int) {
	width := d.posterior.Network.Arity(node)
	given := d.families.Table(node)[row*width:][:width]
	withState := d.withState.Table(node)[row*width:][:width]
	reached := model.Sum(given)
	if reached == 0 {
		return
	}
	d.row = model.Resized(d.row, width)
	d.posterior.PseudoCounts(d.row, node, row)
	m, mean := model.Sum(d.row), model.Sum(withState)-reached
	for state, theta := range d.posterior.Table(node)[row*width:][:width] {
		if theta == 0 || theta == 1 {
			continue
		}
		deviation := (withState[state]-given[state])/theta - mean
		variance := theta * deviation * deviation / (m + 1)
		total.variance += variance
		if d.row[state] < thinCount {
			total.thinVariance += variance
			total.thinMass += given[state]
		}
	}
}
