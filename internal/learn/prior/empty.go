package prior

import (
	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
)

// emptyMixture is the prior of the rows without counts, which in a large table are nearly all. Their
// components have the same weights, so the prior is a sum with a term for each parent and for the regression.
type emptyMixture struct {
	amounts  []float64 // by source: the pseudo-counts that its centre gets
	baseRate []float64
	shared   []float64 // the sum over the sources that are the same for every row
}

// mixEmpty follows countedAlpha, but takes a strength that a source sets to be that of an average row.
func (t *table) mixEmpty() {
	if len(t.rows) == t.height {
		return
	}
	amounts, sum := make([]float64, len(t.sources)), 0.0
	for k, c := range t.components {
		source, strength := c.source, c.strength
		if s := t.sources[source]; s.equal {
			strength = 1 + t.all.observed/float64(len(t.rows))
		} else if s.origin == fromAdjacent {
			source = t.bestGuess()
		}
		z := t.weights[k] / (strength + c.peak)
		if c.peak > 0 {
			amounts[uniformSource] += z * strength
			strength = c.peak
		}
		amounts[source] += z * strength
		sum += z
	}
	floats.Scale(1/sum, amounts)

	w := t.newWorkspace()
	defer w.release()
	t.empty = emptyMixture{amounts, make([]float64, t.width), make([]float64, t.width)}
	t.all.addCentre(t.empty.baseRate, 1, nothing, w.uniform, t.basePull(nothing))
	for i, s := range t.sources {
		if s.origin == fromUniform || s.origin == fromBaseRate || s.origin == fromPeer {
			w.addEmpty(t.empty.shared, i, -1)
		}
	}
}

func (w *workspace) addEmpty(dst []float64, source, index int) {
	w.addPooled(dst, w.empty.amounts[source], w.sources[source], index, nothing, w.empty.baseRate)
}

// emptyAlpha writes the pseudo-counts of a row without counts.
func (w *workspace) emptyAlpha(dst []float64, index int) {
	parents := len(w.parents)
	for parent := w.moveTo(index); parent < parents; parent++ {
		mean, logits := w.means.row(parent+1), w.logits.row(parent+1)
		copy(mean, w.means.row(parent))
		if parents > 1 {
			w.addEmpty(mean, poolSource(1+parent), index)
			w.addEmpty(mean, poolSource(1+parent)+1, index)
		}
		if w.regression != nil {
			copy(logits, w.logits.row(parent))
			w.addEffect(logits, parent, w.states[parent])
		}
	}
	copy(dst, w.means.row(parents))
	if w.twins != nil {
		w.addEmpty(dst, w.twinSource(), index)
		w.addEmpty(dst, w.twinSource()+1, index)
	}
	if w.regression != nil {
		predicted := w.logits.row(parents + 1)
		copy(predicted, w.logits.row(parents))
		exponentiate(predicted)
		floats.AddScaled(dst, w.empty.amounts[w.bestGuess()], predicted)
	}
}

// moveTo sets states to those of a row, and returns the first parent whose running sums no longer hold.
func (w *workspace) moveTo(index int) (changed int) {
	if w.last < 0 {
		w.startSums()
	}
	for changed = len(w.parents) - 1; ; changed-- {
		w.states[changed] = w.state(index, changed)
		if changed == 0 || w.last >= 0 && w.last/w.strides[changed-1] == index/w.strides[changed-1] {
			break
		}
	}
	w.last = index
	return changed
}

func (w *workspace) startSums() {
	parents := len(w.parents)
	w.states = model.Resized(w.states, parents)
	w.means.reset(parents+1, w.width)
	copy(w.means.row(0), w.empty.shared)
	if w.regression != nil {
		w.logits.reset(parents+2, w.width)
		copy(w.logits.row(0), w.regression.intercepts)
	}
}
