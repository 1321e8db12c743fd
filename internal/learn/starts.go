package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/learn/tally"
	"github.com/bayesd/bayesd/internal/model"
)

// starts makes the tables that EM starts from.
//
// The first start is the last fit, or else the counts of the families that rows
// observe. A hidden node, which no row shows, would keep its states alike for ever
// from there, so the tables around it get seeded noise, and several starts compete.
// In a dynamic model its states also tend to persist, in all but the last of several starts.
type starts struct {
	posterior *Posterior
	problem   *gaps.Problem
	rows      model.Rows
	options   FitOptions
	count     int
	hidden    []bool // by the part's node
}

const (
	hiddenStarts = 4
	// Noise multiplies each entry by exp(this × a standard normal).
	freshNoise, warmNoise = 0.7, 0.01
	// persistence is about the odds that a hidden node stays in its state from one step to the next.
	persistence = 4
	// leastStartCount keeps a cell off 0, which EM could never leave.
	leastStartCount = 0.01
)

func (p *Posterior) newStarts(
	ctx context.Context, problem *gaps.Problem, rows model.Rows, options FitOptions, memory *budget.Reservation,
) (*starts, error) {
	network := problem.Network
	s := &starts{p, problem, rows, options, max(options.Restarts, 1), make([]bool, len(network.Nodes))}
	s.findHidden()
	_, weight := network.Measure(rows.All())
	startGiven := slices.ContainsFunc(options.Start, func(table []float64) bool { return table != nil })
	if options.Restarts == 0 && !startGiven && s.anyHidden() && hasDoubled(p.fittedWeight(), weight) {
		s.count = hiddenStarts
	}
	if s.count == 1 {
		return s, nil
	}
	return s, memory.Grow(ctx, problem.TableBytes(runTables))
}

func (s *starts) findHidden() {
	network := s.problem.Network
	nodes := len(network.Step().Nodes)
	for node := range nodes {
		matters, counted := false, false
		copies := copiesOf(network, node)
		for _, alias := range copies {
			matters = matters || len(network.Children[alias]) > 0
			counted = counted || model.Sum(s.problem.Complete.Table(alias)) > 0
		}
		if s.rows.Len() == 0 || network.Arity(node) == 1 || !matters || counted || isShown(s.rows.Cells[node:], nodes) {
			continue
		}
		for _, alias := range copies {
			s.hidden[alias] = true
		}
	}
}

// copiesOf returns a node of a step, and those that stand for it at the first step and one step before.
func copiesOf(network *model.Network, node int) []int {
	copies := []int{node}
	if dynamics := network.Dynamics; dynamics != nil {
		if first := dynamics.Initial[node]; first != node {
			copies = append(copies, first)
		}
		if before := dynamics.Before[node]; before >= 0 {
			copies = append(copies, before)
		}
	}
	return copies
}

// isShown reports whether any cell of a column is not a gap.
func isShown(cells []model.State, stride int) bool {
	for at := 0; at < len(cells); at += stride {
		if cells[at] != model.Missing {
			return true
		}
	}
	return false
}

// hasDoubled reports whether the rows' weight has passed a power of two. Starting afresh each time
// frees a stream from an early, poor optimum, at a cost that stays in proportion to the rows.
func hasDoubled(before, now float64) bool { return math.Logb(before) < math.Logb(now*(1-1e-9)) }

// fittedWeight returns the weight of the rows that the fit took in.
func (p *Posterior) fittedWeight() (weight float64) {
	for _, node := range copiesOf(p.Network, p.Network.Step().Order[0]) { // any node's counts add up to it
		fitted := make([]float64, p.Network.TableSize(node))
		p.addExpected(fitted, node, 0)
		weight += model.Sum(fitted)
	}
	return weight
}

func (s *starts) anyHidden() bool { return slices.Contains(s.hidden, true) }

// margin is the gain in objective by which a later start must beat an earlier one.
// Swapping a hidden node's states gains nothing, so they keep their meaning from fit to fit.
func (s *starts) margin(objective float64) float64 {
	if s.posterior.Model.Fit != nil && s.options.Restarts == 0 {
		return 1 + 1e-7*math.Abs(objective)
	}
	return 1e-9 * math.Abs(objective)
}

// given returns the table that the options give for one of the part's nodes in a start, or nil.
func (s *starts) given(number, node int) []float64 {
	origin, _ := s.problem.Origin(node)
	if number > 0 || origin >= len(s.options.Start) || !s.problem.Learns(node) {
		return nil
	}
	return s.options.Start[origin]
}

func (s *starts) tables(ctx context.Context, number int) (infer.FlatTables, error) {
	warm := number == 0 && s.posterior.Model.Fit != nil
	tables, err := s.counts(ctx, number, warm)
	if err != nil {
		return tables, err
	}
	s.problem.PseudoCounts(tables, tables)
	random := rand.New(rand.NewPCG(infer.Stream(s.options.Seed, uint64(number)), 0))
	everywhere := number > 0 && !s.anyHidden()
	for node := range s.hidden {
		noise := s.noise(node, number, warm)
		if everywhere {
			noise = freshNoise
		}
		s.perturb(random, tables.Table(node), node, noise)
		if noise == freshNoise && (s.count == 1 || number < s.count-1) {
			s.persist(tables.Table(node), node)
		}
	}
	s.problem.Normalise(tables)
	for node := 0; node < len(s.hidden) && err == nil; node++ {
		if given := s.given(number, node); given != nil {
			err = s.problem.GatherTable(ctx, tables.Table(node), node, func(dst []float64, origin, firstRow int) {
				copy(dst, given[firstRow*s.posterior.Network.Arity(origin):])
			})
		}
	}
	return tables, err
}

// counts returns what the incomplete rows add to a start.
func (s *starts) counts(ctx context.Context, number int, warm bool) (infer.FlatTables, error) {
	if warm {
		return s.problem.Gather(ctx, gaps.CountsReader(s.posterior.Network, s.posterior.Model.Fit.Expected))
	}
	observed, err := tally.Observed(ctx, s.problem.Network, s.rows, func(node int) bool {
		return s.problem.Learns(node) && s.given(number, node) == nil
	})
	counts := infer.NewFlatTables(s.problem.Network)
	observed.AddTo(counts.Cells, 0)
	return counts, err
}

// noise returns that of a node's table, which is 0 unless a hidden node is in its family.
func (s *starts) noise(node, number int, warm bool) float64 {
	isHidden := func(node int) bool { return s.hidden[node] }
	switch {
	case !isHidden(node) && !slices.ContainsFunc(s.problem.Network.Nodes[node].Parents, isHidden):
		return 0
	case number == 0 && (warm || s.problem.IsGiven(node)): // keep the meaning that the states already have
		return warmNoise
	}
	return freshNoise
}

// perturb lifts pseudo-counts off 0, except where a given table says so, and adds noise.
func (s *starts) perturb(random *rand.Rand, table []float64, node int, noise float64) {
	given, defaults := s.problem.IsGiven(node), s.problem.Defaults.Table(node)
	for cell, count := range table {
		least := leastStartCount
		if given {
			least *= defaults[cell]
		}
		table[cell] = max(count, least)
		if noise > 0 {
			table[cell] *= math.Exp(noise * random.NormFloat64())
		}
	}
}

// persist favours, in the table of a hidden node that depends on itself one step before, the state that it had.
func (s *starts) persist(table []float64, node int) {
	network := s.problem.Network
	if network.Dynamics == nil || node >= len(network.Dynamics.Before) || !s.hidden[node] {
		return
	}
	before := network.Dynamics.Before[node]
	if !slices.Contains(network.Nodes[node].Parents, before) {
		return
	}
	states, width := make([]model.State, len(network.Nodes)), network.Arity(node)
	for at := 0; at < len(table); at += width {
		network.FamilyStates(states, node, at)
		table[at+int(states[before])] *= persistence * float64(width-1)
	}
}
