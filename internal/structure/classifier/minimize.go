package classifier

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// objective returns a loss in nats, and writes its gradient.
type objective func(x, gradient []float64) (float64, error)

// minimize lowers a loss from x by L-BFGS, until it has been computed so many times or hardly falls. Its last call is
// at the x that it leaves. It takes only the directions from gonum, whose own loop calls from another goroutine.
func minimize(loss objective, x []float64, calls int) error {
	const enough, enoughShare, armijo = 0.03, 1e-3, 1e-4
	at := &optimize.Location{X: x, Gradient: make([]float64, len(x))}
	next := &optimize.Location{X: slices.Clone(x), Gradient: make([]float64, len(x))}
	var err error
	if at.F, err = loss(at.X, at.Gradient); err != nil {
		return err
	}
	method := optimize.LBFGS{Store: 6}
	direction := make([]float64, len(x))
	step := min(1, method.InitDirection(at, direction))
	stale := false
	for range calls - 1 {
		slope := floats.Dot(at.Gradient, direction)
		if !(slope < 0) { // the loss is not convex
			step = min(1, method.InitDirection(at, direction))
			slope = floats.Dot(at.Gradient, direction)
		}
		floats.AddScaledTo(next.X, at.X, step, direction)
		if next.F, err = loss(next.X, next.Gradient); err != nil {
			return err
		}
		fall := at.F - next.F
		stale = math.IsNaN(fall) || fall < -armijo*step*slope
		if stale {
			step /= 3
			continue
		}
		copy(at.X, next.X)
		at.F, at.Gradient, next.Gradient = next.F, next.Gradient, at.Gradient
		if fall < enough+enoughShare*at.F {
			break
		}
		step = method.NextDirection(at, direction)
	}
	if stale {
		_, err = loss(at.X, at.Gradient)
	}
	return err
}
