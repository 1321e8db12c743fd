package plan

import (
	"context"
	"math"
	"math/bits"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/model"
)

// builder lays out the plan for an elimination, bucket by bucket.
type builder struct {
	*variables
	elimination *order.Elimination
	plan        Plan
	sums        int // arena cells given to sums
	spare       int // arena cells that products may still take

	step   []int32 // by variable: the number of its bucket
	outlet int32   // the number of the bucket that takes all that is left over the outgoing variables
	latest []int32 // by bucket: 1 + the last of its items, or 0
	items  []item

	// Of the bucket at hand.
	axes     []int32 // its variables, the last changing fastest
	tileAxis int     // the first of axes that lies within a tile

	// Of the operand at hand.
	strides []int32 // by variable: the distance between possible states, negative if they are uneven; otherwise all 0
	first   int32   // the cell of the lowest possible states
}

// item is an operand that waits for its bucket.
type item struct {
	kind     Kind
	node     int32
	previous int32 // 1 + the bucket's item before this one, or 0
}

// A tile takes axes until it has this many cells.
const tileCells, batchedTileCells = 512, 16

// build gives up to spare cells to products.
func (b *builder) build(
	ctx context.Context, vs *variables, e *order.Elimination, batched bool, spare int,
) (*Plan, error) {
	const indexesPerYield = 1 << 15
	b.variables, b.elimination, b.sums, b.spare = vs, e, 0, spare
	b.plan = Plan{
		Mode:     vs.shape.Mode,
		Scratch:  1,
		Buckets:  b.plan.Buckets[:0],
		Operands: b.plan.Operands[:0],
		Indexes:  b.plan.Indexes[:0],
		Observed: b.plan.Observed[:0],
	}
	b.plan.Batched = batched
	for i := range int32(counted) {
		b.plan.Indexes = append(b.plan.Indexes, i)
	}
	if batched || b.plan.Gradient || b.plan.Maximise || vs.shape.Stages != nil {
		b.spare = 0
	}
	if len(b.strides) < len(vs.Arity) {
		b.strides = make([]int32, len(vs.graph.Arities))
	}
	b.assign()
	for step, yielded := 0, 0; step < int(b.outlet); step++ {
		b.addBucket(step)
		if len(b.plan.Indexes)-yielded > indexesPerYield {
			yielded = len(b.plan.Indexes)
			if err := budget.Yield(ctx); err != nil {
				return nil, err
			}
		}
	}
	if len(vs.shape.Outgoing) > 0 {
		b.addOutlet()
	}
	b.placeSums()
	return &b.plan, nil
}

// assign puts each table, weight and wanted sum in the bucket of its first variable.
func (b *builder) assign() {
	b.step = model.Resized(b.step, len(b.Arity))
	b.latest = model.Resized(b.latest, len(b.Arity))
	b.items = b.items[:0]
	clear(b.latest)
	for step, v := range b.elimination.Order {
		b.step[v] = int32(step)
	}
	b.outlet = int32(len(b.elimination.Order) - len(b.shape.Outgoing))
	for i, v := range b.outgoingScope() {
		b.step[v] = b.outlet + int32(i)
	}
	for _, node := range b.shape.Wanted {
		b.enqueue(b.step[b.of(node)], Marginal, node)
	}
	if len(b.shape.Incoming) > 0 {
		b.enqueue(b.firstStep(b.incomingScope()), Incoming, 0)
	}
	for _, node := range b.shape.Soft {
		b.enqueue(b.step[b.of(node)], Weights, node)
	}
	for i, node := range b.shape.Tables {
		b.enqueue(b.firstStep(b.Scopes.List(i)), Table, node)
	}
	for i, utility := range b.shape.Utilities {
		b.enqueue(b.firstStep(b.utilityScope(i)), Utility, utility)
	}
	if len(b.shape.Joint) > 0 {
		b.enqueue(b.firstStep(b.jointScope()), Joint, 0)
	}
}

func (b *builder) firstStep(scope []int32) int32 {
	first := int32(math.MaxInt32)
	for _, v := range scope {
		first = min(first, b.step[v])
	}
	return first
}

func (b *builder) enqueue(step int32, kind Kind, node int32) {
	step = min(step, b.outlet)
	b.items = append(b.items, item{kind, node, b.latest[step]})
	b.latest[step] = int32(len(b.items))
}

// addBucket adds a variable's bucket. Axes are in elimination order in every bucket,
// so that a message and its receiver share long runs of cells.
func (b *builder) addBucket(step int) {
	v, separator := b.elimination.Order[step], b.elimination.Separators.List(step)
	b.sortByStep(separator)
	b.axes = append(b.axes[:0], v)
	b.axes = append(b.axes, separator...)
	bucket := b.tiledBucket(b.Arity[v], separator)
	bucket.Node = b.shape.Free[v]
	bucket.Maximises = b.shape.Maximises(bucket.Node)
	b.addOperands(bucket, step)
	if len(separator) > 0 && (bucket.Distributes || !bucket.Neutral) {
		b.enqueue(b.step[separator[0]], Message, int32(step))
	}
}

// addOutlet adds the bucket of a variable of one state, whose separator is the outgoing variables.
func (b *builder) addOutlet() {
	b.axes = append(b.axes[:0], b.outgoingScope()...)
	bucket := b.tiledBucket(1, b.axes)
	bucket.Node, bucket.Outlet, bucket.Distributes = -1, true, true
	b.addOperands(bucket, int(b.outlet))
}

func (b *builder) addOperands(bucket *Bucket, step int) {
	factors, ownTable := 0, false
	bucket.Operands.From = int32(len(b.plan.Operands))
	for at := b.latest[step]; at > 0; at = b.items[at-1].previous {
		o := b.addOperand(bucket, &b.items[at-1])
		if o.Factor {
			factors++
			ownTable = o.Kind == Table && o.Node == bucket.Node
		}
		if b.plan.HasSums(o) || o.Kind == Utility {
			bucket.Distributes = true
		}
	}
	bucket.Operands.To = int32(len(b.plan.Operands))
	bucket.Neutral = factors == 1 && ownTable && !bucket.Maximises && !b.plan.Gradient
	if !bucket.Neutral {
		bucket.Message = b.allocate(bucket.Width)
		b.plan.Work += float64(bucket.Size() * (factors + 1))
	}
	if bucket.Distributes {
		bucket.Mass = b.allocateSums(bucket.Width)
	}
	bucket.Product = Nowhere
	if bucket.Distributes && !bucket.Neutral && bucket.Size() <= b.spare {
		b.spare -= bucket.Size()
		bucket.Product = b.allocate(int32(bucket.Size()))
	}
	b.plan.Scratch = max(b.plan.Scratch, b.tilesHeld(bucket)*int(bucket.Tile))
}

// tilesHeld returns how many of a bucket's tiles a pass holds at one time.
func (b *builder) tilesHeld(bucket *Bucket) int {
	switch {
	case b.plan.Gradient:
		return 2 + bits.Len(uint(bucket.Operands.Len()))
	case len(b.shape.Utilities) > 0:
		return 3
	}
	return 2
}

// tiledBucket appends a bucket over the axes at hand, and chooses its tile.
func (b *builder) tiledBucket(arity int32, separator []int32) *Bucket {
	b.plan.Buckets = append(b.plan.Buckets, Bucket{})
	bucket := &b.plan.Buckets[len(b.plan.Buckets)-1]
	indexes, width := b.plan.Indexes, int32(1)
	for _, other := range separator {
		indexes = append(indexes, b.shape.Free[other])
		width *= b.Arity[other]
	}
	bucket.Arity, bucket.Width, bucket.Separator = arity, width, Span{int32(len(b.plan.Indexes)), int32(len(indexes))}
	b.plan.Indexes = indexes
	enough := int32(tileCells)
	if b.plan.Batched {
		enough = batchedTileCells
	}
	if width < enough {
		b.tileAxis, bucket.Tile = 0, arity*width
		return bucket
	}
	bucket.Tile = 1
	for b.tileAxis = len(b.axes); bucket.Tile < enough; b.tileAxis-- {
		bucket.Tile *= b.Arity[b.axes[b.tileAxis-1]]
	}
	return bucket
}

// sortByStep is an insertion sort, since separators are short.
func (b *builder) sortByStep(separator []int32) {
	for i := 1; i < len(separator); i++ {
		for j := i; j > 0 && b.step[separator[j]] < b.step[separator[j-1]]; j-- {
			separator[j], separator[j-1] = separator[j-1], separator[j]
		}
	}
}

func (b *builder) allocate(cells int32) int32 {
	b.plan.Cells += int(cells)
	return int32(b.plan.Cells) - cells
}

// allocateSums returns an offset among the sums, which placeSums makes absolute.
func (b *builder) allocateSums(cells int32) int32 {
	b.sums += int(cells)
	return int32(b.sums) - cells
}

// placeSums moves the sums behind the rest of the arena, where one call clears them all.
func (b *builder) placeSums() {
	b.plan.FirstSum = b.plan.Cells
	first := b.allocate(int32(b.sums))
	for i := range b.plan.Buckets {
		b.plan.Buckets[i].Mass += first
	}
	for i := range b.plan.Operands {
		if o := &b.plan.Operands[i]; o.Sums != Nowhere {
			o.Sums += first
		}
	}
}
