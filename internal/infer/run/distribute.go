package run

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/plan"
)

// descend passes each row's weight from the roots to the leaves. divide shares
// out the mass of one bucket's separator among the bucket's sums.
func (r *Runner) descend(divide func(b *plan.Bucket) error) error {
	clear(r.arena[r.plan.FirstSum*len(r.Batch):])
	for i := len(r.plan.Buckets) - 1; i >= 0; i-- {
		b := &r.plan.Buckets[i]
		if !b.Distributes {
			continue
		}
		if b.IsRoot() {
			mass := r.region(b.Mass, 1)
			for i, row := range r.Batch {
				mass[i] = row.Weight
			}
		} else if b.Outlet {
			r.Neighbours.OutgoingMass(r.region(b.Mass, b.Width), r.Batch)
		}
		if err := divide(b); err != nil {
			return err
		}
	}
	if r.plan.Families && r.plan.Batched {
		r.countFamilies()
	}
	return nil
}

// Distribute fills every sum with its marginal, scaled by the row's weight.
func (r *Runner) Distribute() error { return r.descend(r.distributeBucket) }

// distributeBucket uses P(cell) = product × mass ÷ message.
func (r *Runner) distributeBucket(b *plan.Bucket) error {
	if !b.Neutral && !r.inLogs {
		mass := r.region(b.Mass, b.Width)
		kernel.Divide(mass, mass, r.region(b.Message, b.Width))
	}
	if int(b.Tile) == b.Size() { // without the cost of a closure, which most buckets would not repay
		r.distributeTile(b, tilePlace{cells: b.Width}, &r.own)
		return r.own.spend(b.Size() * len(r.Batch))
	}
	return r.eachTile(b, r.distributeTile)
}

// tilePlace is where a tile lies in its bucket: over so many cells of the separator, from first on.
type tilePlace struct {
	index        int
	first, cells int32
}

func placeOf(b *plan.Bucket, index int) tilePlace {
	cells := min(b.Tile, b.Width)
	return tilePlace{index: index, first: int32(index * int(cells) % int(b.Width)), cells: cells}
}

// eachTile visits the tiles of a bucket, on several cores if it is large. Every sum has the
// bucket's variable as an axis, so workers on different states write apart.
func (r *Runner) eachTile(b *plan.Bucket, visit func(b *plan.Bucket, t tilePlace, w *worker)) error {
	if int(b.Tile) == b.Size() {
		visit(b, tilePlace{cells: b.Width}, &r.own)
		return r.own.spend(b.Size() * len(r.Batch))
	}
	return r.share(b, int(b.Arity), func(b *plan.Bucket, from, to int, w *worker) error {
		perState := int(b.Width / b.Tile)
		for part := range perState {
			for state := from; state < to; state++ {
				visit(b, tilePlace{index: state*perState + part, first: int32(part) * b.Tile, cells: b.Tile}, w)
				if err := w.spend(int(b.Tile) * len(r.Batch)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *Runner) distributeTile(b *plan.Bucket, t tilePlace, w *worker) {
	if r.zeroFactors(b, t.index, 1) {
		return
	}
	tile, product := w.scratch[:int(b.Tile)*len(r.Batch)], r.placeFor(b, t.index, w)
	if b.Product == plan.Nowhere || r.inLogs {
		product = r.productIn(tile, b, t.index, w)
	}
	if r.inLogs {
		r.leaveLogs(b, tile, t)
	}
	mass, operands := r.region(b.Mass+t.first, t.cells), b.Operands
	if o := r.marginalByRows(b); o != nil {
		kernel.WeighRows(tile, product, mass, r.arena[o.Sums+r.plan.OuterOffset(o, t.index):], r.plan.Span(o.Inner))
		operands.To--
	} else {
		kernel.WeighRows(tile, product, mass, w.unwanted[:], kernel.SameOffset[:b.Tile/t.cells])
	}
	for i := operands.From; i < operands.To; i++ {
		if o := &r.plan.Operands[i]; r.plan.HasSums(o) {
			r.apply(&kernel.Add, tile, t.index, o, r.sumsOf(int(i)), true)
		}
	}
}

// marginalByRows returns the operand that takes the sum of each row of a bucket's tiles, or nil.
func (r *Runner) marginalByRows(b *plan.Bucket) *plan.Operand {
	if r.plan.Batched || b.Outlet || r.plan.Operands[b.Operands.To-1].Kind != plan.Marginal {
		return nil
	}
	return &r.plan.Operands[b.Operands.To-1]
}

// leaveLogs turns a tile of log products into probabilities given the separator.
func (r *Runner) leaveLogs(b *plan.Bucket, tile []float64, t tilePlace) {
	var message []float64
	if !b.Neutral {
		message = r.region(b.Message+t.first, t.cells)
	}
	for i, x := range tile {
		if message != nil && !math.IsInf(x, -1) {
			x -= message[i%len(message)]
		}
		tile[i] = math.Exp(x)
	}
}

// sumsOf returns where an operand's marginal is added, or nil. In a plan that is
// not batched, a family's goes straight into the counts.
func (r *Runner) sumsOf(index int) []float64 {
	switch o := &r.plan.Operands[index]; {
	case o.Sums != plan.Nowhere:
		return r.region(o.Sums, o.Extent)
	case o.Kind == plan.Table && r.plan.Families:
		return r.Counts.Table(int(o.Node))[r.bases[index]:][:o.Extent]
	}
	return nil
}

// countFamilies adds the rows' family marginals to the counts, except where the node is barren.
func (r *Runner) countFamilies() {
	rows := len(r.Batch)
	counted := r.own.scratch[:rows]
	for index := range r.plan.Operands {
		o := &r.plan.Operands[index]
		if o.Kind != plan.Table {
			continue
		}
		for i, row := range r.Batch {
			counted[i] = float64(min(*r.Grid.At(row.Index, o.Node)^Barren, 1))
		}
		counts, sums := r.Counts.Table(int(o.Node)), r.region(o.Sums, o.Extent)
		if o.Values == plan.Nowhere {
			for cell := range int(o.Extent) {
				counts[cell] += floats.Dot(counted, sums[cell*rows:][:rows])
			}
			continue
		}
		for cell, offset := range r.plan.Span(o.Gathered) {
			from, to := sums[cell*rows:][:rows], counts[offset:]
			for i, base := range r.basesOf(index) {
				to[base] += from[i] * counted[i]
			}
		}
	}
}

// EachMarginal calls visit with each wanted variable's marginal, at state × len(Batch) + row.
func (r *Runner) EachMarginal(visit func(node int32, marginal []float64)) {
	r.eachSums(plan.Marginal, visit)
}

func (r *Runner) eachSums(kind plan.Kind, visit func(node int32, sums []float64)) {
	for i := range r.plan.Operands {
		if o := &r.plan.Operands[i]; o.Kind == kind {
			visit(o.Node, r.region(o.Sums, o.Extent))
		}
	}
}

// Joint returns the marginal of the shape's joint, laid out as EachMarginal's are, or nil if it has none.
func (r *Runner) Joint() []float64 { return r.sumsOfKind(plan.Joint) }
