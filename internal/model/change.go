package model

import "gonum.org/v1/gonum/floats"

// Change is one step from a model's version to the next. Applying it cannot
// fail, gives the same result everywhere, and costs what the change holds.
type Change interface {
	// apply changes a copy of the model that already has its new version.
	apply(next *Model)
}

// Apply returns the model after a change, or nil if the change deletes it.
// current is what the change's Edit was given.
func Apply(change Change, current *Model, name string, version int64) *Model {
	if _, deletes := change.(deletion); deletes {
		return nil
	}
	var next Model
	if current != nil {
		next = *current
	}
	next.Name, next.Version = name, version
	change.apply(&next)
	if next.Incomplete.Len() == 0 {
		next.dropFit()
	}
	return &next
}

// dropFit is for a model that has no incomplete rows.
func (m *Model) dropFit() {
	m.Fit, m.pending, m.incompleteWeight, m.last.fitWanted = nil, 0, 0, 0
}

// touch notes a change of the definition or the data.
func (m *Model) touch(wantsFit bool) {
	m.last.changed = m.Version
	if wantsFit {
		m.last.fitWanted = m.Version
	}
}

type deletion struct{}

func (deletion) apply(*Model) {}

// creation starts a model with the definition and data of another, and a history of its own.
type creation struct{ from *Model }

func (c creation) apply(next *Model) {
	name, version := next.Name, next.Version
	*next = *c.from
	next.Name, next.Version, next.Born = name, version, version
	next.last = milestones{defined: version, fitVoided: version}
	next.touch(c.from.FitDue())
	if status := c.from.FitStatus(); status != nil {
		next.Fit = &Fit{c.from.Fit.Expected, status.Converged, version}
		if !status.Stale {
			next.last.fitted = version
		}
	}
}

type forgetting struct{}

func (forgetting) apply(next *Model) {
	*next = Model{Name: next.Name, Version: next.Version, Born: next.Born, Spec: next.Spec, last: next.last}
	next.last.fitVoided = next.Version
	next.touch(true)
}

// learning fades what was learned, then adds a batch.
type learning struct {
	batch    *Batch
	fade     float64
	fitLater bool
}

func (l learning) apply(next *Model) {
	if l.fade != 1 {
		next.fadeBy(l.fade)
	}
	next.Counts = next.Counts.Plus(l.batch.Complete)
	next.completeWeight += l.batch.CompleteWeight
	if rows := l.batch.Incomplete; rows.Len() > 0 {
		next.Incomplete = next.Incomplete.Plus(rows)
		next.incompleteWeight += floats.Sum(rows.Weights)
		next.pending += l.batch.IncompleteRows
		next.received += l.batch.IncompleteRows
	}
	next.touch(!l.fitLater)
}

func (m *Model) fadeBy(factor float64) {
	m.faded = true
	m.Counts, m.completeWeight = m.Counts.Faded(factor), m.completeWeight*factor
	if m.Incomplete.Len() == 0 {
		return
	}
	m.Incomplete, m.incompleteWeight = m.Incomplete.Faded(factor), m.incompleteWeight*factor
	if m.Incomplete.Len() == 0 {
		m.dropFit()
		m.last.fitVoided = m.Version
		return
	}
	m.fades = m.fades.times(factor)
	if m.Fit != nil {
		m.Fit = &Fit{m.Fit.Expected.Faded(factor), m.Fit.Converged, m.Fit.Version}
	}
}

type retraction struct{ batch *Batch }

func (r retraction) apply(next *Model) {
	next.Counts = next.Counts.Minus(r.batch.Complete)
	next.completeWeight = Less(next.completeWeight, r.batch.CompleteWeight)
	if rows := r.batch.Incomplete; rows.Len() > 0 {
		next.Incomplete = next.Incomplete.Minus(rows)
		next.incompleteWeight = Less(next.incompleteWeight, floats.Sum(rows.Weights))
		next.last.fitVoided = next.Version
		if next.Fit == nil { // only then is it known that the rows were among the pending ones
			next.pending = max(next.pending-r.batch.IncompleteRows, int64(next.Incomplete.Len()))
		}
	}
	next.touch(true)
}

// redefinition keeps the data under a definition with the same graph, and perhaps more states.
type redefinition struct{ spec *Spec }

func (r redefinition) apply(next *Model) {
	from, to := next.Network, r.spec.Network
	if from.Cells() != to.Cells() {
		next.Counts = Counts{}.Plus(renumber(next.Counts.Delta(), from, to))
		if fit := next.Fit; fit != nil {
			next.Fit = &Fit{Counts{}.Plus(renumber(fit.Expected.Delta(), from, to)), fit.Converged, fit.Version}
		}
		next.last.fitVoided = next.Version
	}
	next.Spec, next.last.defined = r.spec, next.Version
	if sameNodes(from, to) { // keep what has been derived from the network
		next.Spec = &Spec{r.spec.Definition, from, r.spec.Priors}
	}
	next.touch(true)
}

// fitting replaces the expected counts.
type fitting struct {
	expected  Delta
	converged bool
	input     int64 // milestones.changed of the model that was fitted; 0 if that had nothing to fit
	pending   int64 // rows that came after it
}

func (f fitting) apply(next *Model) {
	if f.input > 0 {
		next.Fit = &Fit{Counts{}.Plus(f.expected), f.converged, next.Version}
		next.last.fitted, next.pending = f.input, f.pending
	}
}
