package direct

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

func (s *Solver) separatorOf(v *variable) []int32 {
	return s.separators[v.separator.from:v.separator.to]
}

// productOf returns the cells of a bucket, which without a separator are its weights.
func (s *Solver) productOf(v *variable) []float64 {
	if v.width == 1 {
		return s.weightsOf(v)
	}
	return s.arena[v.product:][:v.arity*v.width]
}

func (s *Solver) messageOf(v *variable) []float64 {
	return s.arena[v.product+v.arity*v.width:][:v.width]
}

func (s *Solver) massOf(v *variable) []float64 {
	return s.arena[v.product+(v.arity+1)*v.width:][:v.width]
}

// place gives a factor to the bucket of the first of its variables, and returns that. Those with the fewest axes lead.
func (s *Solver) place(index int32) int32 {
	f := &s.factors[index]
	first := s.axes[f.axes.from].variable
	for _, a := range s.axes[f.axes.from+1 : f.axes.to] {
		if s.variables[a.variable].step < s.variables[first].step {
			first = a.variable
		}
	}
	link := &s.variables[first].factors
	for *link != none && s.factors[*link].axes.len() < f.axes.len() {
		link = &s.factors[*link].next
	}
	f.next, *link = *link, index
	return first
}

// eliminate sends a bucket's message. It returns that of a root, and otherwise 1. The separator is listed
// again as the factors bring in its variables, so that each product spans only those of the factors so far.
func (s *Solver) eliminate(v *variable) float64 {
	message := s.messageOf(v)
	v.separator.to = v.separator.from
	for index, width := v.factors, 0; index != none; index = s.factors[index].next {
		f := &s.factors[index]
		s.widen(v, f)
		offsets, stride := s.align(v, f)
		switch {
		case !s.oneWay || f.next != none:
			s.multiply(v, f, offsets, stride, width)
		case width == 0:
			sumWeighted(message, f.values, offsets, s.liveStates(v, f, stride))
		default:
			sumProducts(message, s.productOf(v), width, f.values, offsets, s.liveStates(v, f, stride))
		}
		width = len(offsets)
	}
	if !s.oneWay || v.factors == none {
		s.fold(message, s.productOf(v))
	}
	switch separator := s.separatorOf(v); len(separator) {
	case 0:
		return message[0]
	case 1:
		v.parent = separator[0]
		weights := s.weightsOf(&s.variables[v.parent])
		for state, x := range message {
			weights[state] *= x
		}
	default:
		s.factors = append(s.factors, s.factorOver(separator, message))
		v.parent = s.place(int32(len(s.factors) - 1))
	}
	return 1
}

func (s *Solver) factorOver(separator []int32, values []float64) factor {
	first, stride := int32(len(s.axes)), int32(1)
	for _, number := range separator {
		s.axes = append(s.axes, axis{number, stride})
		stride *= s.variables[number].arity
	}
	return factor{values: values, axes: span{first, int32(len(s.axes))}, isMessage: true}
}

// widen adds a factor's variables to a bucket's separator, as its slowest.
func (s *Solver) widen(v *variable, f *factor) {
	v.listedBy = 1 + v.step
	for _, a := range s.axes[f.axes.from:f.axes.to] {
		if other := &s.variables[a.variable]; other.listedBy != v.listedBy {
			other.listedBy = v.listedBy
			s.separators[v.separator.to] = a.variable
			v.separator.to++
		}
	}
}

// indexesIn returns where a factor has the possible states of a variable.
func (s *Solver) indexesIn(f *factor, v *variable) []int32 {
	if f.isMessage {
		return s.counting[:v.arity]
	}
	return s.statesOf(v)
}

// align returns a factor's offset for each cell of a bucket's separator, and its stride along the bucket's variable.
func (s *Solver) align(v *variable, f *factor) (offsets []int32, stride int32) {
	for _, a := range s.axes[f.axes.from:f.axes.to] {
		s.variables[a.variable].stride = a.stride
	}
	s.offsets = model.Resized(s.offsets, int(v.width))
	offsets, size := s.offsets, 1
	offsets[0] = 0
	for _, number := range s.separatorOf(v) {
		other := &s.variables[number]
		indexes := s.indexesIn(f, other)
		repeat(offsets, size, indexes, other.stride)
		size *= len(indexes)
		other.stride = 0
	}
	stride, v.stride = v.stride, 0
	return offsets[:size], stride
}

// repeat puts a slower axis before the first so many offsets.
func repeat(offsets []int32, size int, indexes []int32, stride int32) {
	if size == 1 {
		for i, index := range indexes {
			offsets[i] = index * stride
		}
		return
	}
	from := offsets[:size]
	for i := len(indexes) - 1; i >= 0; i-- {
		to, shift := offsets[i*size:][:size], indexes[i]*stride
		for cell, offset := range from {
			to[cell] = offset + shift
		}
	}
}

// Choose follows maximising. It gives each variable of the group its state at the maximum.
func (s *Solver) Choose(write func(node int32, state model.State)) {
	for _, number := range slices.Backward(s.order) {
		v := &s.variables[number]
		cell, stride := int32(0), int32(1)
		for _, other := range s.separatorOf(v) {
			cell += s.variables[other].choice * stride
			stride *= s.variables[other].arity
		}
		product, best := s.productOf(v), s.messageOf(v)[cell]
		for v.choice = 0; product[cell] != best; cell += v.width {
			v.choice++
		}
		write(v.node, model.State(s.states[v.first+v.choice]))
	}
}

// Marginals follows summing. It writes those of some nodes of the group where they are wanted, over zeros.
func (s *Solver) Marginals(nodes []int32, wanted func(node int32) []float64) {
	for _, node := range nodes {
		for number := s.local[node]; number != none && !s.variables[number].needed; {
			s.variables[number].needed = true
			number = s.variables[number].parent
		}
	}
	for _, number := range slices.Backward(s.order) {
		if v := &s.variables[number]; v.needed && v.parent != none {
			s.distribute(v)
		}
	}
	for _, node := range nodes {
		v := &s.variables[s.local[node]]
		marginal, product := wanted(node), s.productOf(v)
		for i, state := range s.statesOf(v) {
			marginal[state] = model.Sum(product[i*int(v.width):][:v.width])
		}
		model.Normalise(marginal, marginal)
	}
}

// distribute makes a bucket's cells proportional to their posterior, as its parent's are.
func (s *Solver) distribute(v *variable) {
	parent, mass := &s.variables[v.parent], s.massOf(v)
	clear(mass)
	f := s.factorOver(s.separatorOf(v), mass)
	offsets, stride := s.align(parent, &f)
	above := s.productOf(parent)
	for state := range parent.arity {
		for cell, offset := range offsets {
			mass[state*stride+offset] += above[int(state)*len(offsets)+cell]
		}
	}
	product := s.productOf(v)
	for cell, total := range s.messageOf(v) {
		for at := cell; at < len(product) && total > 0; at += len(mass) {
			product[at] = product[at] / total * mass[cell]
		}
	}
	s.Cells += len(above) + len(product)
}
