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

// risingFactorials remembers recent values of LogRisingFactorial. Most cells share their prior and a small count.
type risingFactorials [1 << risingFactorialBits]struct{ alpha, n, value float64 }

const risingFactorialBits = 9

func (r *risingFactorials) of(alpha, n float64) float64 {
	const goldenRatio = 0x9E3779B97F4A7C15
	key := math.Float64bits(alpha)>>32 ^ math.Float64bits(n)>>22
	entry := &r[key*goldenRatio>>(64-risingFactorialBits)]
	if entry.alpha != alpha || entry.n != n {
		entry.alpha, entry.n, entry.value = alpha, n, LogRisingFactorial(alpha, n)
	}
	return entry.value
}

// LogMarginalLikelihood returns the log probability of all rows learned, with the
// tables integrated out. It is NaN where that has no closed form (there are
// incomplete rows) or no meaning (a cell without prior was observed, or a prior was learned from the rows).
func (p *Posterior) LogMarginalLikelihood() (total float64) {
	if p.Incomplete.Len() > 0 || p.HasLearnedPrior() {
		return math.NaN()
	}
	var alpha []float64
	var known risingFactorials
	for counted := range p.countedRows(p.Counts.All()) {
		prior, counts := &p.Priors[counted.node], counted.counts
		if prior.Learns() {
			alpha = model.Resized(alpha, len(counts))
			p.Alpha(alpha, counted.node, counted.row)
			total += rowLogMarginal(alpha, counts, &known)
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
func rowLogMarginal(alpha, counts []float64, known *risingFactorials) (total float64) {
	top, restAlpha, restCounts := floats.MaxIdx(counts), 0.0, 0.0
	for state, count := range counts {
		if count > 0 && alpha[state] == 0 {
			return math.NaN()
		}
		if state != top {
			total += known.of(alpha[state], count)
			restAlpha += alpha[state]
			restCounts += count
		}
	}
	if counts[top] > restAlpha {
		total += known.of(alpha[top], restAlpha)
		return total - known.of(alpha[top]+counts[top], restAlpha+restCounts)
	}
	total += known.of(alpha[top], counts[top])
	return total - known.of(alpha[top]+restAlpha, counts[top]+restCounts)
}
