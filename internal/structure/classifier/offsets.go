package classifier

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// shapes are functions of one axis's states. Without values, each state has a coefficient of its own.
type shapes struct {
	length, count int
	values        []float64 // by shape and state
}

// newShapes gives an ordered axis a straight line in its numbers, and so many cosines of falling size in its ranks.
func newShapes(a axis, cosines int) shapes {
	if !a.ordered() {
		return shapes{length: a.length, count: a.length}
	}
	const mostDeviations = 4
	s := shapes{length: a.length, count: 1 + min(cosines, a.states-1)}
	s.values = make([]float64, s.count*s.length)
	mean, deviation := stat.PopMeanStdDev(a.numbers, a.counts)
	for state, number := range a.numbers {
		if score := (number - mean) / deviation; !math.IsNaN(score) {
			s.values[state] = max(-mostDeviations, min(mostDeviations, score))
		}
		rank := (float64(state) + 0.5) / float64(a.states)
		for k := 1; k < s.count; k++ {
			s.values[k*s.length+state] = 1.5 * math.Cos(math.Pi*float64(k)*rank) / math.Pow(float64(k), 1.5)
		}
	}
	return s
}

// offsets is a sum of products of shapes, one of each axis, whose coefficients have a normal prior.
type offsets struct {
	axes   []shapes    // the fastest first
	stages [][]float64 // the coefficients, and what they become as one axis after another is expanded

	usualVariance float64   // of that prior, before the rows have been seen
	variance      float64   // as they show it
	curvatures    []float64 // of the loss, by coefficient
	steps         []float64 // by coefficient: the unit in which it is optimised
	first         int       // of all tables' coefficients
}

func newOffsets(axes []axis, label *variable) *offsets {
	o := &offsets{}
	cosines := 4
	if len(axes) > 1 {
		cosines = 2
	}
	for _, a := range axes {
		o.axes = append(o.axes, newShapes(a, cosines))
	}
	classes := shapes{length: label.states, count: label.states}
	if label.states > maxNumberedClasses && label.ordered() {
		classes = newShapes(axis{label, label.states}, 4)
	}
	o.axes = append(o.axes, classes)
	size := 1
	for _, a := range o.axes {
		size *= a.count
	}
	stage := make([]float64, size)
	o.stages = append(o.stages, stage)
	for _, a := range o.axes {
		if a.values != nil {
			stage = make([]float64, len(stage)/a.count*a.length)
		}
		o.stages = append(o.stages, stage)
	}
	o.curvatures, o.steps = make([]float64, size), make([]float64, size)
	return o
}

func (o *offsets) coefficients() []float64 { return o.stages[0] }
func (o *offsets) cells() []float64        { return o.stages[len(o.axes)] }

// determined counts the coefficients, each by the share that the rows have in it, against the prior.
func (o *offsets) determined() (count float64) {
	for _, curvature := range o.curvatures {
		count += curvature / (curvature + 1/o.variance)
	}
	return count
}

// pair calls visit with each shape of an axis, the coefficients that it has, and the cells that they go to.
func (s shapes) pair(stride int, coefficients, cells []float64, visit func(shape, coefficients, cells []float64)) {
	for outer := range len(cells) / (stride * s.length) {
		block := cells[outer*s.length*stride:][:s.length*stride]
		for k := range s.count {
			visit(s.values[k*s.length:][:s.length], coefficients[(outer*s.count+k)*stride:][:stride], block)
		}
	}
}

// set computes the cells from all tables' coefficients, in their steps.
func (o *offsets) set(x []float64) {
	floats.MulTo(o.coefficients(), o.steps, x[o.first:][:len(o.steps)])
	stride := 1
	for i, a := range o.axes {
		if a.values != nil {
			clear(o.stages[i+1])
			a.pair(stride, o.stages[i], o.stages[i+1], addShape)
		}
		stride *= a.length
	}
}

func addShape(shape, coefficients, cells []float64) {
	if len(coefficients) == 1 {
		floats.AddScaled(cells, coefficients[0], shape)
		return
	}
	for state, value := range shape {
		floats.AddScaled(cells[state*len(coefficients):][:len(coefficients)], value, coefficients)
	}
}

// project is the transpose of set: it turns derivatives by the cells into those by the coefficients. For second
// derivatives the shapes are squared.
func (o *offsets) project(squared bool) {
	stride := len(o.cells())
	for i, a := range slices.Backward(o.axes) {
		stride /= a.length
		if a.values == nil {
			continue
		}
		if squared {
			a.values = floats.MulTo(make([]float64, len(a.values)), a.values, a.values)
		}
		clear(o.stages[i])
		a.pair(stride, o.stages[i], o.stages[i+1], projectShape)
	}
}

func projectShape(shape, coefficients, cells []float64) {
	if len(coefficients) == 1 {
		coefficients[0] = floats.Dot(cells, shape)
		return
	}
	for state, value := range shape {
		floats.AddScaled(coefficients, value, cells[state*len(coefficients):][:len(coefficients)])
	}
}
