package classifier

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/tuned"
	"github.com/bayesd/bayesd/internal/parallel"
)

const (
	exponentCalls = 12
	offsetCalls   = 10
	offsetRounds  = 3
	chunkRows     = 512
	// sharedWork is the number of terms in the loss from which more cores repay waking them.
	sharedWork = 100_000
)

// fit bends the tables to lower the target's loss in the sampled rows. The target's own table stays its base rate.
type fit struct {
	*data
	tables    []*table
	logRates  []float64
	residuals []float64 // by class and row: weight × (predicted − true)
	losses    []float64 // by chunk of rows
	penalties []float64 // by table
	workers   int
}

// newFit counts and estimates the families' tables.
func newFit(ctx context.Context, d *data, families []family, memory *budget.Reservation) (*fit, error) {
	f := &fit{data: d, logRates: d.label.shares(), penalties: make([]float64, len(families)), workers: 1}
	for class, rate := range f.logRates {
		f.logRates[class] = math.Log(rate)
	}
	terms := d.sampled * d.label.states
	bytes, work, levels := 16*int64(terms), 0, 0
	for _, family := range families {
		t := d.newTable(family)
		t.firstLevel = levels
		levels += len(t.axes)
		f.tables = append(f.tables, t)
		bytes += t.bytes(d.sampled, len(d.weights))
		work += terms + 10*t.classes*t.size
	}
	if work >= sharedWork {
		f.workers = parallel.Cores()
	}
	if err := memory.Grow(ctx, bytes); err != nil {
		return nil, err
	}
	f.residuals, f.losses = make([]float64, terms), make([]float64, (d.sampled+chunkRows-1)/chunkRows)
	return f, f.eachTable(ctx, func(_ int, t *table) { t.estimate(d) })
}

func (f *fit) eachTable(ctx context.Context, work func(index int, t *table)) error {
	return parallel.EachAmong(ctx, f.workers, len(f.tables), func(_ context.Context, _, index int) error {
		work(index, f.tables[index])
		return nil
	})
}

// run bends the tables, unless they predict as well without that. Unbent tables err less, and learn faster.
func (f *fit) run(ctx context.Context) error {
	if len(f.tables) == 0 {
		return nil
	}
	// With fewer rows, the choice of columns, cuts and arrows flatters the unbent tables' loss too much to trust it.
	const rowsPerTableAndClass = 12
	unbent := math.Inf(1)
	if f.total >= float64(rowsPerTableAndClass*len(f.tables)*f.label.states) {
		var err error
		if unbent, err = f.loss(ctx, (*table).straighten, func(*table) float64 { return 0 }); err != nil {
			return err
		}
	}
	if err := f.fitExponents(ctx); err != nil {
		return err
	}
	if err := f.fitOffsets(ctx); err != nil {
		return err
	}
	bent := floats.Sum(f.losses)
	f.eachOffsets(func(_ int, o *offsets) { bent += 0.5 + 0.3*o.determined() }) // what fitting these rows has gained
	if unbent < bent {
		for _, t := range f.tables {
			t.straighten()
		}
	}
	return nil
}

// loss returns the target's loss and the tables' penalties. It lets set give each table its parameters first, and
// penalty read its derivatives last.
func (f *fit) loss(ctx context.Context, set func(t *table), penalty func(t *table) float64) (float64, error) {
	err := f.eachTable(ctx, func(_ int, t *table) {
		set(t)
		t.build()
	})
	if err != nil {
		return 0, err
	}
	err = parallel.EachAmong(ctx, f.workers, len(f.losses), func(_ context.Context, _, chunk int) error {
		f.losses[chunk] = f.predict(chunk*chunkRows, min(f.sampled, (chunk+1)*chunkRows))
		return nil
	})
	if err != nil {
		return 0, err
	}
	err = f.eachTable(ctx, func(index int, t *table) {
		t.differentiate(f.residuals)
		f.penalties[index] = penalty(t)
	})
	return floats.Sum(f.losses) + floats.Sum(f.penalties), err
}

// predict computes the residuals of some rows, and returns their loss.
func (f *fit) predict(from, to int) (loss float64) {
	classes := f.label.states
	for class, logRate := range f.logRates {
		logits := part(f.residuals, class, classes)[from:to]
		for i := range logits {
			logits[i] = logRate
		}
		if class == 0 {
			continue
		}
		for _, t := range f.tables {
			scores := part(t.scores, class, classes)
			for i, entry := range t.entryOf[from:][:len(logits)] {
				logits[i] += scores[entry]
			}
		}
	}
	logits, predicted := make([]float64, classes), make([]float64, classes)
	for row := from; row < to; row++ {
		for class := range logits {
			logits[class] = f.residuals[class*f.sampled+row]
		}
		truth := f.label.cells[row]
		loss += f.weights[row] * (tuned.Softmax(predicted, logits) - logits[truth])
		predicted[truth]--
		for class, residual := range predicted {
			f.residuals[class*f.sampled+row] = f.weights[row] * residual
		}
	}
	return loss
}

// fitExponents minimises the leave-one-out loss.
func (f *fit) fitExponents(ctx context.Context) error {
	var roots []float64
	for _, t := range f.tables {
		for range t.levels {
			roots = append(roots, math.Sqrt(0.5/float64(len(t.levels))))
		}
	}
	loss := func(roots, gradient []float64) (float64, error) { return f.exponentLoss(ctx, roots, gradient) }
	return minimize(loss, roots, exponentCalls)
}

// exponentLoss takes the exponents' square roots, since an exponent below 0 would read a row's class from the hole that
// it leaves. A lasso, the stronger the more doubtful the column, draws each to 0, and a ridge a table's to a sum of 1.
func (f *fit) exponentLoss(ctx context.Context, roots, gradient []float64) (float64, error) {
	const lasso, ridge = 1.5, 2
	set := func(t *table) {
		for depth, l := range t.levels {
			l.exponent = roots[t.firstLevel+depth] * roots[t.firstLevel+depth]
		}
	}
	return f.loss(ctx, set, func(t *table) (penalty float64) {
		for depth, l := range t.levels {
			excess := l.exponent - 1/float64(len(t.levels))
			penalty += lasso/t.relevance*l.exponent + ridge*excess*excess
			slope := t.exponentSlope(l) + lasso/t.relevance + 2*ridge*excess
			gradient[t.firstLevel+depth] = 2 * roots[t.firstLevel+depth] * slope
		}
		return penalty
	})
}

// fitOffsets minimises the loss under the offsets' normal priors, and estimates their variances between rounds.
func (f *fit) fitOffsets(ctx context.Context) error {
	x := make([]float64, f.addOffsets())
	for round := range offsetRounds {
		if err := f.measureCurvatures(ctx); err != nil {
			return err
		}
		if round > 0 {
			// Where the target is noisy, the variances are near enough after one estimate.
			if growth := f.estimateVariances(x); round > 1 && growth < 1.3 {
				break
			}
		}
		f.eachOffsets(func(_ int, o *offsets) {
			for i, curvature := range o.curvatures {
				coefficient := x[o.first+i] * o.steps[i]
				o.steps[i] = 1 / math.Sqrt(1/o.variance+curvature)
				x[o.first+i] = coefficient / o.steps[i]
			}
		})
		loss := func(x, gradient []float64) (float64, error) { return f.offsetLoss(ctx, x, gradient) }
		if err := minimize(loss, x, offsetCalls); err != nil {
			return err
		}
	}
	f.eachOffsets(func(_ int, o *offsets) { o.set(x) })
	return nil
}

func (f *fit) eachOffsets(visit func(depth int, o *offsets)) {
	for _, t := range f.tables {
		for depth, l := range t.levels {
			visit(depth, l.offsets)
		}
	}
}

// addOffsets gives each level offsets, the freer the more its exponent has shown it to matter, and counts them.
func (f *fit) addOffsets() (coefficients int) {
	for _, t := range f.tables {
		for depth, l := range t.levels {
			importance := 0.3
			for _, deeper := range t.levels[depth:] {
				importance += deeper.exponent
			}
			o := newOffsets(t.axes[:depth+1], f.label)
			o.usualVariance = 0.5 * t.relevance * importance / math.Sqrt(float64(len(f.tables)))
			if depth > 0 {
				o.usualVariance /= 3
			}
			o.variance, o.first = o.usualVariance, coefficients
			l.offsets = o
			coefficients += len(o.steps)
		}
	}
	return coefficients
}

// measureCurvatures sets the diagonal of the loss's Gauss-Newton matrix. It uses up the residuals.
func (f *fit) measureCurvatures(ctx context.Context) error {
	for at, residual := range f.residuals {
		size := math.Abs(residual)
		f.residuals[at] = size * (1 - size/f.weights[at%f.sampled])
	}
	return f.eachTable(ctx, func(_ int, t *table) {
		for class := range t.classes {
			t.sumRows(f.residuals, class)
		}
		t.sumEntries()
		for _, l := range t.levels {
			tuned.Fold(l.offsets.cells(), t.logs, t.classes)
			l.offsets.project(true)
			copy(l.offsets.curvatures, l.offsets.coefficients())
		}
	})
}

// estimateVariances is MacKay's update (1992): the coefficients' squares over the number of those that the rows
// determine. Each level's estimate is shrunk to that of all levels like it, with other parents or without. It returns
// the factor by which the variances have grown, on the average of the coefficients.
func (f *fit) estimateVariances(x []float64) float64 {
	const fewCoefficients, shrinkage = 32, 2
	type evidence struct{ squares, determined float64 }
	own := map[*offsets]evidence{}
	alike := [2]evidence{{1, 1}, {1, 1}}
	f.eachOffsets(func(depth int, o *offsets) {
		e := evidence{determined: o.determined()}
		for i, step := range o.steps {
			coefficient := x[o.first+i] * step
			e.squares += coefficient * coefficient / o.usualVariance
		}
		// The diagonal counts up to three times what several columns say alike. One of very many states says its own.
		e.squares *= 1 + 2*min(1, float64(fewCoefficients*f.label.states)/float64(len(o.steps)))
		own[o] = e
		alike[min(depth, 1)].squares += e.squares
		alike[min(depth, 1)].determined += e.determined
	})
	var before, after float64
	f.eachOffsets(func(depth int, o *offsets) {
		e, all := own[o], alike[min(depth, 1)]
		before += e.determined * o.variance
		o.variance = o.usualVariance * (e.squares + shrinkage*all.squares/all.determined) / (e.determined + shrinkage)
		after += e.determined * o.variance
	})
	return after / before
}

func (f *fit) offsetLoss(ctx context.Context, x, gradient []float64) (float64, error) {
	set := func(t *table) {
		for _, l := range t.levels {
			l.offsets.set(x)
		}
	}
	return f.loss(ctx, set, func(t *table) (penalty float64) {
		for _, l := range t.levels {
			o := l.offsets
			tuned.Fold(o.cells(), t.logs, t.classes)
			o.project(false)
			for i, slope := range o.coefficients() {
				coefficient := x[o.first+i] * o.steps[i]
				penalty += coefficient * coefficient / (2 * o.variance)
				gradient[o.first+i] = (slope + coefficient/o.variance) * o.steps[i]
			}
		}
		return penalty
	})
}
