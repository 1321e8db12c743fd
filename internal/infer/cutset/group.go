package cutset

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// factor is a table or a likelihood, cut down to the states that the evidence leaves.
type factor struct {
	axes  []prune.Axis // the first changes fastest
	cells []float64
	own   bool // it is the table of its first axis
}

// variable is an unobserved node. Its states are numbered among the possible ones.
type variable struct {
	node   int32
	states []int32
	wanted bool
}

// group is variables, parents first, that no factor joins to any others. Axes refer to their positions.
type group struct {
	variables []variable
	arities   []int32
	factors   []factor // a variable's table comes after those of its parents
	wanted    []int32
	joint     []int32 // the last changes fastest
}

// numbers returns 0, 1, ... up to count − 1.
func numbers(count int) []int32 {
	list := make([]int32, count)
	for i := range list {
		list[i] = int32(i)
	}
	return list
}

// partition is disjoint sets of numbers, each named by one of its members.
type partition []int32

func (p partition) find(member int32) int32 {
	for p[member] != member {
		p[member] = p[p[member]]
		member = p[member]
	}
	return member
}

// join gives the set of b the name of that of a.
func (p partition) join(a, b int32) { p[p.find(b)] = p.find(a) }

func (q *Query) possibleStates(node int32) []int32 {
	return q.Graph.PossibleStates(node, q.Shape.Domains)
}

// widen returns each sum of a cell and a state × stride, the cell changing fastest.
func widen(cells, states []int32, stride int32) []int32 {
	wider := make([]int32, 0, len(cells)*len(states))
	for _, state := range states {
		for _, cell := range cells {
			wider = append(wider, cell+state*stride)
		}
	}
	return wider
}

// restrict copies the cells of an array that the evidence leaves.
func (q *Query) restrict(array []float64, axes []prune.Axis) (f factor) {
	cells, first := []int32{0}, int32(0)
	for _, axis := range axes {
		if q.Is(int(axis.Node), prune.Observed) {
			first += int32(q.States[axis.Node]) * axis.Stride
			continue
		}
		f.axes = append(f.axes, prune.Axis{Node: axis.Node, Stride: int32(len(cells))})
		cells = widen(cells, q.possibleStates(axis.Node), axis.Stride)
	}
	f.cells = make([]float64, len(cells))
	for i, cell := range cells {
		f.cells[i] = array[first+cell]
	}
	return f
}

// factors returns those that are not constant, over nodes, and the log of all that it has divided out.
func (q *Query) factors(ctx context.Context) (factors []factor, logScale float64, err error) {
	entered := make([]bool, len(q.Roles))
	for _, node := range q.Shape.Tables {
		entered[node] = true
	}
	add := func(f factor) {
		if largest := floats.Max(f.cells); !f.own {
			logScale += math.Log(largest)
			if floats.Min(f.cells) == largest {
				return
			}
			for i := range f.cells {
				f.cells[i] /= largest
			}
		}
		factors = append(factors, f)
	}
	for _, node := range q.Graph.Order {
		if !entered[node] {
			continue
		}
		if err := budget.Yield(ctx); err != nil {
			return nil, 0, err
		}
		f := q.restrict(q.Tables.Table(node), q.Graph.Families[node])
		f.own = !q.Is(node, prune.Observed)
		add(f)
	}
	for _, node := range q.Shape.Soft {
		add(q.restrict(q.Likelihoods[node], []prune.Axis{{Node: node, Stride: 1}}))
	}
	return factors, logScale, nil
}

// groups divides factors among independent groups, and renumbers their axes. The joint lies in one group.
func (q *Query) groups(factors []factor) (groups []*group) {
	sets := partition(numbers(len(q.Roles)))
	for _, f := range factors {
		for _, axis := range f.axes {
			sets.join(f.axes[0].Node, axis.Node)
		}
	}
	for _, node := range q.Shape.Joint {
		sets.join(q.Shape.Joint[0], node)
	}
	bySet, position := make([]*group, len(sets)), make([]int32, len(sets))
	for _, f := range factors {
		node := f.axes[0].Node
		set := sets.find(node)
		if bySet[set] == nil {
			bySet[set] = new(group)
			groups = append(groups, bySet[set])
		}
		g := bySet[set]
		if f.own {
			position[node] = g.addVariable(variable{node, q.possibleStates(node), q.Is(int(node), prune.Asked)})
		}
		for i, axis := range f.axes {
			f.axes[i].Node = position[axis.Node]
		}
		g.factors = append(g.factors, f)
	}
	for _, node := range q.Shape.Joint {
		g := bySet[sets.find(node)]
		g.joint = append(g.joint, position[node])
	}
	return groups
}

func (g *group) addVariable(v variable) (position int32) {
	position = int32(len(g.variables))
	g.variables = append(g.variables, v)
	g.arities = append(g.arities, int32(len(v.states)))
	if v.wanted {
		g.wanted = append(g.wanted, position)
	}
	return position
}

// splitBarren returns the tables that sum out to 1, children first, and the other factors.
func (g *group) splitBarren() (barren, rest []factor) {
	needed := make([]bool, len(g.variables))
	for _, f := range slices.Backward(g.factors) {
		if v := f.axes[0].Node; f.own && !needed[v] && sumsToOne(f.cells, int(g.arities[v])) {
			barren = append(barren, f)
			continue
		}
		rest = append(rest, f)
		for _, axis := range f.axes {
			needed[axis.Node] = true
		}
	}
	return barren, rest
}

func sumsToOne(table []float64, arity int) bool {
	for row := range slices.Chunk(table, arity) {
		if math.Abs(floats.Sum(row)-1) > 1e-9 {
			return false
		}
	}
	return true
}

// cellOf returns the cell that some states select on these axes.
func cellOf(axes []prune.Axis, states []model.State) (cell int32) {
	for _, axis := range axes {
		cell += int32(states[axis.Node]) * axis.Stride
	}
	return cell
}
