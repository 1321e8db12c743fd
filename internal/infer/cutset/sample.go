package cutset

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

const (
	// blockSamples is how many are drawn before those with equal cutsets are summed out together.
	blockSamples = 1250
	// The samples are tallied in shares that do not depend on the number of cores, and so neither does the rounding.
	mostShares, mostTalliedCells = 64, 1 << 23
)

// estimator is all that the goroutines share of the work on one group.
type estimator struct {
	*group
	given    *conditioned
	proposal *proposal // nil if nothing is cut

	first              []int // by wanted variable: the place of its first state in a tally
	states, jointCells int
	cutAxes            []prune.Axis // of the joint
	uncutCells         []int32      // of the joint, by cell of the plan's
}

func newEstimator(g *group, given *conditioned) *estimator {
	e := &estimator{group: g, given: given, first: make([]int, len(g.arities))}
	for _, v := range g.wanted {
		e.first[v] = e.states
		e.states += int(g.arities[v])
	}
	if len(g.joint) > 0 {
		e.jointCells, e.uncutCells = 1, []int32{0}
	}
	for _, v := range slices.Backward(g.joint) {
		if given.isCut[v] {
			e.cutAxes = append(e.cutAxes, prune.Axis{Node: v, Stride: int32(e.jointCells)})
		} else {
			e.uncutCells = widen(e.uncutCells, numbers(int(g.arities[v])), int32(e.jointCells))
		}
		e.jointCells *= int(g.arities[v])
	}
	return e
}

// exactly tallies a group without a cutset, as one sample that has no error.
func (e *estimator) exactly(ctx context.Context, memory *budget.Reservation) (*tally, error) {
	if err := memory.Grow(ctx, e.given.plan.Memory()); err != nil {
		return nil, err
	}
	w, t := e.newWorker(), newTally(e.states, e.jointCells)
	w.runner.Parallel = true
	err := w.sumOut(ctx, []weight{{sum: 1}}, t)
	if err == nil {
		t.logUnit = w.runner.LogZ[0]
	}
	return t, err
}

// sampleEnough starts again with more samples if their weights leave few of them effective, as far as they are cheap.
func (e *estimator) sampleEnough(ctx context.Context, samples int, seed uint64) (*tally, error) {
	const fewestTimes, mostTimes = 2, 16
	const workPerStep, mostWorkPerSample = 20, 3 * cellsPerSample // in the unit of Plan.Work
	t, err := e.sample(ctx, samples, seed)
	if err != nil {
		return nil, err
	}
	work := e.given.plan.Work*float64(t.summedOut)/float64(samples) + workPerStep*float64(len(e.proposal.steps))
	times := int(min(float64(samples)/t.effective(), mostWorkPerSample/work, mostTimes))
	if times < fewestTimes {
		return t, nil
	}
	return e.sample(ctx, times*samples, splitmix.Scramble(seed))
}

// sample tallies so many samples, each with that share of its weight.
func (e *estimator) sample(ctx context.Context, samples int, seed uint64) (*tally, error) {
	blocks, cells := (samples-1)/blockSamples+1, 1+3*e.states+e.jointCells
	tallies := make([]*tally, min(blocks, mostShares, 1+mostTalliedCells/cells))
	workers := make([]*worker, min(len(tallies), parallel.Cores()))
	rowBytes := 2*e.given.plan.BatchRows()*len(e.arities) + blockSamples*(2*len(e.given.cutset)+48)
	workerBytes := e.given.plan.Memory() + int64(rowBytes+drawerBytes(len(e.arities)))
	bytes := int64(8*len(tallies)*cells) + int64(len(workers))*workerBytes
	memory, err := budget.Reserve(ctx, bytes)
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	err = parallel.EachAmong(ctx, len(workers), len(tallies), func(ctx context.Context, number, share int) error {
		if workers[number] == nil {
			workers[number] = e.newWorker()
			workers[number].drawer = newDrawer(e.arities)
		}
		tallies[share] = newTally(e.states, e.jointCells)
		from, to := parallel.Share(blocks, share, len(tallies))
		for block := from; block < to; block++ {
			random := splitmix.Source(splitmix.Scramble(seed + uint64(block)))
			count := min(blockSamples, samples-block*blockSamples)
			if err := workers[number].addBlock(ctx, count, &random, tallies[share]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, other := range tallies[1:] {
		tallies[0].merge(other)
	}
	tallies[0].logUnit -= math.Log(float64(samples))
	return tallies[0], nil
}

// worker is one goroutine's memory.
type worker struct {
	*estimator
	runner     *run.Runner
	rows       []run.Row     // of the runner's grid, which holds one batch
	cutsets    []model.State // by sample of the block
	logWeights []float64     // likewise
	drawer     *drawer
}

func (e *estimator) newWorker() *worker {
	w := &worker{estimator: e, runner: e.given.newRunner()}
	for i := range e.given.plan.BatchRows() {
		w.rows = append(w.rows, run.Row{Index: int32(i), Weight: 1})
	}
	w.runner.Grid = run.Grid{Cells: make([]model.State, len(w.rows)*len(e.arities)), RowStep: len(e.arities), NodeStep: 1}
	return w
}

// row returns the states, by variable, of a row of the grid.
func (w *worker) row(index int) []model.State { return w.runner.Grid.Cells[index*len(w.arities):] }

func (w *worker) cutsetOf(sample int32) []model.State {
	return w.cutsets[int(sample)*len(w.given.cutset):][:len(w.given.cutset)]
}

func (w *worker) keep(states []model.State, logWeight float64) {
	w.logWeights = append(w.logWeights, logWeight)
	for _, v := range w.given.cutset {
		w.cutsets = append(w.cutsets, states[v])
	}
}

// addBlock draws so many samples, and sums out the rest once for each distinct cutset among them.
func (w *worker) addBlock(ctx context.Context, count int, random *splitmix.Source, t *tally) error {
	w.cutsets, w.logWeights = w.cutsets[:0], w.logWeights[:0]
	if err := w.drawer.draw(ctx, w.proposal, count, random, w.keep); err != nil || len(w.logWeights) == 0 {
		return err
	}
	t.raiseUnit(floats.Max(w.logWeights))
	samples := numbers(len(w.logWeights))
	compare := func(a, b int32) int { return slices.Compare(w.cutsetOf(a), w.cutsetOf(b)) }
	slices.SortFunc(samples, compare)
	var batch []weight
	for i, sample := range samples {
		if i == 0 || compare(samples[i-1], sample) != 0 {
			if len(batch) == len(w.rows) {
				if err := w.sumOut(ctx, batch, t); err != nil {
					return err
				}
				batch = batch[:0]
			}
			for at, state := range w.cutsetOf(sample) {
				w.row(len(batch))[w.given.cutset[at]] = state
			}
			batch = append(batch, weight{})
		}
		batch[len(batch)-1].add(t.weigh(w.logWeights[sample]))
	}
	return w.sumOut(ctx, batch, t)
}

// sumOut tallies the exact answer given each of the grid's first rows, which have these weights.
func (w *worker) sumOut(ctx context.Context, weights []weight, t *tally) error {
	t.summedOut += len(weights)
	for row, weight := range weights {
		t.total.add(weight)
		for _, v := range w.given.cutset {
			if w.variables[v].wanted {
				t.add(w.first[v]+int(w.row(row)[v]), weight, 1)
			}
		}
	}
	return w.runner.Solve(ctx, w.given.plan, w.rows[:len(weights)], func() error {
		batch := w.runner.Batch
		if err := distribute(w.runner); err != nil {
			return err
		}
		w.runner.EachMarginal(func(v int32, marginal []float64) {
			for state := range int(w.arities[v]) {
				for i, f := range marginal[state*len(batch):][:len(batch)] {
					t.add(w.first[v]+state, weights[batch[i].Index], f)
				}
			}
		})
		if w.jointCells > 0 {
			w.addJoint(weights, t.sums[w.states:])
		}
		return nil
	})
}

func (w *worker) addJoint(weights []weight, sums []float64) {
	joint, batch := w.runner.Joint(), w.runner.Batch
	for i, row := range batch {
		first := cellOf(w.cutAxes, w.row(int(row.Index)))
		for at, cell := range w.uncutCells {
			f := 1.0
			if joint != nil {
				f = joint[at*len(batch)+i]
			}
			sums[first+cell] += weights[row.Index].sum * f
		}
	}
}
