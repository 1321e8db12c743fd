package uncertainty

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// smallestDraw keeps what is possible from being drawn as impossible.
const smallestDraw = 1e-300

// vanishing is the total pseudo-count with which a row without any is drawn, in proportion
// to what it predicts. That is the limit of a vanishing prior: it gives all to one state.
const vanishing = 1e-9

// drawRows replaces whole rows of pseudo-counts by draws. predicted writes the default of the row at a cell.
func drawRows(random *rand.Rand, cells []float64, width int, predicted func(row []float64, at int)) {
	for at := 0; at < len(cells); at += width {
		row := cells[at : at+width]
		if model.Sum(row) == 0 {
			predicted(row, at)
			for state := range row {
				row[state] *= vanishing
			}
		}
		drawDirichlet(random, row)
	}
}

// drawDirichlet replaces pseudo-counts, not all 0, by a draw from their Dirichlet
// distribution. Exactly the states with a pseudo-count get a probability above 0.
func drawDirichlet(random *rand.Rand, row []float64) {
	const smallestShape = 0.1
	draw := drawGammas
	for _, alpha := range row {
		if alpha > 0 && alpha < smallestShape {
			draw = drawTinyGammas
		}
	}
	draw(random, row)
	model.Normalise(row, row)
}

func drawGammas(random *rand.Rand, row []float64) {
	for state, alpha := range row {
		if alpha > 0 {
			row[state] = drawGamma(random, alpha) + smallestDraw
		}
	}
}

// drawTinyGammas draws logarithms and scales them alike, since draws of a tiny shape underflow.
func drawTinyGammas(random *rand.Rand, row []float64) {
	for state, alpha := range row {
		row[state] = math.Inf(-1)
		if alpha > 0 {
			row[state] = math.Log(drawGamma(random, alpha+1)) - random.ExpFloat64()/max(alpha, smallestDraw)
		}
	}
	largest := slices.Max(row)
	for state, logDraw := range row {
		row[state] = 0
		if !math.IsInf(logDraw, -1) {
			row[state] = max(math.Exp(logDraw-largest), smallestDraw)
		}
	}
}

// drawGamma draws from Gamma(shape, 1) (Marsaglia and Tsang, 2000). gonum's
// sampler sets up a generator on each call, which costs more than the draw.
func drawGamma(random *rand.Rand, shape float64) float64 {
	switch {
	case shape == 1:
		return random.ExpFloat64()
	case shape < 1:
		return drawGamma(random, shape+1) * math.Exp(-random.ExpFloat64()/shape)
	}
	d := shape - 1.0/3
	c := 1 / math.Sqrt(9*d)
	for {
		x := random.NormFloat64()
		v := 1 + c*x
		if v <= 0 {
			continue
		}
		v = v * v * v
		if u := random.Float64(); u < 1-0.0331*x*x*x*x || math.Log(u) < x*x/2+d*(1-v+math.Log(v)) {
			return d * v
		}
	}
}
