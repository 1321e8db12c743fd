package prior

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// likelihoods writes the probability of the current row's observed counts under each component, up to a factor.
func (w *workspace) likelihoods(dst []float64, r *row) {
	for k, c := range w.components {
		centre, strength := w.centres.row(c.source), w.strengthOf(c)
		switch s := w.sources[c.source]; {
		case s.origin == fromPeer && w.peers[s.which] == r, c.dropped:
			dst[k] = math.Inf(-1)
		case c.peak > 0:
			peak := w.peakOf(c, r)
			dst[k] = peak.logLikelihood + math.Log(peak.mean(centre, r))
		default:
			dst[k] = logLikelihood(r, centre, strength, strength)
		}
	}
	exponentiate(dst)
}

func (w *workspace) strengthOf(c component) float64 {
	if w.sources[c.source].equal {
		return w.strengths[c.source]
	}
	return c.strength
}

// logLikelihood is the Dirichlet-multinomial's, log [Π (strength × centre)⁽ⁿ⁾ / total⁽ᴺ⁾] in rising factorials.
func logLikelihood(r *row, centre []float64, strength, total float64) float64 {
	const tiny, huge = 1e-100, 1e100
	denominator, sum := rising(total, r.observed)
	product := 1 / denominator
	sum = -sum
	for _, e := range r.entries {
		factor, logFactor := rising(strength*centre[e.state], e.observed)
		product *= factor
		sum += logFactor
		if product < tiny || product > huge {
			sum += math.Log(product)
			product = 1
		}
	}
	return sum + math.Log(product)
}

// rising returns Γ(a+n) / Γ(a) as factor × exp(logFactor). Logarithms are most of an
// estimate's cost. Most counts are small and whole, and need none; others need one or two.
func rising(a, n float64) (factor, logFactor float64) {
	const mostMultiplied = 16
	if n > mostMultiplied || n != math.Trunc(n) {
		after, logAfter := gamma(a + n)
		before, logBefore := gamma(a)
		return after / before, logAfter - logBefore
	}
	factor = 1
	for i := 0.0; i < n; i++ {
		factor *= a + i
	}
	return factor, 0
}

// gamma returns Γ(x) as factor × exp(logFactor). Stirling's series is good to 1e-9 where it is used.
func gamma(x float64) (factor, logFactor float64) {
	if x < 7 {
		return math.Gamma(x), 0
	}
	const rootOfTwoPi = math.Sqrt2 * math.SqrtPi
	inverse := 1 / x
	square := inverse * inverse
	return rootOfTwoPi, (x-0.5)*math.Log(x) - x + inverse*(1.0/12-square*(1.0/360-square/1260))
}

// exponentiate turns logarithms into weights that sum to 1, and returns the log of their sum before that.
func exponentiate(logs []float64) float64 {
	const negligible, least = -30, 9.357622968840175e-14 // its exp: above 0, so that no state is ruled out
	largest, total := slices.Max(logs), 0.0
	for i, x := range logs {
		logs[i] = least
		if x-largest > negligible {
			logs[i] = math.Exp(x - largest)
		}
		total += logs[i]
	}
	floats.Scale(1/total, logs)
	return largest + math.Log(total)
}

// countedAlpha writes the pseudo-counts of a row with counts n of total N. Under components of
// pseudo-counts αₖ, strengths sₖ and posterior weights wₖ, its posterior mean is Σ wₖ (n + αₖ) / (N + sₖ).
// With zₖ = wₖ / (N + sₖ), that is the posterior mean under the one prior Σ zₖ αₖ / Σ zₖ.
func (w *workspace) countedAlpha(dst []float64, r *row) {
	w.findCentres(r)
	w.shares = model.Resized(w.shares, len(w.components))
	z := w.shares
	if r.posterior != nil {
		copy(z, r.posterior)
	} else {
		w.likelihoods(z, r)
		floats.Mul(z, w.weights)
	}
	for k, c := range w.components {
		z[k] /= r.observed + w.strengthOf(c) + c.peak
	}
	normalise(z)
	clear(dst)
	w.amounts = model.Resized(w.amounts, len(w.sources))
	clear(w.amounts)
	for k, c := range w.components {
		const negligible = 1e-6
		if c.peak == 0 {
			w.amounts[c.source] += z[k] * w.strengthOf(c)
		} else if z[k]*c.peak > negligible {
			w.amounts[uniformSource] += z[k] * c.strength
			w.peakOf(c, r).addPosterior(dst, z[k]*c.peak, w.centres.row(c.source), r)
		}
	}
	for source, amount := range w.amounts {
		floats.AddScaled(dst, amount, w.centres.row(source))
	}
}

const keptShare = 0.25

// widen takes from a row's prior most of the part that is in proportion to its posterior. That part moves no
// probability. It only narrows intervals, by evidence that other rows use too, whereas the interval of a query
// takes the rows to be independent. Each pseudo-count α keeps at least keptShare × min(α, √α).
func widen(alpha []float64, r *row) {
	share, next := 1.0, 0
	for state, a := range alpha {
		count := 0.0
		if next < len(r.entries) && r.entries[next].state == state {
			count = r.counts[next]
			next++
		}
		share = min(share, (a-keptShare*min(a, math.Sqrt(a)))/(count+a))
	}
	floats.Scale(1-share, alpha)
	for i, e := range r.entries {
		alpha[e.state] -= share * r.counts[i]
	}
}
