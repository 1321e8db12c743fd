package model

import "math"

// Model is everything that is known of one model at one version. It is immutable
// once package edit or package codec has built it.
type Model struct {
	Name    string
	Version int64
	Born    int64 // the version at which it was created, which tells it from earlier models of its name
	*Spec

	Counts     Counts // of the complete rows, by the network's cell
	Kept       RowSet // the complete rows themselves, with KeepRows. A row has a gap in each node that was added after it
	Incomplete RowSet
	Fit        *Fit // nil until the incomplete rows have been fitted, and when there are none

	CompleteWeight, IncompleteWeight float64

	Pending  int64 // incomplete rows that no fit has taken in, unweighted
	Received int64 // incomplete rows ever added, unweighted
	Faded    bool  // some rows may no longer have the weight that they came with
	Fades    Product
	Last     Milestones
	Rounding Rounding

	basis *Basis  // nil without learned priors
	drift float64 // see Lag
}

// Milestones are the versions at which some kinds of change last happened.
type Milestones struct {
	Defined   int64 // the definition was set
	Changed   int64 // the definition or the data changed
	FitWanted int64 // they did, other than by a batch that put the fit off; 0 while there is nothing to fit
	FitVoided int64 // expected counts from before stopped making sense
	Fitted    int64 // the value of Changed in the input of Model.Fit
}

// Fit is what EM has made of a model's incomplete rows.
type Fit struct {
	Rows      RowSet // as the fit took them in, and faded since: without pending rows, and with retracted ones
	Expected  Counts // of those rows, by the network's cell
	Converged bool
	Version   int64 // of the model, when the fit was recorded
}

// FitStatus tells clients which fit an answer comes from.
type FitStatus struct {
	Version   int64 `json:"version"`
	Converged bool  `json:"converged"`
	Stale     bool  `json:"stale"` // the model has changed since the fit's input
}

// Batch is the rows of one request, counted.
type Batch struct {
	Network        *Network // that Complete's cells are numbered by
	Complete       Delta
	CompleteWeight float64
	Incomplete     Rows    // distinct, each with a weight above 0
	Kept           Rows    // the complete rows, likewise, for a model that keeps them
	Lightest       float64 // the least weight of a row, or 0 if that is not known

	Rows           int64 // all rows, unweighted
	IncompleteRows int64 // unweighted, before merging
}

// TotalWeight returns the weight of all rows learned, complete or not.
func (m *Model) TotalWeight() float64 { return m.CompleteWeight + m.IncompleteWeight }

// KeptBytes returns about the memory that the kept rows take.
func (m *Model) KeptBytes() int64 { return KeptBytes(m.KeptRows(), len(m.Network.Step().Nodes)) }

// KeptRows returns the number of distinct kept rows, or about that of the steps in the kept sequences.
func (m *Model) KeptRows() int { return m.Network.Steps(m.Kept.Len(), m.Kept.Cells()) }

// PendingRows returns the number of incomplete rows that no fit has taken in.
func (m *Model) PendingRows() int64 { return m.Pending }

// FitStatus returns nil without a fit.
func (m *Model) FitStatus() *FitStatus {
	if m.Fit == nil {
		return nil
	}
	return &FitStatus{Version: m.Fit.Version, Converged: m.Fit.Converged, Stale: m.Last.Changed > m.Last.Fitted}
}

// FitDue reports whether a background fit should run: the fit is missing or
// stale, and not merely because of batches that put it off.
func (m *Model) FitDue() bool { return m.Last.FitWanted > m.Last.Fitted }

// Touch notes, in a version that is being built, a change of the definition or the data.
func (m *Model) Touch(wantsFit bool) {
	m.Last.Changed = m.Version
	if wantsFit {
		m.Last.FitWanted = m.Version
	}
}

// Product is fraction × 2^exponent: a product of positive factors that cannot
// underflow. The zero value is the empty product.
type Product struct {
	Fraction float64
	Exponent int64
}

func (p Product) mantissa() float64 {
	if p.Fraction == 0 {
		return 1
	}
	return p.Fraction
}

// Times returns the product with one more factor.
func (p Product) Times(factor float64) Product {
	fraction, exponent := math.Frexp(factor)
	fraction, carry := math.Frexp(fraction * p.mantissa())
	return Product{fraction, p.Exponent + int64(exponent+carry)}
}

// Since returns the product of the factors that came after an earlier value.
func (p Product) Since(earlier Product) float64 {
	const underflow = -2000
	return math.Ldexp(p.mantissa()/earlier.mantissa(), int(max(p.Exponent-earlier.Exponent, underflow)))
}
