package learn

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
)

// emRun is EM from one start.
type emRun struct {
	em       *em
	progress func(fraction float64)

	tables         infer.FlatTables // the newest
	earlier, older infer.FlatTables // those one and two plain steps before them
	counts         infer.FlatTables // the expected counts that the newest came from
	rest           infer.Likelihood // see em.rest: that which goes with the newest
	trace          []float64
	objective      float64 // of the tables before the last step that was kept

	// inverseRates has recent estimates of 1 ÷ (1 − r), where r is the rate at which
	// steps shrink. A step times that is the distance left to the fixed point.
	inverseRates []float64
	distance     float64
	converged    bool
}

const (
	runTables          = 4
	keptInverseRates   = 5
	largestInverseRate = 1e5
)

// leastInverseRate is what is assumed after the first, second, ... estimate,
// since slow directions hide behind fast ones for the first few steps.
var leastInverseRate = [keptInverseRates]float64{100, 30, 10, 3, 1}

func (e *em) newRun(start infer.FlatTables) *emRun {
	network := e.problem.Network
	return &emRun{
		em:       e,
		tables:   start,
		earlier:  infer.NewFlatTables(network),
		older:    infer.NewFlatTables(network),
		counts:   infer.NewFlatTables(network),
		rest:     e.rest,
		distance: 1,
	}
}

func (r *emRun) converge(ctx context.Context) error {
	passes, longest := r.em.options.MaxIterations-r.em.heldPasses, 4.0
	if r.em.options.Accelerate {
		passes-- // for the textbook step that ends the fit
	}
	for inARow := 1; len(r.trace) < passes && !r.converged; inARow++ {
		if err := r.plainStep(ctx); err != nil {
			return err
		}
		if inARow < 2 {
			continue
		}
		length := r.measure()
		if !r.em.options.Accelerate || r.converged || len(r.trace) == passes || length <= 1 {
			continue
		}
		kept, err := r.squaremStep(ctx, min(length, longest))
		if err != nil {
			return err
		}
		if !kept {
			longest = max(min(length, longest)/4, 2)
		} else if length >= longest {
			longest *= 4
		}
		inARow = 0
	}
	return nil
}

func (r *emRun) plainStep(ctx context.Context) error {
	likelihood, err := r.em.step(ctx, r.tables, r.counts, r.older)
	if err != nil {
		return err
	}
	r.objective = r.em.objective(likelihood, r.tables)
	r.older, r.earlier, r.tables = r.earlier, r.tables, r.older
	r.record(likelihood.Plus(r.rest).Log())
	r.rest = r.em.rest
	return budget.Yield(ctx)
}

func (r *emRun) record(logLikelihood float64) {
	r.trace = append(r.trace, logLikelihood)
	if r.progress == nil {
		return
	}
	fraction := float64(len(r.trace)) / float64(r.em.options.MaxIterations)
	if tolerance := r.em.options.Tolerance; tolerance > 0 && tolerance < 1 {
		fraction = max(fraction, math.Log(r.distance)/math.Log(tolerance))
	}
	r.progress(min(fraction, 1))
}

// measure judges the last two steps, and returns SQUAREM's step length: the size of
// the first step over that of their difference. Tables are compared by their square
// roots, in which a step means about as much near 0 as elsewhere.
func (r *emRun) measure() float64 {
	var first, change, largest float64
	for cell, newest := range r.tables.Cells {
		a, b := math.Sqrt(r.older.Cells[cell]), math.Sqrt(r.earlier.Cells[cell])
		bend := math.Sqrt(newest) - 2*b + a
		first += (b - a) * (b - a)
		change += bend * bend
		largest = max(largest, math.Abs(newest-r.earlier.Cells[cell]))
	}
	length := 1.0
	if first > 0 {
		length = min(math.Sqrt(first/change), largestInverseRate)
	}
	if len(r.inverseRates) == keptInverseRates {
		r.inverseRates = r.inverseRates[1:]
	}
	r.inverseRates = append(r.inverseRates, max(length, 1))
	distance := largest * max(slices.Max(r.inverseRates), leastInverseRate[len(r.inverseRates)-1])
	r.distance = min(r.distance, distance)
	r.converged = distance < r.em.options.Tolerance
	return length
}

// squaremStep extrapolates from the last two steps and takes an EM step from there
// (Varadhan and Roland, 2008). It keeps the outcome unless the objective fell.
func (r *emRun) squaremStep(ctx context.Context, length float64) (kept bool, err error) {
	far := r.older
	for cell, newest := range r.tables.Cells {
		a, b := math.Sqrt(r.older.Cells[cell]), math.Sqrt(r.earlier.Cells[cell])
		root := max(a+2*length*(b-a)+length*length*(math.Sqrt(newest)-2*b+a), 0)
		far.Cells[cell] = 0
		if newest > 0 {
			far.Cells[cell] = max(root*root, newest/100) // EM is slow to leave the neighbourhood of 0
		}
	}
	r.em.problem.Normalise(far)
	likelihood, err := r.em.step(ctx, far, r.counts, r.earlier)
	if err != nil {
		return false, err
	}
	objective := r.em.objective(likelihood, far)
	if objective < r.objective {
		r.record(r.trace[len(r.trace)-1])
		return false, nil
	}
	r.tables, r.earlier = r.earlier, r.tables
	r.objective = objective
	r.record(likelihood.Plus(r.rest).Log())
	return true, nil
}
