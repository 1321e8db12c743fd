package cutset

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// weight is the sum of some samples' weights, and that of their squares.
type weight struct{ sum, squares float64 }

// tally sums, over samples of weight w, the probability f that each gives to each wanted
// state. Weights are relative to the largest so far, so none underflows.
type tally struct {
	logUnit   float64
	total     weight
	summedOut int       // distinct states of the cutset, block by block
	sums      []float64 // Σ w f, by state and then by cell of the joint
	crossed   []float64 // Σ w² f, by state
	squares   []float64 // Σ w² f², by state
}

func newTally(states, jointCells int) *tally {
	return &tally{
		logUnit: -math.MaxFloat64,
		sums:    make([]float64, states+jointCells),
		crossed: make([]float64, states),
		squares: make([]float64, states),
	}
}

func (t *tally) raiseUnit(logUnit float64) {
	if logUnit <= t.logUnit {
		return
	}
	factor := math.Exp(t.logUnit - logUnit)
	t.logUnit, t.total = logUnit, weight{t.total.sum * factor, t.total.squares * factor * factor}
	floats.Scale(factor, t.sums)
	floats.Scale(factor*factor, t.crossed)
	floats.Scale(factor*factor, t.squares)
}

// weigh returns the weight of one sample in the tally's unit.
func (t *tally) weigh(logWeight float64) weight {
	w := math.Exp(logWeight - t.logUnit)
	return weight{w, w * w}
}

// effective returns how many samples of equal weights would be as good: (Σ w)² ÷ Σ w².
func (t *tally) effective() float64 {
	if t.total.squares == 0 {
		return 0
	}
	return t.total.sum * t.total.sum / t.total.squares
}

func (w *weight) add(other weight) {
	w.sum += other.sum
	w.squares += other.squares
}

func (t *tally) add(state int, w weight, f float64) {
	t.sums[state] += w.sum * f
	t.crossed[state] += w.squares * f
	t.squares[state] += w.squares * f * f
}

func (t *tally) merge(other *tally) {
	t.raiseUnit(other.logUnit)
	other.raiseUnit(t.logUnit)
	t.total.add(other.total)
	t.summedOut += other.summedOut
	floats.Add(t.sums, other.sums)
	floats.Add(t.crossed, other.crossed)
	floats.Add(t.squares, other.squares)
}

// standardError is that of a state's estimate p from independent samples, which err more than evenly spread ones.
// The usual variance, Σ w²(f − p)² ÷ (Σ w)², knows nothing of what
// was never drawn, and is 0 when one sample has all the weight. So it is raised by what one more
// sample could change, among n = (Σ w)² ÷ Σ w² effective ones: 1 ÷ n².
func (t *tally) standardError(state int) float64 {
	p, squared := t.sums[state]/t.total.sum, t.total.sum*t.total.sum
	usual := (t.squares[state] - 2*p*t.crossed[state] + p*p*t.total.squares) / squared
	unseen := t.total.squares / squared
	return math.Sqrt(min(max(usual, 0)+unseen*unseen, 0.25))
}
