package prior

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// expansion is a log-likelihood to second order in the coefficients.
type expansion struct {
	value    float64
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
	for i, r := range sample {
		w.describe(featuresOf(i), r)
	}
	expansions := newExpansions(len(sample)+2, size)
	total, spare, rows := &expansions[0], &expansions[1], expansions[2:]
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
	expand()
	const mostSteps, mostRetreats, leastGain = 6, 12, 0.15
	for range mostSteps {
		spare.setSum(total, 0, total)
		step, before := spare.solve(), total.value
		if floats.Dot(step, total.gradient)/2 < leastGain {
			break
		}
		floats.Add(g.coefficients, step)
		expand()
		for retreats := 0; total.value < before && retreats < mostRetreats; retreats++ {
			floats.AddScaled(g.coefficients, -2.0/3, step)
			floats.Scale(1.0/3, step)
			expand()
		}
	}

	for i, r := range sample {
		spare.setSum(total, -1, &rows[i])
		coefficients := spare.solve()
		floats.Add(coefficients, g.coefficients)
		r.predicted = make([]float64, w.width)
		softmax(r.predicted, featuresOf(i), coefficients)
	}
}

// penalise sets an expansion to that of the coefficients' normal prior.
func (g *regression) penalise(e *expansion) {
	e.value = 0
	clear(e.curvature)
	for f, feature := range g.features {
		distance := g.coefficients[f] - feature.usual
		e.value -= ridge / 2 * distance * distance
		e.gradient[f] = -ridge * distance
		e.curvature[f*len(g.features)+f] = ridge
	}
}

func (w *workspace) expandRow(e *expansion, features matrix, r *row) {
	w.centres.reset(2, w.width)
	predicted, weighted := w.centres.row(0), w.centres.row(1)
	softmax(predicted, features, w.regression.coefficients)
	size, weight := len(e.gradient), math.Log1p(r.observed)
	e.value = 0
	for _, entry := range r.entries {
		e.value += weight * entry.observed / r.observed * math.Log(predicted[entry.state])
	}
	for f := range size {
		feature := features.row(f)
		mean, seen := floats.Dot(predicted, feature), 0.0
		for _, entry := range r.entries {
			seen += entry.observed / r.observed * feature[entry.state]
		}
		e.gradient[f] = weight * (seen - mean)
		for state, probability := range predicted {
			weighted[state] = weight * probability * (feature[state] - mean)
		}
		for other := f; other < size; other++ {
			e.curvature[f*size+other] = floats.Dot(weighted, features.row(other))
		}
	}
}

// setSum sets e to a + factor × b.
func (e *expansion) setSum(a *expansion, factor float64, b *expansion) {
	e.value = a.value + factor*b.value
	floats.AddScaledTo(e.gradient, a.gradient, factor, b.gradient)
	floats.AddScaledTo(e.curvature, a.curvature, factor, b.curvature)
}

// solve returns Newton's step, and uses the expansion up.
func (e *expansion) solve() []float64 {
	size := len(e.gradient)
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: size, Stride: size, Data: e.curvature})
	if ok {
		lapack64.Potrs(factor, blas64.General{Rows: size, Cols: 1, Stride: 1, Data: e.gradient})
	} else { // the ridge prevents it, but for rounding
		clear(e.gradient)
	}
	return e.gradient
}
