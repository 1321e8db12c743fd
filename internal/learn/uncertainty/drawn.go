package uncertainty

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// mostDrawnBytes bounds a worker's memory for drawn answers. Past it, states take turns.
const mostDrawnBytes = 64 << 20

// negligibleWidth is that of an interval whose precision is not worth more draws.
const negligibleWidth = 1e-9

// drawnAnswers is a query that is answered under each of many drawn sets of tables.
type drawnAnswers struct {
	*intervals
	prepared *infer.DrawnQuery
	tables   *drawnTables
	draws    int
	// The states of the open targets are numbered end to end.
	firstState map[int32]int // by node
	states     int

	standardErrors []float64 // of the ends, as shares of their widths
}

func (w *intervals) fillFromDraws(ctx context.Context) error {
	a := &drawnAnswers{intervals: w, firstState: map[int32]int{}}
	question := infer.Question{Evidence: w.query.Evidence}
	for _, position := range w.open {
		node := w.query.Targets[position]
		question.Targets = append(question.Targets, node)
		a.firstState[int32(node)] = a.states
		a.states += w.posterior.Network.Arity(node)
	}
	var err error
	if a.prepared, err = w.engine.PrepareDrawn(ctx, w.posterior.Network, w.posterior, question); err != nil {
		return err
	}
	defer a.prepared.Close()
	a.tables = w.newDrawnTables(w.query.Interval)
	defer a.tables.memory.Release()
	for cells := range a.prepared.Reads() {
		if err := a.tables.add(ctx, cells, w.given[cells.Node] != model.Missing); err != nil {
			return err
		}
	}
	if err := a.fill(ctx, a.firstDraws()); err != nil {
		return err
	}
	if more := a.drawsForSkew(); more > a.draws {
		return a.fill(ctx, more)
	}
	return nil
}

func wholeBlocks(draws float64) int { return strata * int(math.Ceil(draws/strata-1e-9)) }

// firstDraws returns one block of strata for a dear query, and up to eight for a cheap one.
// Narrow and wide intervals need more for the same precision. Draws of gaps are not stratified.
func (a *drawnAnswers) firstDraws() int {
	const mostBlocks, affordableWork = 8, 4e6
	level := a.query.Interval
	if a.completions != nil || level > mostStratifiedLevel {
		return wholeBlocks(float64(DrawsFor(level)))
	}
	blocks := max(math.Floor(min(affordableWork/strata/a.prepared.Work(), mostBlocks)), 1)
	return wholeBlocks(strata * blocks * max(0.05/(1-level), min(0.8/level, 8), 1))
}

// drawsForSkew doubles the draws until few ends are likely to miss the tolerance, or they are DrawsFor.
// The standard errors are those of independent draws, under which ends miss far more often than under strata.
func (a *drawnAnswers) drawsForSkew() int {
	const tolerance, mostMissing = 0.15, 0.02
	most := wholeBlocks(float64(DrawsFor(a.query.Interval)))
	for draws := a.draws; draws < most; draws *= 2 {
		missing, bound := 0.0, tolerance*math.Sqrt(float64(draws)/float64(a.draws)/2)
		for _, standardError := range a.standardErrors {
			missing += math.Erfc(bound / standardError)
		}
		if missing <= mostMissing*float64(len(a.standardErrors)) {
			return draws
		}
	}
	return most
}

// fill finds all intervals from so many draws.
func (a *drawnAnswers) fill(ctx context.Context, draws int) error {
	a.draws, a.standardErrors = draws, a.standardErrors[:0]
	perTurn := int(mostDrawnBytes / tailBytes(a.query.Interval, draws))
	for first := 0; first < a.states; first += perTurn {
		if err := a.fillTurn(ctx, first, min(perTurn, a.states-first)); err != nil {
			return err
		}
	}
	return nil
}

// fillTurn finds the intervals of so many states.
func (a *drawnAnswers) fillTurn(ctx context.Context, first, count int) error {
	const sharedWork = 1e6 // that repays waking another core
	level, together := a.query.Interval, a.prepared.Together()
	bytes := int64(count)*tailBytes(level, a.draws) + a.tables.samplerBytes(together)
	workers := min(parallel.Cores(), a.draws/together, 1+int(a.prepared.Work()*float64(a.draws)/sharedWork))
	workers = max(min(workers, int(a.engine.QueryBytes()/(bytes+a.prepared.Bytes()))), 1)
	memory, err := budget.Reserve(ctx, int64(workers)*bytes)
	if err != nil {
		return err
	}
	defer memory.Release()
	drawn := make([][]tails, workers)
	err = parallel.Workers(ctx, workers, func(ctx context.Context, worker int) error {
		drawn[worker] = newTails(count, level, a.draws)
		from, to := parallel.Share(a.draws/together, worker, workers)
		d := StratifiedSampler{tables: a.tables, ctx: ctx}
		return a.prepared.Answer(ctx, worker, from*together, to*together, d.draw, func(node int32, marginals []float64) {
			addMarginals(drawn[worker], a.firstState[node]-first, marginals, a.posterior.Network.Arity(int(node)))
		})
	})
	if err != nil {
		return err
	}
	return a.setIntervals(ctx, first, drawn)
}

// addMarginals adds the draws of a target's states to the tails from first on, as far as there are any.
func addMarginals(drawn []tails, first int, marginals []float64, width int) {
	count := len(marginals) / width
	for state := max(-first, 0); state < min(width, len(drawn)-first); state++ {
		own := &drawn[first+state]
		for _, probability := range marginals[state*count:][:count] {
			if probability < own.low || probability > own.high { // spares most calls
				own.add(probability)
			}
		}
	}
}

// setIntervals takes each worker's tails of the states from first on.
func (a *drawnAnswers) setIntervals(ctx context.Context, first int, drawn [][]tails) error {
	var pacer budget.Pacer
	for _, position := range a.open {
		from, marginal := a.firstState[int32(a.query.Targets[position])]-first, a.answer.Marginals[position]
		for state := max(-from, 0); state < min(len(marginal), len(drawn[0])-from); state++ {
			all := &drawn[0][from+state]
			for _, other := range drawn[1:] {
				all.merge(&other[from+state])
			}
			lower, upper := all.interval(a.query.Interval, a.draws)
			if width := upper - lower; width > negligibleWidth {
				below, above := all.standardErrors(a.query.Interval, a.draws)
				a.standardErrors = append(a.standardErrors, below/width, above/width)
			}
			if marginal[state] == 1 && lower > 1-1e-12 { // rounding must not make a certain state uncertain
				lower, upper = 1, 1
			}
			a.answer.Lower[position][state], a.answer.Upper[position][state] = min(lower, 1), min(upper, 1)
			if err := pacer.Visit(ctx, len(drawn)*cap(all.values)); err != nil {
				return err
			}
		}
	}
	return nil
}
