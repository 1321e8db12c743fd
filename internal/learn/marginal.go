package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// LogRisingFactorial returns log Γ(alpha+n) − log Γ(alpha), for alpha > 0. The log
// marginal likelihood of one table row under a Dirichlet prior is
//
//	Σ LogRisingFactorial(alpha of a cell, its count) − LogRisingFactorial(Σ alpha, Σ counts)
//
// (Heckerman, Geiger and Chickering, 1995).
func LogRisingFactorial(alpha, n float64) float64 {
	if n == 0 {
		return 0
	}
	if alpha > 1e6 { // the two terms would cancel, so subtract their Stirling series
		return (alpha-0.5)*math.Log1p(n/alpha) + n*(math.Log(alpha+n)-1) - n/(12*alpha*(alpha+n))
	}
	after, _ := math.Lgamma(alpha + n)
	before, _ := math.Lgamma(alpha)
	return after - before
}

// LogMarginalLikelihood returns the log probability of all rows learned, with the
// tables integrated out. It is NaN where that has no closed form (there are
// incomplete rows) or no meaning (a cell without prior was observed, or a prior was learned from the rows).
func (p *Posterior) LogMarginalLikelihood() (total float64) {
	if p.Incomplete.Len() > 0 || p.HasLearnedPrior() {
		return math.NaN()
	}
	var alpha []float64
	for counted := range p.countedRows(p.Counts.All()) {
		prior, counts := &p.Priors[counted.node], counted.counts
		if prior.Learns() {
			alpha = model.Resized(alpha, len(counts))
			p.Alpha(alpha, counted.node, counted.row)
			total += rowLogMarginal(alpha, counts)
			continue
		}
		for state, count := range counts {
			if count > 0 {
				total += count * math.Log(prior.Given[counted.row*len(counts)+state])
			}
		}
	}
	return total
}

// rowLogMarginal pairs the row's total with its largest cell or with the prior,
// whichever is closer to it, so that huge terms do not cancel.
func rowLogMarginal(alpha, counts []float64) (total float64) {
	top, restAlpha, restCounts := floats.MaxIdx(counts), 0.0, 0.0
	for state, count := range counts {
		if count > 0 && alpha[state] == 0 {
			return math.NaN()
		}
		if state != top {
			total += LogRisingFactorial(alpha[state], count)
			restAlpha += alpha[state]
			restCounts += count
		}
	}
	if counts[top] > restAlpha {
		total += LogRisingFactorial(alpha[top], restAlpha)
		return total - LogRisingFactorial(alpha[top]+counts[top], restAlpha+restCounts)
	}
	total += LogRisingFactorial(alpha[top], counts[top])
	return total - LogRisingFactorial(alpha[top]+restAlpha, counts[top]+restCounts)
}
