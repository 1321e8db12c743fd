package plan

import (
	"slices"

	"github.com/bayesd/bayesd/internal/infer/prune"
)

// addOperand lays out an item of the bucket at hand.
func (b *builder) addOperand(it item) *Operand {
	b.plan.Operands = append(b.plan.Operands, Operand{Kind: it.kind, Node: it.node, Values: Nowhere, Sums: Nowhere})
	o := &b.plan.Operands[len(b.plan.Operands)-1]
	b.narrowed = it.kind != Message && len(b.states.Items) > 0
	switch it.kind {
	case Table:
		b.layOutTable(o)
	case Message:
		child := &b.plan.Buckets[it.node]
		o.Extent = b.layOut(b.elimination.Separators.List(int(it.node)))
		o.Factor, o.Values = !child.Neutral, child.Message
		if child.Distributes {
			o.Sums = child.Mass
		}
	case Weights:
		o.Extent = b.layOut([]int32{b.of(it.node)})
		o.Factor, o.Values = true, b.allocate(o.Extent)
		if b.plan.Gradient {
			o.Sums = b.allocateSums(o.Extent)
		}
	case Marginal:
		o.Extent = b.layOut([]int32{b.of(it.node)})
		o.Sums = b.allocateSums(o.Extent)
	case Utility:
		b.layOutInPlace(o, b.graph.UtilityAxes[o.Node])
	case Incoming:
		o.Extent = b.layOut(b.incomingScope())
		o.Factor, o.Values, o.Sums = true, b.allocate(o.Extent), b.allocateSums(o.Extent)
	case Joint:
		o.Extent = b.layOut(b.jointScope())
		o.Sums = b.allocateSums(o.Extent)
	}
	b.walk(o)
	return o
}

// layOut sets the strides of a dense array over some axes, and returns its size.
func (b *builder) layOut(axes []int32) int32 {
	size := int32(1)
	for _, v := range slices.Backward(axes) {
		arity := b.Arity[v]
		if b.narrowed {
			arity = b.graph.Arities[b.shape.Free[v]]
		}
		b.strides[v] = size
		size *= arity
	}
	return size
}

// layOutInPlace reads an array where it is, from the cell that the observed states select.
func (b *builder) layOutInPlace(o *Operand, axes []prune.Axis) {
	o.Extent = 1
	o.Observed.From = int32(len(b.plan.Observed))
	for _, axis := range axes {
		if v := b.of(axis.Node); v >= 0 {
			b.strides[v] = axis.Stride
			o.Extent += (b.graph.Arities[axis.Node] - 1) * axis.Stride
		} else {
			b.plan.Observed = append(b.plan.Observed, axis)
		}
	}
	o.Observed.To = int32(len(b.plan.Observed))
}

// layOutTable gathers a table's free cells, in the bucket's order, where the table or the selected
// cell differs by row, or where a far larger bucket would read them out of order.
func (b *builder) layOutTable(o *Operand) {
	o.Factor = true
	b.layOutInPlace(o, b.graph.Families[o.Node])
	if b.plan.Batched && o.Observed.Len() > 0 || !b.plan.Batched && b.repaysGathering() {
		var buffer [32]int32 // a table of under 2^31 cells has fewer axes
		free := slices.DeleteFunc(append(buffer[:0], b.axes...), func(v int32) bool { return b.strides[v] == 0 })
		o.Gathered = b.offsets(free, 0)
		b.narrowed = false
		o.Extent = b.layOut(free)
		o.Values = b.allocate(o.Extent)
		b.plan.Work += 8 * float64(o.Extent) // gathering is not vectorised
	}
	if b.plan.Batched && b.plan.Families {
		o.Sums = b.allocateSums(o.Extent)
	}
}

func (b *builder) repaysGathering() bool {
	const fewestRepeats, fewestBucketCells, mostCells = 3, 128, 1 << 16
	if b.plan.Families || b.strides[b.axes[len(b.axes)-1]] == 0 {
		return false
	}
	cells, repeats := 1.0, 1.0
	for _, v := range b.axes {
		if b.strides[v] == 0 {
			repeats *= float64(b.Arity[v])
		} else {
			cells *= float64(b.Arity[v])
		}
	}
	return repeats >= fewestRepeats && cells*repeats >= fewestBucketCells && cells <= mostCells
}

// possible returns the states that a variable's axis stands for in the operand at hand,
// or nothing if they are 0, 1, ...
func (b *builder) possible(v int32) []int32 {
	if !b.narrowed {
		return nil
	}
	return b.states.List(int(v))
}

// walk turns the strides into the operand's offsets, and clears them.
func (b *builder) walk(o *Operand) {
	runAxis, first := len(b.axes), int32(0)
	o.Run = 1
	if !b.plan.Batched { // in a batched plan, the rows are the run
		o.Across = b.strides[b.axes[runAxis-1]] == 0
		for ; runAxis > b.tileAxis; runAxis-- {
			v := b.axes[runAxis-1]
			if o.Across && b.strides[v] != 0 || !o.Across && b.strides[v] != o.Run {
				break
			}
			if states := b.possible(v); len(states) > 0 && !o.Across {
				if int(states[len(states)-1]-states[0]) >= len(states) {
					break // they are not next to each other
				}
				first += states[0] * b.strides[v]
			}
			o.Run *= b.Arity[v]
		}
	}
	o.Inner = b.offsets(b.axes[b.tileAxis:runAxis], first)
	if b.tileAxis > 0 {
		o.Outer = b.offsets(b.axes[:b.tileAxis], 0)
	}
	for _, v := range b.axes {
		b.strides[v] = 0
	}
}

// offsets lists first + Σ state × stride for each configuration of some axes, the last changing fastest.
func (b *builder) offsets(axes []int32, first int32) Span {
	from, count := len(b.plan.Indexes), 1
	for _, v := range axes {
		count *= int(b.Arity[v])
		if states := b.possible(v); len(states) > 0 {
			first += states[0] * b.strides[v]
		}
	}
	b.plan.Indexes = slices.Grow(b.plan.Indexes, count)[:from+count]
	list, done := b.plan.Indexes[from:], 1
	list[0] = first
	for _, v := range slices.Backward(axes) {
		states, earlier := b.possible(v), list[:done]
		if done == 1 && len(states) == 0 { // the usual fastest axis, for which the loops below are too short
			done = int(b.Arity[v])
			for i, stride := 1, b.strides[v]; i < done; i++ {
				list[i] = first + int32(i)*stride
			}
			continue
		}
		for position := int32(1); position < b.Arity[v]; position++ {
			shift := position * b.strides[v]
			if len(states) > 0 {
				shift = (states[position] - states[0]) * b.strides[v]
			}
			for i, next := 0, list[done:][:len(earlier)]; i < len(earlier); i++ {
				next[i] = earlier[i] + shift
			}
			done += len(earlier)
		}
	}
	return Span{int32(from), int32(from + count)}
}
