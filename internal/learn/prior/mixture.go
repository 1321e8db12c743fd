package prior

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// likelihoods writes the probability of the current row's observed counts under each component, up to a factor.
func (w *workspace) likelihoods(dst []float64, r *row) {
	w.chances = model.Resized(w.chances, len(w.components))
	for k := range w.components {
		c := &w.components[k]
		centre := w.centres.row(c.source)
		switch s := &w.sources[c.source]; {
		case s.origin == fromPeer && w.peers[s.which] == r, c.dropped:
			w.chances[k] = scaled{1, math.Inf(-1)}
		case c.peak > 0:
			peak := w.peakOf(c, r)
			w.chances[k] = scaled{peak.mean(centre, r), peak.logLikelihood}
		default:
			w.chances[k] = likelihood(r, centre, w.strengthOf(c), w.divisorOf(c, r))
		}
	}
	proportions(dst, w.chances)
}

func (w *workspace) strengthOf(c *component) float64 {
	if w.sources[c.source].equal {
		return w.strengths[c.source]
	}
	return c.strength
}

// divisor is rising(strength, N) for the current row, which components of one strength share.
type divisor struct {
	strength float64
	value    scaled
}

func (w *workspace) divisorOf(c *component, r *row) scaled {
	known := &w.divisors[c.kind%formsPerOrigin]
	if strength := w.strengthOf(c); known.strength != strength {
		*known = divisor{strength, rising(strength, r.observed)}
	}
	return known.value
}

// likelihood is the Dirichlet-multinomial's, Π (strength × centre)⁽ⁿ⁾ / divisor in rising factorials.
func likelihood(r *row, centre []float64, strength float64, divisor scaled) scaled {
	const tiny, huge = 1e-100, 1e100
	product := scaled{1 / divisor.factor, -divisor.exponent}
	for _, e := range r.entries {
		term := rising(strength*centre[e.state], e.observed)
		product.factor *= term.factor
		product.exponent += term.exponent
		if product.factor < tiny || product.factor > huge {
			product = scaled{1, product.log()}
		}
	}
	return product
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
	for k := range w.components {
		c := &w.components[k]
		z[k] /= r.observed + w.strengthOf(c) + c.peak
	}
	normalise(z)
	clear(dst)
	w.amounts = model.Resized(w.amounts, len(w.sources))
	clear(w.amounts)
	for k := range w.components {
		const negligible = 1e-6
		c := &w.components[k]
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
