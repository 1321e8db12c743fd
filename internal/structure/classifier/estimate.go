package classifier

import (
	"math"
	"slices"
)

// estimate is the node's distribution given some of its parents.
type estimate struct {
	byClass, pooled []float64 // by cell: given the class too, and not
	// The same for the cell of each entry, without one of its rows.
	leftByClass []float64 // by class and entry
	leftPooled  []float64
}

// smoothing says how counts become an estimate.
type smoothing struct {
	width, classWidth float64 // see variable.decay
	strength          float64 // of the prior of each row
	pooling           float64 // of that prior's centre: the share of the pooled estimate, against that with a parent less
}

// estimator makes the estimate with one parent more than the last.
type estimator struct {
	*table
	label          *variable
	axes           []axis
	shares         []float64
	last           estimate
	counts, pooled []float64
	places         []place // by entry, within its class

	smoothing
	smoothByClass, smoothPooled smoothed
	byWidth                     map[float64][2]smoothed
}

// estimateLevels computes the ratios of each level from the counts, each level backing off to the one before.
func (t *table) estimateLevels(counts []float64, label *variable) {
	node := t.axes[0]
	shares := node.shares()
	total := BaseRatePrior * float64(node.states)
	for _, count := range node.counts {
		total += count
	}
	last := estimate{byClass: slices.Repeat(shares, t.classes), pooled: shares}
	for _, entry := range t.entries {
		taken := min(1, entry.count)
		last.leftPooled = append(last.leftPooled, (node.counts[entry.cell%node.states]-taken+BaseRatePrior)/(total-taken))
	}
	last.leftByClass = slices.Repeat(last.leftPooled, t.classes)
	size := 1
	for depth, a := range t.axes {
		size *= a.length
		e := &estimator{table: t, label: label, axes: t.axes[:depth+1], shares: shares, last: last}
		e.collect(counts, size)
		e.chooseSmoothing()
		last = e.estimate()
		t.levels = append(t.levels, e.level(last))
	}
	t.logBase = make([]float64, t.size)
	for cell, probability := range last.pooled {
		t.logBase[cell] = math.Log(probability)
	}
}

// collect sums the table's counts into those with so many cells a class.
func (e *estimator) collect(counts []float64, size int) {
	e.counts, e.pooled = make([]float64, e.classes*size), make([]float64, size)
	fold(e.counts, counts, e.classes)
	fold(e.pooled, e.counts, 1)
	e.places = make([]place, len(e.entries))
	for i, entry := range e.entries {
		cell := entry.cell % size
		e.places[i] = place{cell / len(e.shares), cell % len(e.shares)}
	}
	e.byWidth = map[float64][2]smoothed{}
}

// apply smooths the counts as e.smoothing says.
func (e *estimator) apply() {
	both, found := e.byWidth[e.width]
	if !found {
		both = [2]smoothed{smooth(e.counts, e.axes, e.shares, e.width), smooth(e.pooled, e.axes, e.shares, e.width)}
		e.byWidth[e.width] = both
	}
	e.smoothByClass, e.smoothPooled = both[0].acrossClasses(e.label, e.label.decay(e.classWidth)), both[1]
}

// chooseSmoothing raises the node's leave-one-out likelihood, one setting at a time.
func (e *estimator) chooseSmoothing() {
	e.smoothing = smoothing{width: 0.08, classWidth: 0.04, strength: 2, pooling: 0.5}
	best := e.leftOutLikelihood()
	climb := func(setting *float64, factor, least, most float64) {
		for _, step := range []float64{factor, 1 / factor} {
			start := *setting
			for next := start * step; least <= next && next <= most; next *= step {
				before := *setting
				*setting = next
				likelihood := e.leftOutLikelihood()
				if likelihood <= best {
					*setting = before
					break
				}
				best = likelihood
			}
			if *setting != start {
				return
			}
		}
	}
	if slices.ContainsFunc(e.axes, axis.ordered) {
		climb(&e.width, 2, 0.015, 0.4)
	}
	if e.label.ordered() {
		climb(&e.classWidth, 2, 0.015, 0.4)
	}
	climb(&e.strength, 3, 0.5, 200)
	if len(e.axes) > 1 {
		climb(&e.pooling, 1.8, 0.1, 0.95)
	}
	if slices.ContainsFunc(e.axes, axis.ordered) {
		e.width *= 1.5 // a ratio of two densities is best smoother than either
	}
	e.apply()
}

func (e *estimator) leftOutLikelihood() (sum float64) {
	e.apply()
	product := 1.0 // of the many entries of one row, which spares their logarithms
	for i, entry := range e.entries {
		probability := e.leftByClass(i, entry.class, min(1, entry.count), e.leftPooled(i))
		switch {
		case entry.count != 1:
			sum += entry.count * math.Log(probability)
		case product < 1e-100:
			sum += math.Log(product)
			product = probability
		default:
			product *= probability
		}
	}
	return sum + math.Log(product)
}

func (e *estimator) leftPooled(entry int) float64 {
	if len(e.axes) == 1 {
		return e.last.leftPooled[entry]
	}
	return e.smoothPooled.mean(e.places[entry], min(1, e.entries[entry].count), e.last.leftPooled[entry], e.strength)
}

func (e *estimator) leftByClass(entry, class int, taken, pooled float64) float64 {
	at := e.places[entry]
	at.row += class * len(e.smoothPooled.totals)
	centre := e.pooling*pooled + (1-e.pooling)*e.last.leftByClass[class*len(e.entries)+entry]
	return e.smoothByClass.mean(at, taken, centre, e.strength)
}

func (e *estimator) estimate() estimate {
	next := estimate{byClass: make([]float64, 0, len(e.counts)), pooled: e.shares}
	states, rows, lastRows := len(e.shares), len(e.smoothPooled.totals), len(e.last.pooled)/len(e.shares)
	if len(e.axes) > 1 {
		next.pooled = make([]float64, 0, len(e.pooled))
		for row := range rows {
			for state, centre := range part(e.last.pooled, row%lastRows, lastRows) {
				next.pooled = append(next.pooled, e.smoothPooled.mean(place{row, state}, 0, centre, e.strength))
			}
		}
	}
	for class := range e.classes {
		for row := range rows {
			for state, last := range e.last.byClass[(class*lastRows+row%lastRows)*states:][:states] {
				centre := e.pooling*next.pooled[row*states+state] + (1-e.pooling)*last
				next.byClass = append(next.byClass, e.smoothByClass.mean(place{class*rows + row, state}, 0, centre, e.strength))
			}
		}
	}
	lent := make([]float64, e.classes) // by distance: how much of a row went to another class
	for distance := range lent {
		lent[distance] = math.Pow(e.label.decay(e.classWidth), float64(distance))
	}
	next.leftPooled, next.leftByClass = make([]float64, len(e.entries)), make([]float64, len(e.last.leftByClass))
	for i, entry := range e.entries {
		next.leftPooled[i] = e.leftPooled(i)
		for class := range e.classes {
			taken := min(1, entry.count) * lent[max(class-entry.class, entry.class-class)]
			next.leftByClass[class*len(e.entries)+i] = e.leftByClass(i, class, taken, next.leftPooled[i])
		}
	}
	return next
}

func (e *estimator) level(of estimate) *level {
	l := &level{size: len(of.pooled), ratios: make([]float64, len(of.byClass))}
	l.shifts = make([]float64, len(of.leftByClass))
	for class := range e.classes {
		ratios, shifts := part(l.ratios, class, e.classes), part(l.shifts, class, e.classes)
		for cell, probability := range part(of.byClass, class, e.classes) {
			ratios[cell] = math.Log(probability / of.pooled[cell])
		}
		for i, probability := range part(of.leftByClass, class, e.classes) {
			at := e.places[i]
			shifts[i] = math.Log(probability/of.leftPooled[i]) - ratios[at.row*len(e.shares)+at.state]
		}
	}
	return l
}
