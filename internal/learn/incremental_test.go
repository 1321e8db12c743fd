package learn

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// stream is a model whose fits share a memory.
type stream struct {
	*Posterior
	t      testing.TB
	memory FitMemory
}

func newStream(t testing.TB, definition model.Definition) *stream {
	return &stream{Posterior: learned(t, definition, nil), t: t}
}

func (s *stream) apply(step edit.Edit) {
	change, err := step(s.Model)
	testkit.Must(s.t, err)
	s.Posterior = NewPosterior(edit.Apply(change, s.Model, "m", s.Version+1))
}

func (s *stream) count(rows [][]model.State) *model.Batch {
	counter := NewCounter(s.t.Context(), s.Posterior, len(rows))
	testkit.Must(s.t, counter.Add(nettest.Block(rows)))
	batch, _, err := counter.Finish()
	testkit.Must(s.t, err)
	return batch
}

func (s *stream) add(rows [][]model.State, fade float64) *FitResult {
	s.apply(edit.Learn(s.Model, s.count(rows), fade, false, model.NoLimits))
	return s.fit()
}

func (s *stream) fit() *FitResult {
	options := DefaultFitOptions
	options.Memory = &s.memory
	result, err := s.Fit(s.t.Context(), engine, options)
	testkit.Must(s.t, err)
	input := s.Model
	s.apply(edit.RecordFit(input, result.Expected, result.Converged))
	result.HandOver(input, s.Model)
	return result
}

func TestAFitsPriorsAreThoseThatARestartFinds(t *testing.T) {
	random := nettest.Random(4)
	truth := nettest.Shape{Nodes: 8, FewestStates: 2, MostStates: 4, MostParents: 2}.Net(random)
	definition := truth.Definition()
	definition.Prior = &model.PriorDefinition{Learned: new(true)}
	s := newStream(t, definition)
	for _, fade := range []float64{1, 0.9} {
		s.add(truth.Sample(random, 300, 0.2), fade)
		restarted := *s.Model
		restarted.SetLag(model.Lag{})
		testkit.Close(t, "tables", allTables(s.Posterior), allTables(NewPosterior(&restarted)), 0)
	}
}

func TestIncrementalFitsStayAtTheFixedPoint(t *testing.T) {
	for name, c := range map[string]struct {
		shape      nettest.Shape
		rows       int
		subsampled bool
	}{
		"many rows":  {nettest.Shape{Nodes: 14, FewestStates: 2, MostStates: 3, MostParents: 2}, 25_000, true},
		"many cells": {nettest.Shape{Nodes: 14, FewestStates: 5, MostStates: 5, MostParents: 2}, 7000, false},
	} {
		t.Run(name, func(t *testing.T) { checkIncrementalFits(t, c.shape, c.rows, c.subsampled) })
	}
}

func checkIncrementalFits(t *testing.T, shape nettest.Shape, stored int, subsampled bool) {
	random := nettest.Random(3)
	truth := shape.Net(random)
	sample := func(count int) [][]model.State {
		rows := truth.Sample(random, count, 0)
		for _, row := range rows {
			for node := 3; node < len(row); node++ { // so that some tables have no gaps
				if random.Float64() < 0.25 {
					row[truth.Order[node]] = model.Missing
				}
			}
		}
		return rows
	}
	s, first := newStream(t, withAlpha(truth.Network, 1)), sample(stored)
	s.add(first, 1)
	if got := s.memory.summary().twin != nil; got != subsampled {
		t.Fatalf("subsampled: %v", got)
	}
	incremental := 0
	for step := range 24 {
		var result *FitResult
		switch {
		case step < 12 && step%2 == 1:
			s.apply(edit.Retract(s.Model, s.count(first[step:step+1]), false))
			result = s.fit()
		case step < 12:
			result = s.add(sample(1), 1)
		default:
			result = s.add(sample(2), 0.9999)
		}
		if result.Incremental {
			incremental++
		}
		if step%4 != 3 {
			continue
		}
		limit, want := fitted(t, s.Posterior, FitOptions{MaxIterations: 1000, Tolerance: 1e-6, Accelerate: true})
		if distance := floats.Distance(allTables(s.Posterior), allTables(limit), math.Inf(1)); distance > 2e-4 {
			t.Errorf("step %d is %v from the fixed point", step, distance)
		}
		for node := range truth.Nodes {
			total := model.Sum(s.Report(node, Mean).Counts)
			testkit.Close(t, "a table's total", []float64{total}, []float64{s.TotalWeight()}, 1e-9)
		}
		testkit.Close(t, "log-likelihood", []float64{result.FinalLogLikelihood}, []float64{want.FinalLogLikelihood}, 1e-6)
	}
	if incremental < 18 {
		t.Errorf("only %d fits were incremental", incremental)
	}
	if s.add(sample(3000), 1).Incremental {
		t.Error("a large batch did not bring a full fit")
	}
}
