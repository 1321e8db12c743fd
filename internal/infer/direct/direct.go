// Package direct eliminates a small group of one row's gaps as it stands. Most such groups
// never recur, and their arithmetic takes a fraction of the time that a plan takes to build.
package direct

import (
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// Beyond these bounds a plan is quicker, with its vector kernels and its search for an order.
const (
	mostVariables    = 512
	mostStates       = 1 << 13 // of all variables
	cellsPerVariable = 1 << 10 // four times as many if collecting alone answers
	mostCells        = 1 << 17
)

// Solver solves one group after another. It reuses its memory, which stays under 3 MB for all but a
// variable with thousands of children.
type Solver struct {
	Tables    prune.Tables
	Maximise  bool
	MostBytes int64
	Completer *prune.Completer // if it has narrowed the domains
	Row       int              // among the completer's
	Cells     int              // that it has worked on, for its user to count and reset

	variables []variable
	local     []int32 // by node: its place among them
	factors   []factor
	axes      []axis
	states    []int32
	weights   []float64 // like states
	counting  []int32   // 0, 1, 2, ...

	// oneWay says that collecting alone answers, since at most one marginal is wanted. That variable is last.
	oneWay bool
	last   int32
	live   []liveState

	order      []int32
	separators []int32
	neighbours []uint64 // a set of variables for each
	costs      []int32  // by variable, if it came next; padded to a multiple of 4

	arena   []float64
	offsets []int32
}

// variable is a gap, and the bucket that eliminates it.
type variable struct {
	node         int32
	first, arity int32 // of its possible states, in states and weights
	step         int32 // its place in the order
	factors      int32 // the first of a list, or none
	separator    span  // the first changes fastest
	width        int32 // cells of the separator
	product      int32 // in the arena: by state, then by cell of the separator. The message follows it
	parent       int32 // the bucket that takes the message, or none
	stride       int32 // in the factor at hand, and otherwise 0
	listedBy     int32 // 1 + the step of the last bucket whose separator has it
	choice       int32
	needed       bool // by Marginals
}

// factor is a table or a message with several variables. Those with one are multiplied into its weights.
type factor struct {
	values    []float64
	axes      span
	next      int32
	isMessage bool // it has only the possible states
}

type axis struct{ variable, stride int32 }

type span struct{ from, to int32 }

func (s span) len() int32 { return s.to - s.from }

const none = -1

// Forget drops what would keep a model in memory.
func (s *Solver) Forget() {
	s.Tables = nil
	clear(s.factors[:cap(s.factors)])
}

// Collect returns the sum, or the maximum, of the product of a shape's tables over its free variables. It
// declines a group that is too large, and one whose result is too small to trust or to tell from 0.
func (s *Solver) Collect(marks *prune.Marks, shape *prune.Shape) (total float64, solved bool) {
	if !s.listVariables(marks.Graph, shape.Free) {
		return 0, false
	}
	s.listFactors(marks, shape.Tables)
	if !s.dropImpossibleStates() {
		return 0, false
	}
	total = s.sliceCertainStates()
	s.oneWay, s.last = !s.Maximise && len(shape.Wanted) <= 1, none
	if s.oneWay && len(shape.Wanted) == 1 {
		s.last = s.local[shape.Wanted[0]]
	}
	if !s.findOrder() {
		return 0, false
	}
	for i := range s.factors {
		s.place(int32(i))
	}
	for _, number := range s.order {
		total *= s.eliminate(&s.variables[number])
	}
	return total, total >= run.SmallestSafe
}

func (s *Solver) listVariables(g *prune.Graph, nodes []int32) bool {
	if len(nodes) > mostVariables {
		return false
	}
	s.local, s.variables = model.Resized(s.local, len(g.Arities)), model.Resized(s.variables, len(nodes))
	states := int32(0)
	for i, node := range nodes {
		s.local[node] = int32(i)
		s.variables[i] = variable{node: node, first: states, arity: g.Arities[node], factors: none, parent: none}
		states += g.Arities[node]
	}
	if states > mostStates {
		return false
	}
	for len(s.counting) < int(states) {
		s.counting = append(s.counting, int32(len(s.counting)))
	}
	s.states, s.weights = model.Resized(s.states, int(states)), model.Resized(s.weights, int(states))
	model.Fill(s.weights, 1)
	for i := range s.variables {
		v := &s.variables[i]
		if s.Completer != nil {
			v.arity = s.Completer.ListStates(s.statesOf(v), v.node, s.Row)
		} else {
			copy(s.statesOf(v), s.counting)
		}
	}
	return true
}

func (s *Solver) weightsOf(v *variable) []float64 { return s.weights[v.first : v.first+v.arity] }

func (s *Solver) statesOf(v *variable) []int32 { return s.states[v.first : v.first+v.arity] }

// listFactors slices the observed states out of the tables.
func (s *Solver) listFactors(marks *prune.Marks, tables []int32) {
	s.factors, s.axes = s.factors[:0], s.axes[:0]
	for _, node := range tables {
		first, cell := len(s.axes), int32(0)
		for _, member := range marks.Graph.Families[node] {
			if marks.Roles[member.Node]&prune.Observed != 0 {
				cell += int32(marks.States[member.Node]) * member.Stride
			} else {
				s.axes = append(s.axes, axis{s.local[member.Node], member.Stride})
			}
		}
		values := s.Tables.Table(int(node))[cell:]
		if len(s.axes) > first+1 {
			s.factors = append(s.factors, factor{values: values, axes: span{int32(first), int32(len(s.axes))}})
			continue
		}
		only := s.axes[first]
		s.axes = s.axes[:first]
		v := &s.variables[only.variable]
		weights := s.weightsOf(v)
		for at, state := range s.statesOf(v) {
			weights[at] *= values[state*only.stride]
		}
		s.Cells += len(weights)
	}
}

// dropImpossibleStates keeps those with weight, and reports whether each variable has some.
func (s *Solver) dropImpossibleStates() bool {
	for i := range s.variables {
		v := &s.variables[i]
		weights, states, kept := s.weightsOf(v), s.statesOf(v), int32(0)
		for at, weight := range weights {
			weights[kept], states[kept] = weight, states[at]
			kept += int32(min(magnitude(weight), 1)) // without a branch to mispredict
		}
		if kept == 0 {
			return false
		}
		v.arity = kept
	}
	return true
}

// sliceCertainStates takes the variables with one state left out of the factors.
// It returns the product of the factors that then have none.
func (s *Solver) sliceCertainStates() (constant float64) {
	constant, kept := 1.0, 0
	for i := range s.factors {
		f := &s.factors[i]
		end := f.axes.from
		for _, a := range s.axes[f.axes.from:f.axes.to] {
			if v := &s.variables[a.variable]; v.arity == 1 {
				f.values = f.values[s.states[v.first]*a.stride:]
			} else {
				s.axes[end] = a
				end++
			}
		}
		f.axes.to = end
		switch end - f.axes.from {
		case 0:
			constant *= f.values[0]
		case 1:
			only := s.axes[f.axes.from]
			v := &s.variables[only.variable]
			for at, state := range s.statesOf(v) {
				s.weights[int(v.first)+at] *= f.values[state*only.stride]
			}
		default:
			s.factors[kept] = *f
			kept++
		}
	}
	s.factors = s.factors[:kept]
	return constant
}
