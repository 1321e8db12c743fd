// Package analysis builds from several passes of the engine what one query does not
// tell: why an answer is what it is, what it hangs on, and what to do.
package analysis

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// subject is the model that one request is about.
type subject struct {
	*learn.Posterior
	ctx    context.Context
	engine *infer.Engine
}

func (s subject) ask(question infer.Question) (infer.Result, error) {
	if err := budget.Yield(s.ctx); err != nil {
		return infer.Result{}, err
	}
	return s.engine.Ask(s.ctx, s.Network, s.Posterior, question)
}

// marginals returns those of some nodes under evidence that is known to be possible.
func (s subject) marginals(evidence model.Evidence, nodes []int) (marginals [][]float64, err error) {
	err = inParts(nodes, func(part []int) error {
		result, err := s.ask(infer.Question{Evidence: evidence, Targets: part, Possible: true})
		marginals = append(marginals, result.Marginals...)
		return err
	})
	return marginals, err
}

// inParts calls work for the nodes, if there are any. Where that is TooComplex it takes their halves
// in turn, since fewer nodes have fewer ancestors.
func inParts(nodes []int, work func(part []int) error) error {
	if len(nodes) == 0 {
		return nil
	}
	err := work(nodes)
	if len(nodes) == 1 || model.CodeOf(err) != model.TooComplex {
		return err
	}
	if err := inParts(nodes[:len(nodes)/2], work); err != nil {
		return err
	}
	return inParts(nodes[len(nodes)/2:], work)
}

// rounding bounds the relative error of the engine's results.
const rounding = 1e-13

// difference returns a − b, or 0 where that is within the rounding of numbers of the given size. It is finite.
func difference(a, b, size float64) float64 {
	if math.Abs(a-b) <= rounding*min(size, math.MaxFloat64) {
		return 0
	}
	return finite(a - b)
}

// finite takes back a rounding past the largest float.
func finite(x float64) float64 { return min(max(x, -math.MaxFloat64), math.MaxFloat64) }
