package prior

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/bayesd/bayesd/internal/model"
)

// expansion is the first two derivatives of a log-likelihood in the coefficients.
type expansion struct {
	gradient []float64
	// curvature is the negative Hessian, in its upper triangle.
	curvature []float64
}

func newExpansions(count, size int) []expansion {
	expansions, cells := make([]expansion, count), make([]float64, count*size*(size+1))
	for i := range expansions {
		expansions[i] = expansion{gradient: cells[:size], curvature: cells[size : size*(size+1)]}
		cells = cells[size*(size+1):]
	}
	return expansions
}

// maximise fits the regression's coefficients by Newton's method. Each row counts as log(1 + its total)
// observations. It then predicts each row with the coefficients that one more step would reach without it.
func (w *workspace) maximise(sample []*row) {
	g := w.regression
	size := len(g.features)
	w.features.reset(len(sample), size*w.width)
	featuresOf := func(i int) matrix { return matrix{w.features.row(i), w.width} }
	predictions := matrix{make([]float64, len(sample)*w.width), w.width}
	for i, r := range sample {
		w.describe(featuresOf(i), r)
		r.predicted = predictions.row(i)
	}
	expansions := newExpansions(len(sample)+2, size)
	total, spare, rows := &expansions[0], &expansions[1], expansions[2:]
	evaluate := func() float64 {
		value := g.logPrior()
		for i, r := range sample {
			value += w.evaluateRow(featuresOf(i), r)
		}
		return value
	}
	expand := func() {
		g.penalise(total)
		for i, r := range sample {
			w.expandRow(&rows[i], featuresOf(i), r)
			total.setSum(total, 1, &rows[i])
		}
	}

	for _, f := range g.features {
		g.coefficients = append(g.coefficients, f.usual)
	}
	value := evaluate()
	expand()
	const mostSteps, mostRetreats, leastGain = 6, 12, 0.15
	for range mostSteps {
		spare.setSum(total, 0, total)
		step, before := spare.solve(), value
		if floats.Dot(step, total.gradient)/2 < leastGain {
			break
		}
		floats.Add(g.coefficients, step)
		value = evaluate()
		for retreats := 0; value < before && retreats < mostRetreats; retreats++ {
			floats.AddScaled(g.coefficients, -2.0/3, step)
			floats.Scale(1.0/3, step)
			value = evaluate()
		}
		expand()
	}

	for i, r := range sample {
		spare.setSum(total, -1, &rows[i])
		coefficients := spare.solve()
		floats.Add(coefficients, g.coefficients)
		softmax(r.predicted, featuresOf(i), coefficients)
	}
}

// logPrior is the log density of the coefficients' normal prior, up to a constant.
func (g *regression) logPrior() (value float64) {
	for f := range g.features {
		distance := g.coefficients[f] - g.features[f].usual
		value -= ridge / 2 * distance * distance
	}
	return value
}

// penalise sets an expansion to that of logPrior.
func (g *regression) penalise(e *expansion) {
	clear(e.curvature)
	for f := range g.features {
		e.gradient[f] = -ridge * (g.coefficients[f] - g.features[f].usual)
		e.curvature[f*len(g.features)+f] = ridge
	}
}

// evaluateRow predicts a row with the present coefficients, and returns its weighted log-likelihood.
func (w *workspace) evaluateRow(features matrix, r *row) float64 {
	w.byState = model.Resized(w.byState, w.width)
	logits := w.byState
	combine(logits, features, w.regression.coefficients)
	copy(r.predicted, logits)
	logSum, value := exponentiate(r.predicted).log(), 0.0
	for _, entry := range r.entries {
		value += entry.observed / r.observed * max(logits[entry.state]-logSum, leastLogRatio)
	}
	return math.Log1p(r.observed) * value
}

// expandRow writes the derivatives of the row's last evaluation.
func (w *workspace) expandRow(e *expansion, features matrix, r *row) {
	size, weight, weighted := len(e.gradient), math.Log1p(r.observed), w.byState
	for f := range size {
		feature := features.row(f)
		mean, seen := floats.Dot(r.predicted, feature), 0.0
		for _, entry := range r.entries {
			seen += entry.observed * feature[entry.state]
		}
		e.gradient[f] = weight * (seen/r.observed - mean)
		for state, probability := range r.predicted {
			weighted[state] = weight * probability * (feature[state] - mean)
		}
		for other := f; other < size; other++ {
			e.curvature[f*size+other] = floats.Dot(weighted, features.row(other))
		}
	}
}

// setSum sets e to a + factor × b.
func (e *expansion) setSum(a *expansion, factor float64, b *expansion) {
	floats.AddScaledTo(e.gradient, a.gradient, factor, b.gradient)
	floats.AddScaledTo(e.curvature, a.curvature, factor, b.curvature)
}

// solve returns Newton's step, and uses the expansion up.
func (e *expansion) solve() []float64 {
	size := len(e.gradient)
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: size, Data: e.curvature})
	if ok {
		step := blas64.Vector{N: size, Inc: 1, Data: e.gradient}
		blas64.Trsv(blas.Trans, factor, step)
		blas64.Trsv(blas.NoTrans, factor, step)
	} else { // the ridge prevents it, but for rounding
		clear(e.gradient)
	}
	return e.gradient
}
