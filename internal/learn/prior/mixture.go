package prior

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// likelihoods finds a row's centres, and writes the probability of its observed counts under each
// component, up to a factor.
func (w *workspace) likelihoods(dst []float64, r *row) {
	w.findCentres(r)
	for k, c := range w.components {
		centre, strength := w.centres.row(c.source), w.strengthOf(c)
		switch s := w.sources[c.source]; {
		case s.origin == fromPeer && w.peers[s.which] == r:
			dst[k] = math.Inf(-1)
		case c.peak > 0:
			dst[k] = logLikelihood(r, w.uniform, strength, strength+c.peak) + w.findPeak(r, c)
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

// rising returns Γ(a+n) / Γ(a) as factor × exp(logFactor). Most counts are small and whole, and need no logarithm.
func rising(a, n float64) (factor, logFactor float64) {
	const mostMultiplied = 16
	if n > mostMultiplied || n != math.Trunc(n) {
		after, _ := math.Lgamma(a + n)
		before, _ := math.Lgamma(a)
		return 1, after - before
	}
	factor = 1
	for i := 0.0; i < n; i++ {
		factor *= a + i
	}
	return factor, 0
}

// findPeak sets peaks to the posterior probability that each of a row's entries is the component's
// peak, and then that none is. It returns the log of the factor by which the peak raises the likelihood.
func (w *workspace) findPeak(r *row, c component) float64 {
	centre, floor := w.centres.row(c.source), c.strength/float64(w.width)
	w.peaks = model.Resized(w.peaks, len(r.entries)+1)
	elsewhere := 1.0
	for i, e := range r.entries {
		with, logWith := rising(floor+c.peak, e.observed)
		without, logWithout := rising(floor, e.observed)
		w.peaks[i] = math.Log(centre[e.state]*with/without) + logWith - logWithout
		elsewhere -= centre[e.state]
	}
	w.peaks[len(r.entries)] = math.Log(max(elsewhere, 0))
	return exponentiate(w.peaks)
}

// exponentiate turns logarithms into weights that sum to 1, and returns the log of their sum before that.
func exponentiate(logs []float64) float64 {
	const negligible = -40 // and yet above 0, so that no centre rules a state out
	largest, total := slices.Max(logs), 0.0
	for i, x := range logs {
		logs[i] = math.Exp(max(x-largest, negligible))
		total += logs[i]
	}
	floats.Scale(1/total, logs)
	return largest + math.Log(total)
}

// countedAlpha writes the pseudo-counts of a row with counts n of total N. Under components of
// pseudo-counts αₖ, strengths sₖ and posterior weights wₖ, its posterior mean is Σ wₖ (n + αₖ) / (N + sₖ).
// With zₖ = wₖ / (N + sₖ), that is the posterior mean under the one prior Σ zₖ αₖ / Σ zₖ.
func (w *workspace) countedAlpha(dst []float64, r *row) {
	z := w.posteriorWeights(r)
	for k, c := range w.components {
		z[k] /= r.observed + w.strengthOf(c) + c.peak
	}
	normalise(z)
	clear(dst)
	w.amounts = model.Resized(w.amounts, len(w.sources))
	clear(w.amounts)
	for k, c := range w.components {
		if c.peak > 0 {
			w.amounts[0] += z[k] * c.strength
			w.addPeak(dst, z[k]*c.peak, r, c)
		} else {
			w.amounts[c.source] += z[k] * w.strengthOf(c)
		}
	}
	for source, amount := range w.amounts {
		floats.AddScaled(dst, amount, w.centres.row(source))
	}
}

// posteriorWeights returns the weight of each component given a row's counts, up to a factor.
func (w *workspace) posteriorWeights(r *row) []float64 {
	w.posterior = model.Resized(w.posterior, 2*len(w.components))
	likelihoods, weights := w.posterior[:len(w.components)], w.posterior[len(w.components):]
	w.likelihoods(likelihoods, r)
	floats.MulTo(weights, w.weights, likelihoods)
	if !r.sampled {
		return weights
	}
	// The row's posterior is itself a part of the table's weights. So it is the solution
	// of p = (weights − p) × likelihoods / total, where total makes it sum to 1.
	total := floats.Sum(weights)
	for range 5 {
		for k, likelihood := range likelihoods {
			weights[k] = max(w.weights[k]*total/(total+likelihood), w.suggested[k]) * likelihood
		}
		total = floats.Sum(weights)
	}
	return weights
}

// addPeak shares an amount among the states by their posterior probability of being a component's peak.
func (w *workspace) addPeak(dst []float64, amount float64, r *row, c component) {
	w.findPeak(r, c)
	centre, elsewhere := w.centres.row(c.source), 1.0
	for _, e := range r.entries {
		elsewhere -= centre[e.state]
	}
	const rounding = 1e-12
	scale := w.peaks[len(r.entries)] / max(elsewhere, rounding)
	entries := r.entries
	for state, probability := range centre {
		if len(entries) > 0 && entries[0].state == state {
			dst[state] += amount * w.peaks[len(r.entries)-len(entries)]
			entries = entries[1:]
		} else {
			dst[state] += amount * scale * probability
		}
	}
}
