package prior

import "github.com/bayesd/bayesd/internal/model"

// peak is the likelihood of a row's counts as a function of the state that has a
// component's peak: exp(logLikelihood) × a factor. It does not depend on the centre.
type peak struct {
	logLikelihood float64
	factors       []float64 // by the row's entry, and last for any state without counts; empty until computed
}

// peakOf returns the peak of a component for the current row.
func (w *workspace) peakOf(c *component, r *row) *peak {
	p := &w.peaks[c.kind%formsPerOrigin-firstPeakForm]
	if len(p.factors) > 0 {
		return p
	}
	floor := c.strength / float64(w.width)
	p.factors = model.Resized(p.factors, len(r.entries)+1)
	for i, e := range r.entries {
		with, without := rising(floor+c.peak, e.observed), rising(floor, e.observed)
		p.factors[i] = scaled{with.factor / without.factor, with.exponent - without.exponent}.log()
	}
	p.factors[len(r.entries)] = 0
	flat, sum := likelihood(r, w.uniform, c.strength, rising(c.strength+c.peak, r.observed)), exponentiate(p.factors)
	p.logLikelihood = scaled{flat.factor * sum.factor, flat.exponent + sum.exponent}.log()
	return p
}

// mean returns the mean factor if the state is drawn from centre.
func (p *peak) mean(centre []float64, r *row) float64 {
	mean, elsewhere := 0.0, 1.0
	for i, e := range r.entries {
		mean += centre[e.state] * p.factors[i]
		elsewhere -= centre[e.state]
	}
	return mean + max(elsewhere, 0)*p.factors[len(r.entries)]
}

// addPosterior shares an amount among the states by their posterior probability of having the peak.
func (p *peak) addPosterior(dst []float64, amount float64, centre []float64, r *row) {
	amount /= p.mean(centre, r)
	next := 0
	for state, probability := range centre {
		factor := p.factors[len(r.entries)]
		if next < len(r.entries) && r.entries[next].state == state {
			factor = p.factors[next]
			next++
		}
		dst[state] += amount * factor * probability
	}
}
