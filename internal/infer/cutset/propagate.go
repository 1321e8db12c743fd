package cutset

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/run"
)

const (
	rounds = 12
	// leastWeight keeps every state of a copy possible, however sure the other copies are.
	leastWeight = 1e-6
)

var oneRow = []run.Row{{Weight: 1}}

// propagate weights each copy by what the rest of the product tells its twins. This is loopy
// propagation between the copies alone, with all else exact (Choi and Darwiche, 2006).
func (r *relaxation) propagate(ctx context.Context, program *plan.Plan, runner *run.Runner) error {
	weights, messages := make([][]float64, len(r.arities)), make([][]float64, len(r.arities))
	for _, v := range slices.Concat(r.splits...) {
		arity := int(r.arities[v])
		weights[v], messages[v] = slices.Repeat([]float64{1 / float64(arity)}, arity), make([]float64, arity)
	}
	runner.Likelihoods = weights
	for round := 0; round < rounds && len(r.splits) > 0; round++ {
		err := runner.Solve(ctx, program, oneRow, func() error { return distribute(runner) })
		if err != nil {
			return err
		}
		runner.EachMarginal(func(v int32, marginal []float64) {
			for state, p := range marginal {
				messages[v][state] = math.Log(p/weights[v][state] + 1e-100)
			}
		})
		for _, copies := range r.splits {
			reweigh(copies, weights, messages)
		}
	}
	return nil
}

// possible fails if the runner's first row has probability 0.
func possible(runner *run.Runner) error {
	if math.IsInf(runner.LogZ[0], -1) {
		return ErrImpossible
	}
	return nil
}

func distribute(runner *run.Runner) error {
	if err := possible(runner); err != nil {
		return err
	}
	return runner.Distribute()
}

// reweigh moves each copy's weights half way to the product of the others' messages, which are logarithms.
// Weights sum to 1, so that no message of the engine exceeds 1.
func reweigh(copies []int32, weights, messages [][]float64) {
	belief := make([]float64, len(messages[copies[0]]))
	for _, v := range copies {
		floats.Add(belief, messages[v])
	}
	for _, v := range copies {
		others := floats.SubTo(messages[v], belief, messages[v])
		logSum := floats.LogSumExp(others)
		for state, weight := range weights[v] {
			weights[v][state] = (weight + max(math.Exp(others[state]-logSum), leastWeight)) / 2
		}
	}
}
