package cutset

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// proposal draws variables one after the other, down the buckets of a relaxation. The product of a
// group's factors is exp(logScale) × that of all parts' conditional distributions ÷ their weights.
// So the weight of a draw is exp(logScale) × the sums by which the split variables' rows are divided.
type proposal struct {
	steps    []step
	logScale float64
	memory   budget.Reservation
}

// step draws a variable, given those drawn before it.
type step struct {
	variable int32
	arity    int
	parts    []part // by copy
}

// part is the bucket of one copy.
type part struct {
	lines   []line
	weights []float64 // nil for the only copy
}

// line is a table or message, as read along the variable of its bucket.
type line struct {
	cells  []float64
	given  []prune.Axis
	stride int
}

// drawnTogether returns how many samples take each step while its numbers are in the processor's cache.
func drawnTogether(variables int) int {
	const fewest, mostStates = 64, 1 << 19
	return min(max(mostStates/variables, fewest), blockSamples)
}

// drawer is one goroutine's memory for drawing.
type drawer struct {
	states     [][]model.State // by sample and variable
	logWeights []float64
	row, other []float64
	points     points
	pacer      budget.Pacer
}

func newDrawer(arities []int32) *drawer {
	samples, widest := drawnTogether(len(arities)), slices.Max(arities)
	return &drawer{
		states:     slices.Collect(slices.Chunk(make([]model.State, samples*len(arities)), len(arities))),
		logWeights: make([]float64, samples),
		row:        make([]float64, widest),
		other:      make([]float64, widest),
	}
}

// drawerBytes returns about the size of a drawer.
func drawerBytes(variables int) int { return drawnTogether(variables)*(2*variables+40) + 4<<classBits }

// draw visits so many samples, less those that come to a dead end.
func (d *drawer) draw(
	ctx context.Context, p *proposal, count int, random *splitmix.Source, visit func([]model.State, float64),
) error {
	const cyclesPerPart, cyclesPerState = 100, 10
	for ; count > 0; count -= len(d.states) {
		logWeights := d.logWeights[:min(count, len(d.states))]
		model.Fill(logWeights, p.logScale)
		for i := range p.steps {
			s := &p.steps[i]
			d.take(s, logWeights, random)
			if err := d.pacer.Spend(ctx, len(logWeights)*len(s.parts)*(cyclesPerPart+cyclesPerState*s.arity)); err != nil {
				return err
			}
		}
		for sample, logWeight := range logWeights {
			if !math.IsInf(logWeight, -1) {
				visit(d.states[sample], logWeight)
			}
		}
	}
	return nil
}

// take takes a step in each sample.
func (d *drawer) take(s *step, logWeights []float64, random *splitmix.Source) {
	row, other := d.row[:s.arity], d.other[:s.arity]
	for _, sample := range d.points.restart(len(logWeights), random) {
		states, sum := d.states[sample], 0.0
		if len(s.parts) == 1 {
			sum = s.parts[0].product(row, states)
		} else {
			logWeights[sample] += s.combine(row, other, states)
			sum = floats.Sum(row)
		}
		if sum == 0 {
			logWeights[sample] = math.Inf(-1)
		}
		states[s.variable] = pick(row, sum*d.points.next(row, sum, random))
	}
}

// product sets row in proportion to the product of the lines, and returns its sum.
func (p *part) product(row []float64, states []model.State) (sum float64) {
	const smallest = 1e-50 // above which no rescaling is needed
	for state := range row {
		row[state] = 1
	}
	for i := range p.lines {
		l := &p.lines[i]
		cell := int(cellOf(l.given, states))
		sum = 0
		for state := range row {
			row[state] *= l.cells[cell+state*l.stride]
			sum += row[state]
		}
		if 0 < sum && sum < smallest {
			divide(row, sum)
			sum = 1
		}
	}
	return sum
}

// combine sets row to the product of the parts' conditional distributions ÷ their weights. It
// normalises that and returns the log of its sum, or leaves zeros.
func (s *step) combine(row, other []float64, states []model.State) (logSum float64) {
	model.Fill(row, 1)
	for i := range s.parts {
		s.parts[i].product(other, states)
		sum, weighted := 0.0, 0.0
		for state, x := range other {
			row[state] *= x
			sum += row[state]
			weighted += x * s.parts[i].weights[state]
		}
		if sum == 0 {
			break
		}
		divide(row, sum)
		logSum += math.Log(sum / weighted)
	}
	return logSum
}

// divide does not multiply by the inverse, which may overflow.
func divide(row []float64, sum float64) {
	for state := range row {
		row[state] /= sum
	}
}

// pick returns the state at a point below the row's sum, and none that has 0 unless all have. It
// counts the sums that the point reaches, since no branch on a random number can be predicted.
func pick(row []float64, point float64) (picked model.State) {
	const below1 = 1 - 1e-10 // by more than the rounding of a sum
	reached := 0.0
	point *= below1
	for _, x := range row[:len(row)-1] {
		reached += x
		picked += model.State(1 - math.Float64bits(point-reached)>>63)
	}
	return picked
}
