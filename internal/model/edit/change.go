package edit

import (
	"reflect"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Change is one step from a model's version to the next. Applying it cannot
// fail, gives the same result everywhere, and costs what the change holds.
type Change interface {
	// apply changes a copy of the model that already has its new version.
	apply(next *model.Model)
}

// Apply returns the model after a change, or nil if the change deletes it.
// current is what the change's Edit was given.
func Apply(change Change, current *model.Model, name string, version int64) *model.Model {
	if _, deletes := change.(deletion); deletes {
		return nil
	}
	var next model.Model
	if current != nil {
		next = *current
	}
	next.Name, next.Version = name, version
	change.apply(&next)
	if next.Incomplete.Len() == 0 {
		dropFit(&next)
	}
	moveBasis(&next, current, change)
	return &next
}

// moveBasis lets learned priors lag behind a change of the complete rows alone, and keeps that lag in a copy.
func moveBasis(next, before *model.Model, change Change) {
	sameBesidesCounts := before != nil && next.Spec == before.Spec && next.Fit == before.Fit
	switch c := change.(type) {
	case creation:
		next.Drift(0)
		return
	case Learning:
		if sameBesidesCounts {
			next.Drift((1-c.Fade)*before.CompleteWeight + c.Batch.CompleteWeight)
			return
		}
	case Retraction:
		if sameBesidesCounts {
			next.Drift(c.Batch.CompleteWeight)
			return
		}
	}
	next.SetLag(model.Lag{})
}

// Supersedes reports whether a change makes all before it irrelevant. Such a
// change has no encoding: what is stored is the model that results.
func Supersedes(change Change) bool {
	switch change.(type) {
	case creation, deletion, forgetting, reshaping, extension:
		return true
	}
	return false
}

// dropFit is for a model that has no incomplete rows.
func dropFit(m *model.Model) {
	m.Fit, m.Pending, m.IncompleteWeight, m.Last.FitWanted = nil, 0, 0, 0
}

type deletion struct{}

func (deletion) apply(*model.Model) {}

// creation starts a model with the definition and data of another, and a history of its own.
type creation struct{ from *model.Model }

func (c creation) apply(next *model.Model) {
	name, version := next.Name, next.Version
	*next = *c.from
	next.Name, next.Version, next.Born = name, version, version
	next.Last = model.Milestones{Defined: version, FitVoided: version}
	next.Touch(c.from.FitDue())
	if status := c.from.FitStatus(); status != nil {
		fit := *c.from.Fit
		fit.Version = version
		next.Fit = &fit
		if !status.Stale {
			next.Last.Fitted = version
		}
	}
}

type forgetting struct{}

func (forgetting) apply(next *model.Model) {
	*next = model.Model{Name: next.Name, Version: next.Version, Born: next.Born, Spec: next.Spec, Last: next.Last}
	next.Last.FitVoided = next.Version
	next.Touch(true)
}

// Learning fades what was learned, then adds a batch.
type Learning struct {
	Batch    *model.Batch
	Fade     float64
	FitLater bool
	kept     *KeptChange
}

func (l Learning) apply(next *model.Model) {
	if l.Fade != 1 {
		fadeBy(next, l.Fade)
	}
	next.Rounding = next.Rounding.Noting(l.Batch.Lightest)
	if l.Batch.Lightest == 0 {
		next.Rounding = next.Rounding.Noting(l.Batch.Complete.Weights...).Noting(l.Batch.Incomplete.Weights...)
	}
	next.CompleteWeight += l.Batch.CompleteWeight
	// Below this ratio no row is blurred, and a fade has rounded every count already.
	if next.CompleteWeight > 1e6*next.Rounding.Lightest && !next.Faded {
		next.Rounding = next.Rounding.Adding(next.Counts, l.Batch.Complete)
	}
	next.Counts = next.Counts.Plus(l.Batch.Complete)
	next.Kept = l.kept.Apply(next.Kept)
	if rows := l.Batch.Incomplete; rows.Len() > 0 {
		next.Incomplete = next.Incomplete.Plus(rows)
		_, weight := next.Network.Measure(rows.All())
		next.IncompleteWeight += weight
		next.Pending += l.Batch.IncompleteRows
		next.Received += l.Batch.IncompleteRows
	}
	next.Touch(!l.FitLater)
}

func fadeBy(m *model.Model, factor float64) {
	m.Faded = true
	m.Rounding = m.Rounding.Faded(factor)
	m.Counts, m.CompleteWeight = m.Counts.Faded(factor), m.CompleteWeight*factor
	if m.Incomplete.Len() == 0 {
		return
	}
	m.IncompleteWeight *= factor
	m.Incomplete = m.Incomplete.Faded(factor, m.TotalWeight())
	if m.Incomplete.Len() == 0 {
		dropFit(m)
		m.Last.FitVoided = m.Version
		return
	}
	m.Fades = m.Fades.Times(factor)
	if m.Fit != nil {
		fit := *m.Fit
		fit.Rows = fit.Rows.Faded(factor, m.TotalWeight())
		fit.Expected = fit.Expected.Faded(factor)
		m.Fit = &fit
	}
}

// Redefinition keeps the data under a definition whose nodes and states have the same numbers.
// It may append states, and drop or reorder parents.
type Redefinition struct {
	Spec    *model.Spec
	Changed []int // the places at which the definition's nodes differ
}

func (r Redefinition) apply(next *model.Model) {
	before, spec := next.Spec, *r.Spec
	m := byNumber(before.Network, spec.Network)
	moves := !m.keepsCells()
	if moves {
		next.Counts = model.Counts{}.Plus(m.moveCounts(next.Counts.Delta(), nil))
		next.Rounding.Lost = model.Counts{}.Plus(m.moveCounts(next.Rounding.Lost.Delta(), nil))
		if next.Fit != nil {
			fit := *next.Fit
			fit.Expected = model.Counts{}.Plus(m.moveCounts(fit.Expected.Delta(), nil))
			next.Fit = &fit
		}
		next.Last.FitVoided = next.Version
	}
	if sameNetwork(before.Network, spec.Network) {
		spec.Network = before.Network // with all that has been derived from it
	}
	next.Spec, next.Last.Defined = &spec, next.Version
	if moves || next.Pending > 0 || next.Fit == nil || !reflect.DeepEqual(before.Priors, spec.Priors) {
		next.Touch(true) // otherwise only names or annotations differ, and the fit still holds
	}
}

func sameNetwork(a, b *model.Network) bool {
	return reflect.DeepEqual(a.Nodes, b.Nodes) && reflect.DeepEqual(a.Utilities, b.Utilities) &&
		slices.Equal(a.Ignore, b.Ignore)
}

// Fitting replaces the expected counts.
type Fitting struct {
	Expected  model.Delta
	Converged bool
	Input     int64      // Milestones.Changed of the model that was fitted; 0 if that had nothing to fit
	Pending   int64      // rows that came after it
	Before    model.Rows // those rows, each with the weight that it had without them
}

func (f Fitting) apply(next *model.Model) {
	if f.Input > 0 {
		next.Fit = &model.Fit{
			Rows:      next.Incomplete.With(f.Before),
			Expected:  model.Counts{}.Plus(f.Expected),
			Converged: f.Converged,
			Version:   next.Version,
		}
		next.Last.Fitted, next.Pending = f.Input, f.Pending
	}
}
