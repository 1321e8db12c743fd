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

// drawnTogether is how many samples take each step while its numbers are in the processor's cache.
const drawnTogether = 64

// drawer is one goroutine's memory for drawing.
type drawer struct {
	states     [drawnTogether][]model.State // by variable
	row, other []float64
	pacer      budget.Pacer
}

func newDrawer(arities []int32) *drawer {
	d := &drawer{row: make([]float64, slices.Max(arities)), other: make([]float64, slices.Max(arities))}
	for i := range d.states {
		d.states[i] = make([]model.State, len(arities))
	}
	return d
}

// draw visits so many samples, less those that come to a dead end.
func (d *drawer) draw(
	ctx context.Context, p *proposal, count int, random *splitmix.Source, visit func([]model.State, float64),
) error {
	const cyclesPerPart, cyclesPerState = 100, 10
	var buffer [drawnTogether]float64
	for ; count > 0; count -= drawnTogether {
		logWeights := buffer[:min(count, drawnTogether)]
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
	for sample, states := range d.states[:len(logWeights)] {
		var sum float64
		if len(s.parts) == 1 {
			sum = s.parts[0].product(row, states)
		} else {
			logWeights[sample] += s.combine(row, other, states)
			sum = floats.Sum(row)
		}
		if sum == 0 {
			logWeights[sample] = math.Inf(-1)
		}
		states[s.variable] = pick(row, sum, random)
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

// pick draws a state in proportion to row, and none that has 0 unless all have. It
// counts the sums that a point reaches, since no branch on a random number can be predicted.
func pick(row []float64, sum float64, random *splitmix.Source) (picked model.State) {
	const below1 = 1 - 1e-10 // by more than the rounding of a sum
	point, reached := below1*sum*float64(random.Next()>>11)/(1<<53), 0.0
	for _, x := range row[:len(row)-1] {
		reached += x
		picked += model.State(1 - math.Float64bits(point-reached)>>63)
	}
	return picked
}
