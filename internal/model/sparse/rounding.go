package sparse

import (
	"cmp"
	"math"
	"slices"
)

// Rounding is what a model knows of the rounding in its weights. With it a
// retraction tells a residue, which becomes 0, from what a light row has left.
type Rounding struct {
	Lightest float64 // no row that was learned weighs less; 0 before the first
	Slack    float64 // what retracting heavy rows may have left in a weight, or taken from it
	Lost     Counts  // what adding heavy rows to light ones has rounded away, by cell; of either sign
}

// residue is the share of a weight that rounding may have added or taken, with
// room for sums of many millions of terms. It is capped so that a whole
// observation is never taken for rounding while floats can tell it apart.
func residue(weight float64) float64 { return max(min(1e-9*weight, 1e-3), 1e-15*weight) }

// Less returns held − taken, or 0 if no more than a rounding residue would be left.
func Less(held, taken float64) float64 {
	if held-taken <= residue(held) {
		return 0
	}
	return held - taken
}

// Exceeds reports whether taken is more than held, beyond rounding.
func (r Rounding) Exceeds(taken, held float64) bool {
	return taken-held > max(residue(taken), min(r.Slack, taken/2, r.Lightest/2))
}

// IsResidue reports whether what a subtraction has left is rounding, and no row.
func (r Rounding) IsResidue(left, taken float64) bool {
	return left <= min(residue(taken)+r.Slack, r.Lightest/2)
}

// Noting returns r for a model that has also learned rows of these weights, or rows that sum to them.
func (r Rounding) Noting(weights ...float64) Rounding {
	for _, weight := range weights {
		if weight > 0 {
			r.Lightest = min(cmp.Or(r.Lightest, weight), weight)
		}
	}
	return r
}

// Loosened returns r for a model from which rows of so much weight have been retracted.
func (r Rounding) Loosened(retracted float64) Rounding {
	r.Slack = max(r.Slack, retracted*0x1p-46)
	return r
}

// Faded returns r for weights multiplied by a factor from 0 to 1.
func (r Rounding) Faded(factor float64) Rounding {
	if factor == 0 {
		return Rounding{}
	}
	lightest := r.Lightest
	if lightest > 0 {
		lightest = max(lightest*factor, tiniestWeight)
	}
	return Rounding{lightest, r.Slack * factor, r.Lost.Faded(factor)}
}

// Adding returns r after delta is added to counts. It keeps the error of each sum that blurs its smaller term.
func (r Rounding) Adding(counts Counts, delta Delta) Rounding {
	var lost Delta
	for i, cell := range delta.Cells {
		held, added := counts.At(int(cell)), delta.Weights[i]
		if _, rest := twoSum(held, added); math.Abs(rest) > 1e-9*min(held, added) {
			lost.Append(cell, rest)
		}
	}
	r.Lost = r.Lost.Plus(lost)
	return r
}

// Subtract returns counts − delta, with what was lost restored and residues at 0, and r after that.
func (r Rounding) Subtract(counts Counts, delta Delta) (Counts, Rounding) {
	left := Delta{delta.Cells, slices.Clone(delta.Weights)}
	var lost Delta
	for i, cell := range delta.Cells {
		taken, lostBefore := delta.Weights[i], r.Lost.At(int(cell))
		weight, rest := twoSum(counts.At(int(cell)), -taken)
		weight, rest = twoSum(weight, rest+lostBefore)
		if r.IsResidue(weight, taken) {
			weight, rest = 0, 0
		}
		left.Weights[i] = weight
		if lostBefore != 0 {
			lost.Append(cell, rest)
		}
	}
	r.Lost = r.Lost.With(lost)
	return counts.With(left), r
}

// twoSum returns the float nearest to a + b, and exactly what is left of the sum (Knuth's TwoSum).
func twoSum(a, b float64) (sum, rest float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}
