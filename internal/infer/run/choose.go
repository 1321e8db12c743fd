package run

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/model"
)

// A Chooser replaces weights, which need not sum to 1, by a division of mass among the states.
type Chooser func(weights []float64, mass float64)

// ChooseBest gives all to the first of the heaviest states.
func ChooseBest(weights []float64, mass float64) {
	best := floats.MaxIdx(weights)
	clear(weights)
	weights[best] = mass
}

// ChooseAtRandom returns a chooser that makes a multinomial draw, as a chain of
// binomial ones. A fraction of a unit of mass is drawn as one.
func ChooseAtRandom(random *rand.Rand) Chooser {
	return func(weights []float64, mass float64) {
		whole, fraction := math.Modf(mass)
		if mass == 1 {
			whole, fraction = 0, 1
		}
		left, lucky := floats.Sum(weights), 0
		below, point := 0.0, random.Float64()*left
		for state := 0; state < len(weights) && below <= point; state++ {
			if weights[state] > 0 {
				below += weights[state]
				lucky = state
			}
		}
		if whole == 0 {
			clear(weights)
			weights[lucky] = fraction
			return
		}
		for state, weight := range weights {
			drawn := 0.0
			if whole > 0 && weight > 0 {
				drawn = binomial(random, whole, weight/max(left, weight))
			}
			weights[state] = drawn
			whole -= drawn
			left -= weight
		}
		weights[lucky] += fraction + whole // whole is 0 but for rounding
	}
}

func binomial(random *rand.Rand, n, p float64) float64 {
	if p > 1-1e-12 {
		return n
	}
	if p > 0.5 {
		return n - binomial(random, n, 1-p)
	}
	if n*p < 30 {
		return binomialByInversion(random.Float64(), n, p)
	}
	if n > 1e12 { // the spread is under a millionth, and gonum's rejection test loses its precision
		return math.Round(n * p)
	}
	return distuv.Binomial{N: n, P: p, Src: random}.Rand()
}

// binomialByInversion returns the quantile u of a binomial distribution with a small mean. gonum's
// sampler sets up a rejection method on each call, which costs several times as much.
func binomialByInversion(u, n, p float64) (successes float64) {
	const most = 150 // the tail beyond it is below rounding
	if u < 1-n*p {   // which is at most the probability of 0
		return 0
	}
	odds, probability := p/(1-p), noSuccess(n, p)
	for u >= probability && successes < min(n, most) {
		u -= probability
		probability *= odds * (n - successes) / (successes + 1)
		successes++
	}
	return successes
}

// noSuccess returns (1 − p)^n for a whole n. For a small one, squaring is quicker than logarithms.
func noSuccess(n, p float64) float64 {
	const few = 256
	if n > few {
		return math.Exp(n * math.Log1p(-p))
	}
	power := 1.0
	for bits, square := int(n), 1-p; bits > 0; bits, square = bits/2, square*square {
		if bits%2 == 1 {
			power *= square
		}
	}
	return power
}

// Choose picks states, where Distribute shares mass among all of them.
func (r *Runner) Choose(pick Chooser) error {
	return r.descend(func(b *plan.Bucket) error {
		rows := len(r.Batch)
		for at, mass := range r.region(b.Mass, b.Width) {
			if mass == 0 {
				continue
			}
			cell, row := at/rows, at%rows
			weights := r.Conditional(b, cell, row)
			pick(weights, mass)
			for state, share := range weights {
				if share > 0 {
					r.addToSums(b, state*int(b.Width)+cell, row, share)
				}
			}
			if err := r.own.spend(len(weights) * b.Operands.Len()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Runner) addToSums(b *plan.Bucket, cell, row int, mass float64) {
	for i := b.Operands.From; i < b.Operands.To; i++ {
		if sums := r.sumsOf(int(i)); sums != nil {
			sums[r.plan.CellOf(b, &r.plan.Operands[i], cell)*len(r.Batch)+row] += mass
		}
	}
}

// Conditional returns weights for the states of a bucket's variable, given one cell of its
// separator and one row of the batch. They are valid until the next call.
func (r *Runner) Conditional(b *plan.Bucket, cell, row int) []float64 {
	r.column = model.Resized(r.column, 2*int(b.Arity))
	weights, factor := r.column[:b.Arity], r.column[b.Arity:]
	model.Fill(weights, 1) // in logarithms, an offset that the scaling below removes
	for i := b.Operands.From; i < b.Operands.To; i++ {
		o := &r.plan.Operands[i]
		if !o.Factor {
			continue
		}
		for state := range factor {
			at := r.plan.CellOf(b, o, state*int(b.Width)+cell)
			if o.Values != plan.Nowhere {
				at = at*len(r.Batch) + row
			}
			factor[state] = r.sources[i][at]
		}
		if r.inLogs {
			r.takeLogs(o, factor)
			floats.Add(weights, factor)
		} else {
			floats.Mul(weights, factor)
		}
	}
	if r.inLogs {
		largest := max(floats.Max(weights), -math.MaxFloat64)
		for state, x := range weights {
			weights[state] = math.Exp(x - largest)
		}
	}
	return weights
}

// WriteChoices stores the state that Choose picked for each wanted variable in the batch's rows of a grid.
func (r *Runner) WriteChoices(grid *Grid) {
	rows := len(r.Batch)
	r.EachMarginal(func(node int32, marginal []float64) {
		for at, mass := range marginal {
			if mass > 0 {
				*grid.At(r.Batch[at%rows].Index, node) = model.State(at / rows)
			}
		}
	})
}
