package run

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/model"
)

// A pass in logarithms holds each term of a derivative that is not 0 between e^-saturation and e^saturation.
const saturation = 650

// Saturated reports whether a derivative is so far from 1 that it may have been cut off.
func Saturated(derivative float64) bool {
	return derivative > 1e270 || derivative > 0 && derivative < 1e-270
}

// differentiator is the reverse pass of automatic differentiation (Darwiche, 2003). A bucket's mass is
// the derivative by its message. It never divides by a factor, so it is exact where factors are 0.
type differentiator struct {
	*Runner
	seed []float64
}

// Differentiate follows collecting for one row, on a Gradient plan. With Z(x) the sum over the worlds in
// which the one wanted variable has state x, it takes f = Σ seed[x] × Z(x) ÷ Z, where Z = Σ Z(x) is held
// constant. It returns f, adds its derivatives by the tables to Counts, and keeps those for EachWeightGradient.
// Without a wanted variable, seed is one number.
func (r *Runner) Differentiate(seed []float64) (float64, error) {
	d, f := differentiator{r, seed}, seed[0]
	clear(r.arena[r.plan.FirstSum:])
	buckets := r.plan.Buckets
	if last := len(buckets) - 1; last >= 0 && d.isWanted(&buckets[last]) {
		weights := r.Conditional(&buckets[last], 0, 0)
		f = floats.Dot(seed, weights) / floats.Sum(weights)
	}
	for i := range buckets {
		if b := &buckets[i]; b.Distributes {
			d.startMass(b, f)
		}
	}
	visit := d.differentiateTile
	for i := len(buckets) - 1; i >= 0; i-- {
		if b := &buckets[i]; b.Distributes {
			if err := r.eachTile(b, visit); err != nil {
				return 0, err
			}
		}
	}
	return f, nil
}

func (d differentiator) isWanted(b *plan.Bucket) bool {
	operands := d.plan.Operands[b.Operands.From:b.Operands.To]
	return b.IsRoot() && slices.ContainsFunc(operands, func(o plan.Operand) bool { return o.Kind == plan.Marginal })
}

// startMass gives a root the derivative of f by its result. f is the product of those of all trees.
func (d differentiator) startMass(b *plan.Bucket, f float64) {
	mass, message := d.region(b.Mass, b.Width), d.region(b.Message, b.Width)
	if d.isWanted(b) {
		f = 1 // the seed enters in its tile
	}
	switch {
	case b.IsRoot() && d.inLogs:
		mass[0] = math.Log(f) - message[0]
	case b.IsRoot():
		mass[0] = f / message[0]
	case d.inLogs:
		model.Fill(mass, math.Inf(-1))
	}
}

func (d differentiator) differentiateTile(b *plan.Bucket, t tilePlace, w *worker) {
	tile, mass := w.scratch[:b.Tile], d.region(b.Mass+t.first, t.cells)
	if !d.inLogs && (!slices.ContainsFunc(mass, func(x float64) bool { return x != 0 }) || d.zeroFactors(b, t.index, 2)) {
		return
	}
	kernel.Fill.Along(tile, mass, kernel.SameOffset[:b.Tile/t.cells], 0, len(mass))
	if d.isWanted(b) {
		for state, weight := range d.seed {
			if d.inLogs {
				tile[state] += math.Log(weight)
			} else {
				tile[state] *= weight
			}
		}
	}
	d.leaveEachOut(tile, t.index, b.Operands, w.scratch[b.Tile:])
}

// leaveEachOut adds to the sums of each of some operands the tile times all the others. By halving
// them, k operands take k log k products and log k spare tiles. It overwrites the tile.
func (d differentiator) leaveEachOut(tile []float64, index int, operands plan.Span, spare []float64) {
	if operands.Len() == 1 {
		d.addDerivative(tile, index, int(operands.From))
		return
	}
	middle := operands.From + int32(operands.Len()/2)
	left, right := plan.Span{From: operands.From, To: middle}, plan.Span{From: middle, To: operands.To}
	wantLeft, wantRight := d.wantsAny(left), d.wantsAny(right)
	if wantLeft {
		own, rest := tile, spare
		if wantRight {
			own, rest = spare[:len(tile)], spare[len(tile):]
			copy(own, tile)
		}
		d.multiply(own, index, right, rest)
		d.leaveEachOut(own, index, left, rest)
	}
	if wantRight {
		d.multiply(tile, index, left, spare)
		d.leaveEachOut(tile, index, right, spare)
	}
}

// wantsAny reports whether the derivative by one of the operands is asked for.
func (d differentiator) wantsAny(operands plan.Span) bool {
	for i := operands.From; i < operands.To; i++ {
		if o := &d.plan.Operands[i]; o.Factor && d.plan.HasSums(o) {
			return true
		}
	}
	return false
}

func (d differentiator) multiply(tile []float64, index int, operands plan.Span, spare []float64) {
	if d.inLogs {
		d.addLogs(tile, index, operands, spare[:len(tile)])
		return
	}
	for i := operands.From; i < operands.To; i++ {
		if o := &d.plan.Operands[i]; o.Factor {
			d.apply(&kernel.Multiply, tile, index, o, d.sources[i], false)
		}
	}
}

func (d differentiator) addDerivative(tile []float64, index, operand int) {
	o, add := &d.plan.Operands[operand], &kernel.Add
	if d.inLogs && o.Kind == plan.Message {
		add = &kernel.AddLogs
	} else if d.inLogs {
		for i, x := range tile {
			if !math.IsInf(x, -1) {
				x = min(max(x, -saturation), saturation)
			}
			tile[i] = math.Exp(x)
		}
	}
	d.apply(add, tile, index, o, d.sumsOf(operand), false)
}

// EachWeightGradient calls visit with the derivatives by each soft variable's weights.
func (r *Runner) EachWeightGradient(visit func(node int32, gradient []float64)) {
	r.eachSums(plan.Weights, visit)
}

// MayHaveUnderflowed reports, after Differentiate, whether a derivative might be 0 only for being too small.
func (r *Runner) MayHaveUnderflowed() bool {
	for i := 0; i < len(r.plan.Buckets) && !r.inLogs; i++ {
		b := &r.plan.Buckets[i]
		least := leastPositive(r.region(b.Mass, b.Width))
		for operand := b.Operands.From; operand < b.Operands.To; operand++ {
			if r.plan.Operands[operand].Factor {
				least *= leastPositive(r.sources[operand])
			}
		}
		if least < 1e-270 {
			return true
		}
	}
	return false
}

// leastPositive returns the least of 1 and the numbers above 0. None may be negative.
func leastPositive(numbers []float64) float64 {
	least := math.Float64bits(1) - 1
	for _, x := range numbers {
		least = min(least, math.Float64bits(x)-1) // 0 wraps around
	}
	return math.Float64frombits(least + 1)
}
