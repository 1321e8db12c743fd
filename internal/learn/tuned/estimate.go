package tuned

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Entry is a cell with a count.
type Entry struct {
	Class, Cell int // the cell within its class
	Count       float64
}

// Level is what the node says of the class, given only its first few other parents.
type Level struct {
	Ratios []float64 // log P(x | class, parents) − log P(x | parents)
	Shifts []float64 // by class and entry: how the ratio changes when one of the entry's rows is left out
}

// Estimate is a family's counts, smoothed.
type Estimate struct {
	Entries []Entry
	Levels  []Level   // by the number of other parents
	LogBase []float64 // log P(x | all other parents)
}

// distribution is that of the node given some of its parents.
type distribution struct {
	byClass, pooled []float64 // by cell: given the class too, and not
	// The same for the cell of each entry, without one of its rows.
	leftByClass []float64 // by entry, and the classes that estimator.compared gives
	leftPooled  []float64
}

// smoothing says how counts become an estimate.
type smoothing struct {
	width, classWidth float64 // see Axis.decay
	strength          float64 // of the prior of each row
	pooling           float64 // of that prior's centre: the share of the pooled estimate, against that with a parent less
}

// estimator makes the distribution with one parent more than the last.
type estimator struct {
	Family         // up to that parent
	entries        []Entry
	compared       int // for so many classes an entry is left out: its own, and those after it in a circle
	shares         []float64
	last           distribution
	counts, pooled []float64
	places         []place // by entry, within its class

	smoothing
	smoothByClass, smoothPooled smoothed
	byWidth                     map[float64][2]smoothed
}

// Estimate smooths counts, each level backing off to the one before. The shifts take time and memory for each class.
func (f Family) Estimate(counts []float64, withShifts bool) Estimate {
	e := f.newEstimator(counts, withShifts)
	result := Estimate{Entries: e.entries}
	for depth := range f.Axes {
		e.Axes = f.Axes[:depth+1]
		e.collect(counts)
		e.chooseSmoothing()
		e.last = e.distribution()
		level := Level{Ratios: e.ratios()}
		if withShifts {
			level.Shifts = e.shifts(level.Ratios)
		}
		result.Levels = append(result.Levels, level)
	}
	result.LogBase = make([]float64, len(e.last.pooled))
	for cell, probability := range e.last.pooled {
		result.LogBase[cell] = quickLog(probability)
	}
	return result
}

// newEstimator starts from the node's base rate.
func (f Family) newEstimator(counts []float64, withShifts bool) *estimator {
	size, states := f.Size(), f.Axes[0].States
	e := &estimator{Family: f, compared: 1}
	if withShifts {
		e.compared = f.Class.States
	}
	byState := slices.Repeat([]float64{BaseRatePrior}, states)
	for cell, count := range counts {
		if count > 0 {
			e.entries = append(e.entries, Entry{cell / size, cell % size, count})
			byState[cell%states] += count
		}
	}
	total := floats.Sum(byState)
	e.shares = floats.ScaleTo(make([]float64, states), 1/total, byState)
	e.last = distribution{byClass: slices.Repeat(e.shares, f.Class.States), pooled: e.shares}
	for _, entry := range e.entries {
		taken := min(1, entry.Count)
		share := (byState[entry.Cell%states] - taken) / (total - taken)
		e.last.leftPooled = append(e.last.leftPooled, share)
		for range e.compared {
			e.last.leftByClass = append(e.last.leftByClass, share)
		}
	}
	return e
}

// collect sums the table's counts into those of the parents so far.
func (e *estimator) collect(counts []float64) {
	size := e.Size()
	e.counts, e.pooled = make([]float64, e.Class.States*size), make([]float64, size)
	Fold(e.counts, counts, e.Class.States)
	Fold(e.pooled, e.counts, 1)
	e.places = make([]place, len(e.entries))
	for i, entry := range e.entries {
		cell := entry.Cell % size
		e.places[i] = place{cell / len(e.shares), cell % len(e.shares)}
	}
	e.byWidth = map[float64][2]smoothed{}
}

// apply smooths the counts as e.smoothing says.
func (e *estimator) apply() {
	both, found := e.byWidth[e.width]
	if !found {
		both = [2]smoothed{smooth(e.counts, e.Axes, e.shares, e.width), smooth(e.pooled, e.Axes, e.shares, e.width)}
		e.byWidth[e.width] = both
	}
	e.smoothByClass, e.smoothPooled = both[0].acrossClasses(e.Class, e.Class.decay(e.classWidth)), both[1]
}

// chooseSmoothing raises the node's leave-one-out likelihood, one setting at a time.
func (e *estimator) chooseSmoothing() {
	e.smoothing = smoothing{width: 0.08, classWidth: 0.04, strength: 2, pooling: 0.5}
	best := e.leftOutLikelihood()
	ordered := slices.ContainsFunc(e.Axes, func(a Axis) bool { return a.Ordered })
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
	if ordered {
		climb(&e.width, 2, 0.015, 0.4)
	}
	if e.Class.Ordered {
		climb(&e.classWidth, 2, 0.015, 0.4)
	}
	climb(&e.strength, 3, 0.5, 200)
	if len(e.Axes) > 1 {
		climb(&e.pooling, 1.8, 0.1, 0.95)
	}
	if ordered {
		e.width *= 1.5 // a ratio of two densities is best smoother than either
	}
	e.apply()
}

func (e *estimator) leftOutLikelihood() (sum float64) {
	e.apply()
	const mostMultiplied, tiny = 8, 1e-100
	product := 1.0 // of the many entries of few rows, which spares their logarithms
	for i, entry := range e.entries {
		probability := e.leftByClass(i, 0, min(1, entry.Count), e.leftPooled(i))
		rows := int(entry.Count)
		if rows > mostMultiplied || float64(rows) != entry.Count {
			sum += entry.Count * quickLog(probability)
			continue
		}
		for range rows {
			product *= probability
			if product < tiny {
				sum, product = sum+quickLog(product), 1
			}
		}
	}
	return sum + quickLog(product)
}

func (e *estimator) leftPooled(entry int) float64 {
	if len(e.Axes) == 1 {
		return e.last.leftPooled[entry]
	}
	return e.smoothPooled.mean(e.places[entry], min(1, e.entries[entry].Count), e.last.leftPooled[entry], e.strength)
}

// leftByClass is for the class that is so many after the entry's own.
func (e *estimator) leftByClass(entry, after int, taken, pooled float64) float64 {
	at := e.places[entry]
	at.row += e.classAfter(entry, after) * len(e.smoothPooled.totals)
	centre := e.pooling*pooled + (1-e.pooling)*e.last.leftByClass[entry*e.compared+after]
	return e.smoothByClass.mean(at, taken, centre, e.strength)
}

func (e *estimator) classAfter(entry, after int) int {
	class := e.entries[entry].Class + after
	if class >= e.Class.States {
		return class - e.Class.States
	}
	return class
}

func (e *estimator) distribution() distribution {
	next := distribution{byClass: make([]float64, 0, len(e.counts)), pooled: e.shares}
	states, rows, lastRows := len(e.shares), len(e.smoothPooled.totals), len(e.last.pooled)/len(e.shares)
	if len(e.Axes) > 1 {
		next.pooled = make([]float64, 0, len(e.pooled))
		for row := range rows {
			for state, centre := range e.last.pooled[row%lastRows*states:][:states] {
				next.pooled = append(next.pooled, e.smoothPooled.mean(place{row, state}, 0, centre, e.strength))
			}
		}
	}
	for class := range e.Class.States {
		for row := range rows {
			for state, last := range e.last.byClass[(class*lastRows+row%lastRows)*states:][:states] {
				centre := e.pooling*next.pooled[row*states+state] + (1-e.pooling)*last
				next.byClass = append(next.byClass, e.smoothByClass.mean(place{class*rows + row, state}, 0, centre, e.strength))
			}
		}
	}
	lent := make([]float64, e.Class.States) // by distance: how much of a row went to another class
	for distance := range lent {
		lent[distance] = math.Pow(e.Class.decay(e.classWidth), float64(distance))
	}
	next.leftPooled, next.leftByClass = make([]float64, len(e.entries)), make([]float64, len(e.last.leftByClass))
	for i, entry := range e.entries {
		next.leftPooled[i] = e.leftPooled(i)
		for after := range e.compared {
			class := e.classAfter(i, after)
			taken := min(1, entry.Count) * lent[max(class-entry.Class, entry.Class-class)]
			next.leftByClass[i*e.compared+after] = e.leftByClass(i, after, taken, next.leftPooled[i])
		}
	}
	return next
}

func (e *estimator) ratios() []float64 {
	ratios := make([]float64, 0, len(e.last.byClass))
	for byClass := range slices.Chunk(e.last.byClass, len(e.last.pooled)) {
		for cell, probability := range byClass {
			ratios = append(ratios, quickLog(probability/e.last.pooled[cell]))
		}
	}
	return ratios
}

func (e *estimator) shifts(ratios []float64) []float64 {
	shifts := make([]float64, len(e.last.leftByClass))
	for i, at := range e.places {
		for after := range e.compared {
			class := e.classAfter(i, after)
			left := quickLog(e.last.leftByClass[i*e.compared+after] / e.last.leftPooled[i])
			shifts[class*len(e.entries)+i] = left - ratios[class*len(e.last.pooled)+at.row*len(e.shares)+at.state]
		}
	}
	return shifts
}
