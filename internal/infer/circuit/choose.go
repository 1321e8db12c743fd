package circuit

import (
	"math"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// chooser decides which cells of a bucket to keep, for one cell of its separator at a time.
//
// A cell matters by its probability, and to a rare state of a target by its probability given that
// state. Their ratio is its lift, which for all target states together is an expected score.
// A cell that matters enough either way is kept. Any other is kept with a chance in proportion, and then
// weighs as much more (Horvitz and Thompson, 1952). Both choices are systematic samples.
type chooser struct {
	Resolution
	random splitmix.Source
	lifted float64 // the chances by lift so far, less the cells that were kept for them
}

// Resolution says how many cells of a bucket a circuit keeps. Both numbers may be infinite, to keep all.
type Resolution struct {
	Common float64 // a cell is always kept from a probability of 1 ÷ Common
	Rare   float64 // and from a probability, given a target's state, of 1 ÷ Rare
}

// within returns the resolution for a plan. A small one keeps all its cells, which costs little.
func (r Resolution) within(p *plan.Plan) Resolution {
	const fewCells = 512
	cells := 0
	for i := range p.Buckets {
		cells += int(p.Buckets[i].Arity) * int(p.Buckets[i].Width)
	}
	if cells <= fewCells {
		r.Common = math.Inf(1)
	}
	return r
}

// score writes what each state adds to the lift of a world that has it. Its mean is 0,
// so that a target which is independent of a cell adds nothing to the cell's lift.
func score(dst, marginal []float64) {
	const rarest = 1e-250
	possible := 0.0
	for state, probability := range marginal {
		dst[state] = 1 / max(probability, rarest)
		possible += probability * dst[state]
	}
	for state := range marginal {
		dst[state] -= possible
	}
}

// choose replaces the weights of the states by their probabilities in the circuit, given a
// cell of the separator that has some mass. They are 0 where the cell is left out, which is never everywhere.
func (c *chooser) choose(weights, lifts []float64, mass float64) {
	scale, total := 1/model.Sum(weights), 0.0
	common, rare := max(mass*c.Common, 1), mass*c.Rare
	likely := float64(c.random.Next()>>11) / (1 << 53)
	for state, weight := range weights {
		if weight == 0 {
			continue
		}
		weight *= scale
		byProbability, byLift := weight*common, weight*rare*lifts[state]
		if byProbability < 1 && !(byLift >= 1) {
			byLift = max(byLift, 0)
			chosen, lifted := takes(&likely, byProbability), takes(&c.lifted, byLift)
			if !chosen && !lifted {
				weights[state] = 0
				continue
			}
			weight /= byProbability + byLift - byProbability*byLift
		} else {
			takes(&likely, min(byProbability, 1))
		}
		weights[state] = weight
		total += weight
	}
	for state := range weights {
		weights[state] /= total
	}
}

// takes adds a chance to those so far, and reports whether that passes a whole number.
func takes(sum *float64, chance float64) bool {
	*sum += chance
	if *sum < 1 {
		return false
	}
	*sum--
	return true
}
