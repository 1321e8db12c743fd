package dynamic

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// Expectation is the E-step over weighted sequences, in which all steps share their tables.
// It is not safe for concurrent use.
type Expectation struct {
	*crew
	tallies []tally // by shard
}

// tally is what the sequences of a shard add up to.
type tally struct {
	sums       []float64 // shaped like the matrices
	counts     infer.FlatTables
	pick       run.Chooser
	likelihood infer.Likelihood
}

// Check refuses sequences with a step that could not be passed within the memory of one computation.
func Check(ctx context.Context, engine *infer.Engine, network *model.Network, sequences model.Rows) error {
	s := &stepper{series: newSeries(engine, network, sequences, expecting), ctx: ctx}
	defer s.series.memory.Release()
	defer s.release()
	if err := s.sortSteps(ctx); err != nil {
		return err
	}
	for _, p := range s.patterns.byGaps {
		if _, err := s.plan(p, passing); err != nil {
			return err
		}
	}
	return nil
}

// NewExpectation prepares sequences, which must not change until it is closed.
func NewExpectation(
	ctx context.Context, engine *infer.Engine, network *model.Network, sequences model.Rows,
) (*Expectation, error) {
	c, err := newCrew(ctx, newSeries(engine, network, sequences, expecting))
	if err == nil {
		err = c.memory.Grow(ctx, int64(len(c.shards))*c.shardBytes())
	}
	if err != nil {
		c.close()
		return nil, err
	}
	x := &Expectation{crew: c, tallies: make([]tally, len(c.shards))}
	for i := range x.tallies {
		x.tallies[i] = tally{sums: make([]float64, len(c.cells)), counts: infer.NewFlatTables(network)}
	}
	return x, nil
}

// Close gives back its memory. Calling it again does nothing.
func (x *Expectation) Close() { x.close() }

// Likelihood returns that of the sequences under the tables.
func (x *Expectation) Likelihood(ctx context.Context, tables infer.FlatTables) (infer.Likelihood, error) {
	return x.pass(ctx, tables, false)
}

// Expect sets counts to the expected counts under the tables.
func (x *Expectation) Expect(ctx context.Context, tables, counts infer.FlatTables) (infer.Likelihood, error) {
	return x.tally(ctx, tables, counts, func(int) run.Chooser { return nil })
}

// Draw sets counts to those of the sequences with their gaps drawn from the posterior.
func (x *Expectation) Draw(ctx context.Context, tables, counts infer.FlatTables, seed uint64) error {
	_, err := x.tally(ctx, tables, counts, func(shard int) run.Chooser {
		return run.ChooseAtRandom(rand.New(rand.NewPCG(infer.Stream(seed, uint64(shard)), 0)))
	})
	return err
}

func (x *Expectation) tally(
	ctx context.Context, tables, counts infer.FlatTables, chooser func(shard int) run.Chooser,
) (infer.Likelihood, error) {
	clear(counts.Cells)
	if len(x.tallies) == 0 {
		return infer.Likelihood{}, nil
	}
	for shard := range x.tallies {
		t := &x.tallies[shard]
		t.pick = chooser(shard)
		clear(t.sums)
		clear(t.counts.Cells)
	}
	likelihood, err := x.pass(ctx, tables, true)
	if err != nil {
		return likelihood, err
	}
	masses := x.tallies[0].sums
	for _, t := range x.tallies[1:] {
		floats.Add(masses, t.sums)
	}
	if x.tallies[0].pick == nil {
		floats.Mul(masses, x.cells)
	}
	err = x.each(ctx, len(x.tallies), func(w *walker, shard int) (err error) {
		t := &x.tallies[shard]
		w.counts = byStep(x.network, t.counts)
		for i := shard; i < len(x.tabulations) && err == nil; i += len(x.tallies) {
			err = w.count(x.tabulations[i], masses, t.pick)
		}
		return err
	})
	for _, t := range x.tallies {
		floats.Add(counts.Cells, t.counts.Cells)
	}
	return likelihood, err
}

// pass walks every sequence forward, and if counting back too.
func (x *Expectation) pass(ctx context.Context, tables infer.FlatTables, counting bool) (infer.Likelihood, error) {
	err := x.walk(ctx, tables, func(w *walker, shard int) error {
		t := &x.tallies[shard]
		t.likelihood = infer.Likelihood{}
		w.sums, w.pick, w.counts = t.sums, t.pick, byStep(x.network, t.counts)
		for sequence := x.shards[shard][0]; sequence < x.shards[shard][1]; sequence++ {
			likelihood, err := w.expect(sequence, counting)
			if err != nil {
				return err
			}
			t.likelihood = t.likelihood.Plus(likelihood)
		}
		return nil
	})
	var total infer.Likelihood
	for _, t := range x.tallies {
		total = total.Plus(t.likelihood)
	}
	return total, err
}

// expect counts an impossible sequence as if each 0 in the tables were a very small number, as for rows.
func (w *walker) expect(sequence int, counting bool) (infer.Likelihood, error) {
	possible, err := w.walkForward(sequence, nil)
	if err == nil && !possible {
		w.guarded, w.zeroLog = true, infer.ZeroLog
		defer func() { w.guarded, w.zeroLog = false, math.Inf(-1) }()
		_, err = w.walkForward(sequence, nil)
	}
	weight := w.sequences.Weights[sequence]
	if err == nil && counting {
		err = w.walkBack(weight, nil)
	}
	return infer.Likelihood{Guarded: weight * w.logLikelihood, Impossible: w.guarded}, err
}
