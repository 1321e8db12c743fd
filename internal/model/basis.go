package model

import (
	"slices"
	"sync/atomic"
)

// mostLag is the share of the rows by which learned priors may lag behind the counts.
const mostLag = 0.01

// Basis is the data that a model's learned priors rest on. Estimating them is dear, so versions share
// one Basis until the changes since it amount to a hundredth of the rows. It is immutable, but for Estimate.
type Basis struct {
	Counts Counts // of the complete rows
	Fit    *Fit   // or nil

	// Estimate holds what package learn has derived from the rest.
	Estimate atomic.Value
}

// Lag is how a model's Basis differs from its counts: what must be stored to find it again.
type Lag struct {
	Drift  float64 // the weight added, retracted or faded away since the Basis
	Counts Delta   // the Basis's weight, which may be 0, of each cell in which they differ
}

// HasLearnedPrior reports whether any node's prior is estimated from the counts.
func (s *Spec) HasLearnedPrior() bool {
	return slices.ContainsFunc(s.Priors, func(prior Prior) bool { return prior.Learned })
}

// Basis returns what the learned priors rest on. For a model that no change has made, it is the present data.
func (m *Model) Basis() *Basis {
	if m.basis == nil {
		return &Basis{Counts: m.Counts, Fit: m.Fit}
	}
	return m.basis
}

// Drift notes, in a version that is being built, that complete rows of so much
// weight have come or gone. It renews the Basis if that now lags too far.
func (m *Model) Drift(weight float64) {
	m.drift += weight
	if m.basis == nil || m.drift > mostLag*m.CompleteWeight {
		m.SetLag(Lag{})
	}
}

// Lag returns the zero value unless learned priors lag behind the counts.
func (m *Model) Lag() Lag {
	if m.drift == 0 {
		return Lag{}
	}
	then, now := m.basis.Counts, m.Counts
	cells := slices.Concat(then.Delta().Cells, now.Delta().Cells)
	cells = slices.DeleteFunc(cells, func(cell uint32) bool { return then.At(int(cell)) == now.At(int(cell)) })
	slices.Sort(cells)
	lag := Lag{Drift: m.drift, Counts: Delta{Cells: slices.Compact(cells)}}
	for _, cell := range lag.Counts.Cells {
		lag.Counts.Weights = append(lag.Counts.Weights, then.At(int(cell)))
	}
	return lag
}

// SetLag gives a version that is being built a new Basis. Its Spec, Counts and Fit must be final.
func (m *Model) SetLag(lag Lag) {
	m.basis, m.drift = nil, 0
	if m.HasLearnedPrior() {
		m.basis, m.drift = &Basis{Counts: m.Counts.With(lag.Counts), Fit: m.Fit}, lag.Drift
	}
}
