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
	s.apply(edit.RecordFit(s.Model, result.Expected, result.Converged))
	return result
}

func TestIncrementalFitsStayAtTheFixedPoint(t *testing.T) {
	random := nettest.Random(3)
	truth := nettest.Shape{Nodes: 14, FewestStates: 2, MostStates: 3, MostParents: 2}.Net(random)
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
	s, first := newStream(t, withAlpha(truth.Network, 1)), sample(25_000)
	s.add(first, 1)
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
