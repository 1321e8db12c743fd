package plan

import (
	"slices"

	"github.com/bayesd/bayesd/internal/infer/prune"
)

// addOperand lays out an item of the bucket at hand.
func (b *builder) addOperand(bucket *Bucket, it *item) *Operand {
	b.plan.Operands = append(b.plan.Operands, Operand{})
	o := &b.plan.Operands[len(b.plan.Operands)-1]
	o.Kind, o.Node, o.Values, o.Sums = it.kind, it.node, Nowhere, Nowhere
	b.first = 0
	switch it.kind {
	case Table:
		b.layOutTable(bucket, o)
	case Message:
		child := &b.plan.Buckets[it.node]
		o.Factor, o.Values, o.Extent = !child.Neutral, child.Message, child.Width
		if child.Distributes {
			o.Sums = child.Mass
		}
		if int(child.Width) == bucket.Size() && b.isOneRow() { // it has all the axes
			o.Run, o.Inner = child.Width, Span{0, 1}
			return o
		}
		b.layOutPossible(b.elimination.Separators.List(int(it.node)))
	case Weights:
		o.Extent = b.layOut([]int32{b.of(it.node)})
		o.Factor, o.Values = true, b.allocate(o.Extent)
		if b.plan.Gradient {
			o.Sums = b.allocateSums(o.Extent)
		}
	case Marginal:
		b.layOutMarginal(bucket, o)
		return o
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

// isOneRow reports whether the bucket at hand is a single tile, for a single row.
func (b *builder) isOneRow() bool { return b.tileAxis == 0 && !b.plan.Batched }

// layOutMarginal gives each state of the bucket's variable runs of its own, unless the plan is batched.
func (b *builder) layOutMarginal(bucket *Bucket, o *Operand) {
	v := b.of(o.Node)
	o.Extent = b.graph.Arities[o.Node]
	o.Sums = b.allocateSums(o.Extent)
	b.setStride(v, 1)
	if !b.isOneRow() || bucket.Outlet {
		b.walk(o)
		return
	}
	o.Across, o.Run, o.Inner = true, bucket.Width, b.offsets(b.axes[:1], b.first)
	b.strides[v] = 0
}

// setStride enters an axis of an array that has cells for all states, the impossible ones too.
func (b *builder) setStride(v, stride int32) {
	spacing := b.spacings[v]
	b.first += spacing.lowest * stride
	b.strides[v] = spacing.gap * stride
}

// layOut sets the strides of a dense array over all states of some axes, and returns its size.
func (b *builder) layOut(axes []int32) int32 {
	size := int32(1)
	for _, v := range slices.Backward(axes) {
		b.setStride(v, size)
		size *= b.graph.Arities[b.shape.Free[v]]
	}
	return size
}

// layOutPossible is layOut for an array that has cells only for possible states.
func (b *builder) layOutPossible(axes []int32) int32 {
	size, strides, arities := int32(1), b.strides, b.Arity
	for _, v := range slices.Backward(axes) {
		strides[v] = size
		size *= arities[v]
	}
	return size
}

// layOutInPlace reads an array where it is, from the cell that the observed states select.
func (b *builder) layOutInPlace(o *Operand, axes []prune.Axis) {
	o.Extent = 1
	o.Observed.From = int32(len(b.plan.Observed))
	for _, axis := range axes {
		if v := b.of(axis.Node); v >= 0 {
			b.setStride(v, axis.Stride)
			o.Extent += (b.graph.Arities[axis.Node] - 1) * axis.Stride
		} else {
			b.plan.Observed = append(b.plan.Observed, axis)
		}
	}
	o.Observed.To = int32(len(b.plan.Observed))
}

// layOutTable gathers a table's free cells, in the bucket's order, where the selected
// cell differs by row, or where a far larger bucket would read them out of order.
func (b *builder) layOutTable(bucket *Bucket, o *Operand) {
	o.Factor = true
	b.layOutInPlace(o, b.graph.Families[o.Node])
	if b.plan.Batched && o.Observed.Len() > 0 || !b.plan.Batched && b.repaysGathering(bucket) {
		var buffer [32]int32 // a table of under 2^31 cells has fewer axes
		free := slices.DeleteFunc(append(buffer[:0], b.axes...), func(v int32) bool { return b.strides[v] == 0 })
		o.Gathered = b.offsets(free, b.first)
		b.first = 0
		o.Extent = b.layOutPossible(free)
		o.Values = b.allocate(o.Extent)
		b.plan.Work += 8 * float64(o.Extent) // gathering is not vectorised
	}
	if b.plan.Batched && b.plan.Families {
		o.Sums = b.allocateSums(o.Extent)
	}
}

func (b *builder) repaysGathering(bucket *Bucket) bool {
	const fewestRepeats, fewestBucketCells, mostCells = 3, 128, 1 << 16
	if bucket.Size() < fewestBucketCells || b.plan.Families || b.strides[b.axes[len(b.axes)-1]] == 0 {
		return false
	}
	cells := 1
	for _, v := range b.axes {
		if b.strides[v] != 0 {
			cells *= int(b.Arity[v])
		}
	}
	return bucket.Size() >= fewestRepeats*cells && cells <= mostCells
}

// walk turns the strides into the operand's offsets, and clears them.
func (b *builder) walk(o *Operand) {
	strides, arities, inner := b.strides, b.Arity, b.axes[b.tileAxis:]
	run := int32(1)
	if !b.plan.Batched { // in a batched plan, the rows are the run
		step := int32(1)
		if strides[inner[len(inner)-1]] == 0 {
			o.Across, step = true, 0
		}
		for last := len(inner) - 1; last >= 0 && strides[inner[last]] == step*run; last-- {
			run *= arities[inner[last]]
			inner = inner[:last]
		}
	}
	o.Run, o.Inner = run, b.offsets(inner, b.first)
	if b.tileAxis > 0 {
		o.Outer = b.offsets(b.axes[:b.tileAxis], 0)
	}
	for _, v := range b.axes {
		strides[v] = 0
	}
}

// counted is how many of a plan's first Indexes are 0, 1, 2, ... Most short lists of offsets are among them.
const counted = 32

// offsets lists first + Σ state × stride for each configuration of some axes, the last changing fastest.
func (b *builder) offsets(axes []int32, first int32) Span {
	strides, arities := b.strides, b.Arity
	count, consecutive := int32(1), true
	for _, v := range slices.Backward(axes) {
		consecutive = consecutive && strides[v] == count
		count *= arities[v]
	}
	if consecutive && first+count <= counted {
		return Span{first, first + count}
	}
	from := len(b.plan.Indexes)
	if from+int(count) > cap(b.plan.Indexes) { // append would move them more often, to fresh pages each time
		b.plan.Indexes = slices.Grow(b.plan.Indexes, int(count)+min(3*from, 1<<20))
	}
	b.plan.Indexes = b.plan.Indexes[:from+int(count)]
	list, done := b.plan.Indexes[from:], 1
	list[0] = first
	for _, v := range slices.Backward(axes) {
		end := done * int(arities[v])
		if stride := strides[v]; stride >= 0 {
			shift(list[done:end], list, stride)
		} else {
			states := b.shape.Domains.States(b.shape.Free[v])
			for i, state := range states[1:] {
				shift(list[(i+1)*done:][:done], list, (states[0]-state)*stride)
			}
		}
		done = end
	}
	return Span{int32(from), int32(from) + count}
}

// shift sets dst to src + by, an element at a time, so src may run on into dst.
func shift(dst, src []int32, by int32) {
	src = src[:len(dst)]
	for i := range dst {
		dst[i] = src[i] + by
	}
}
