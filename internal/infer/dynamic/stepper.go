package dynamic

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// stepper runs the engine on steps, for one goroutine.
type stepper struct {
	*series
	ctx            context.Context
	tables, counts stepTables
	zeroLog        float64 // what the logarithm of a table's 0 counts as

	planner plan.Planner
	runner  run.Runner
	memory  budget.Reservation
	running budget.Reservation // for the largest plan that it has run
}

func (s *stepper) release() {
	s.memory.Release()
	s.running.Release()
}

// stepTables is a dynamic network's tables by node of a step.
type stepTables struct{ first, later infer.Tables }

func byStep(network *model.Network, tables infer.Tables) stepTables {
	return stepTables{first: initialTables{tables, network.Dynamics.Initial}, later: tables}
}

func (t stepTables) of(p *pattern) infer.Tables {
	if p.opens {
		return t.first
	}
	return t.later
}

type initialTables struct {
	all     infer.Tables
	initial []int
}

func (t initialTables) Table(node int) []float64 { return t.all.Table(t.initial[node]) }
func (t initialTables) Positive(node int) bool   { return t.all.Positive(t.initial[node]) }

// plan returns a pattern's plan, which is valid until the next call. Plans are kept up to a bound.
func (s *stepper) plan(p *pattern, u use) (*plan.Plan, error) {
	if kept := p.plans[u].Load(); kept != nil {
		return kept, nil
	}
	built, err := s.planner.Build(s.ctx, p.graph, s.shape(p, u), s.limit)
	if err != nil || s.patterns.planBytes.Add(built.Bytes()) > s.limit/8 {
		return built, err
	}
	if err := s.memory.Grow(s.ctx, built.Bytes()); err != nil {
		return nil, err
	}
	p.plans[u].Store(built.Clone())
	return built, nil
}

// solve collects for some rows of a grid that have one pattern, and calls visit after each batch.
func (s *stepper) solve(
	p *pattern, u use, grid run.Grid, rows []run.Row, neighbours run.Neighbours, visit func() error,
) error {
	built, err := s.plan(p, u)
	if err != nil {
		return err
	}
	if err := s.running.Cover(s.ctx, built.Memory()); err != nil {
		return err
	}
	s.runner.Inputs = run.Inputs{
		Tables:     s.tables.of(p),
		Counts:     s.counts.of(p),
		Grid:       grid,
		ZeroLog:    s.zeroLog,
		Neighbours: neighbours,
	}
	return s.runner.Solve(s.ctx, built, rows, visit)
}

// divide passes mass from the outlet and the roots of the plan just collected: to all states, or as pick chooses.
func (s *stepper) divide(pick run.Chooser) error {
	if pick == nil {
		return s.runner.Distribute()
	}
	return s.runner.Choose(pick)
}

// logConstant returns the log of the product of the table entries that a row shows outright.
func (s *stepper) logConstant(p *pattern, row []model.State) (log float64) {
	tables, product := s.tables.of(p), 1.0
	for _, node := range p.constants {
		entry := tables.Table(int(node))[p.graph.FamilyCell(row, int(node))]
		if product*entry < run.SmallestSafe {
			log += math.Log(product) + max(math.Log(entry), s.zeroLog)
			product, entry = 1, 1
		}
		product *= entry
	}
	return log + math.Log(product)
}

// countConstants adds a weight to the cells that a row shows outright.
func (s *stepper) countConstants(p *pattern, row []model.State, weight float64) {
	counts := s.counts.of(p)
	for _, node := range p.constants {
		counts.Table(int(node))[p.graph.FamilyCell(row, int(node))] += weight
	}
}

// takeOutgoing writes one row's share of what the plan just collected has left, scaled to a
// maximum of 1, and returns the log of the scale. That is −∞ if the row is impossible.
// Numbers too far apart for plain arithmetic are written as logarithms.
func (s *stepper) takeOutgoing(dst []float64, p *pattern, row int) (logScale float64, inLogs bool) {
	logScale = s.runner.LogZ[row] + s.logConstant(p, s.row(s.runner.Batch[row].Index))
	left, inLogs := s.runner.Outgoing()
	if left == nil {
		dst[0] = 1
		return logScale, false
	}
	for cell := range dst {
		dst[cell] = left[cell*len(s.runner.Batch)+row]
	}
	shift, inLogs := settle(dst, inLogs)
	return logScale + shift, inLogs
}
