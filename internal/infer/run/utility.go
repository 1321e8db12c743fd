package run

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/kernel"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/model"
)

// Choices holds, by bucket, a decision's state for each cell of its separator.
type Choices [][]model.State

// evaluator sends a second message up each tree, in the place of the bucket's mass: the expected
// utility of all that lies below, given the separator (Jensen, Jensen and Dittmer, 1994).
type evaluator struct {
	*Runner
	choices  []model.State // of the bucket at hand
	optimise bool
}

// Optimise follows collecting for one row, on a plan with utilities whose maximising buckets are
// decisions. It fills choices with the best, and returns their expected utility.
func (r *Runner) Optimise(choices Choices) (float64, error) {
	return evaluator{Runner: r, optimise: true}.run(choices, 0)
}

// Evaluate returns the expected utility of the given choices. Since the last call of it, or of
// Optimise, nothing may have changed in the buckets before first.
func (r *Runner) Evaluate(choices Choices, first int) (float64, error) {
	return evaluator{Runner: r}.run(choices, first)
}

// ExpectScores follows collecting for one row, on a plan for marginals. It takes the numbers in the
// wanted variables' sums as utilities of their states, and sends their expectations up for Scores.
func (r *Runner) ExpectScores() error {
	r.own.scratch = model.Resized(r.own.scratch, 3*r.plan.Scratch/2)
	_, err := evaluator{Runner: r}.run(make(Choices, len(r.plan.Buckets)), 0)
	return err
}

func (e evaluator) run(choices Choices, first int) (total float64, err error) {
	for i := range e.plan.Buckets {
		b := &e.plan.Buckets[i]
		if b.Distributes && i >= first {
			e.choices = choices[i]
			if err := e.send(b); err != nil {
				return 0, err
			}
		}
		if b.Distributes && b.IsRoot() {
			total += e.region(b.Mass, 1)[0]
		}
	}
	return total, nil
}

func (e evaluator) send(b *plan.Bucket) error {
	expected := e.region(b.Mass, b.Width)
	clear(expected)
	if b.Maximises && !e.optimise {
		return e.follow(b, expected)
	}
	for index := range b.Size() / int(b.Tile) {
		t := placeOf(b, index)
		if b.Maximises {
			e.decide(b, t, e.utilities(b, index))
		} else {
			e.average(b, t)
		}
		if err := e.own.spend(int(b.Tile)); err != nil {
			return err
		}
	}
	if b.Maximises || b.Neutral || e.inLogs {
		return nil
	}
	for i, probability := range e.region(b.Message, b.Width) {
		if probability > 0 {
			expected[i] /= probability
		}
	}
	return nil
}

// Scores returns the numbers of an operand that is a utility or a child's expected utility, and otherwise nil.
func (r *Runner) Scores(operand int32) []float64 {
	switch o := &r.plan.Operands[operand]; {
	case o.Kind == plan.Utility:
		return r.Utilities[o.Node][r.bases[operand]:]
	case o.Sums != plan.Nowhere:
		return r.region(o.Sums, o.Extent)
	}
	return nil
}

// utilities returns one tile of the sum of a bucket's utilities and those that its children send.
func (e evaluator) utilities(b *plan.Bucket, index int) []float64 {
	sum, term := e.own.scratch[b.Tile:][:b.Tile], e.own.scratch[2*b.Tile:][:b.Tile]
	clear(sum)
	for i := b.Operands.From; i < b.Operands.To; i++ {
		if values := e.Scores(i); values != nil {
			e.apply(&kernel.Fill, term, index, &e.plan.Operands[i], values, false)
			floats.Add(sum, term)
		}
	}
	return sum
}

// follow reads only the cells of the given choices, however many states the decision has.
func (e evaluator) follow(b *plan.Bucket, expected []float64) error {
	for i := b.Operands.From; i < b.Operands.To; i++ {
		values := e.Scores(i)
		for cell := 0; values != nil && cell < len(expected); cell++ {
			expected[cell] += values[e.plan.CellOf(b, &e.plan.Operands[i], int(e.choices[cell])*len(expected)+cell)]
		}
		if err := e.own.spend(len(expected)); err != nil {
			return err
		}
	}
	return nil
}

// average adds probability × utility over a tile.
func (e evaluator) average(b *plan.Bucket, t tilePlace) {
	tile := e.product(b, t.index, &e.own)
	if e.inLogs {
		e.leaveLogs(b, tile, t)
	}
	floats.Mul(tile, e.utilities(b, t.index))
	kernel.Add.Along(tile, e.region(b.Mass+t.first, t.cells), kernel.SameOffset[:b.Tile/t.cells], 0, int(t.cells))
}

// decide keeps the best states so far, given one more tile. What has happened before a decision is as
// probable whatever is chosen, so probabilities play no part. Of states that differ by rounding, the first is best.
func (e evaluator) decide(b *plan.Bucket, t tilePlace, utilities []float64) {
	const rounding = 1e-14
	expected, choices := e.region(b.Mass+t.first, t.cells), e.choices[t.first:][:t.cells]
	state := model.State(t.index * int(b.Tile) / int(b.Width))
	for ; len(utilities) > 0; utilities = utilities[t.cells:] {
		for cell, utility := range utilities[:t.cells] {
			if state == 0 || utility-expected[cell] > rounding*math.Abs(utility) {
				choices[cell], expected[cell] = state, utility
			}
		}
		state++
	}
}
