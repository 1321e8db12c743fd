package structure

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

const (
	gapRounds = 6 // at most, of completing the rows and searching them

	gapsNote = "structural EM: every row was used, with its gaps drawn from the network found so far; " +
		"the score is that of the last completion"
	treeNote = "; gaps were drawn from a tree, since the network was too complex for that"
)

func hasGaps(net *model.Network, rows *model.Block) bool {
	for node := range net.Nodes {
		if rows.Gaps && model.HasGap(rows.Column(node)) {
			return true
		}
	}
	return false
}

// gapSearch is stochastic structural EM (Friedman, 1997).
type gapSearch struct {
	*task
	rows      *model.Block // with their gaps
	completed *model.Block
	rng       *rand.Rand
	before    graph.DAG // of a dynamic search: a tree that stands for the distribution of the step before
	byTree    bool      // whether the last completion had to make do with a tree
}

func (t *task) learnWithGaps(ctx context.Context, rows *model.Block, report work.Progress) (*Result, error) {
	var memory budget.Shared
	defer memory.Release()
	rows, err := t.rowsToComplete(ctx, &memory, rows)
	if err != nil {
		return nil, err
	}
	if !hasGaps(t.net, rows) {
		return t.learnComplete(ctx, rows, report)
	}
	if err := memory.Grow(ctx, 2*2*len(rows.Cells)); err != nil { // a completion, and the next
		return nil, err
	}
	s := &gapSearch{task: t, rows: rows, rng: rand.New(rand.NewPCG(t.options.Seed, math.MaxUint64))}
	const last = gapRounds / (gapRounds + 1.0)
	if err := s.alternate(ctx, report.Part(0, last)); err != nil {
		return nil, err
	}
	p, found, err := s.searchCompleted(ctx, t.options, report.Part(last, 1))
	if err != nil {
		return nil, err
	}
	result, err := t.result(ctx, p, found)
	if err != nil {
		return nil, err
	}
	result.Gaps = gapsNote
	if s.byTree {
		result.Gaps += treeNote
	}
	return result, nil
}

// alternate completes the rows and searches them in turn, until a graph comes twice.
func (s *gapSearch) alternate(ctx context.Context, report work.Progress) error {
	// A search on this completion would bridge the gaps with arrows that later rounds keep; a tree cannot.
	if err := s.completeIndependently(ctx); err != nil {
		return err
	}
	p, err := s.problem(ctx, s.completed)
	if err != nil {
		return err
	}
	if err := s.completeFromTree(ctx, p); err != nil {
		return err
	}
	interim := s.options
	interim.EdgeProbabilities = false
	if interim.Algorithm == algorithmExact || interim.Algorithm == algorithmMCMC {
		interim.Algorithm, interim.Intractable = algorithmAuto, true
	}
	var previous graph.DAG
	for round := range gapRounds {
		p, found, err := s.searchCompleted(ctx, interim, report.Part(float64(round)/gapRounds, float64(round+1)/gapRounds))
		if err != nil || slices.EqualFunc(found.dag, previous, slices.Equal) {
			return err
		}
		previous = found.dag
		if err := s.complete(ctx, p, found.dag); err != nil {
			return err
		}
	}
	return nil
}

func (s *gapSearch) searchCompleted(
	ctx context.Context, o Options, report work.Progress,
) (*score.Problem, finding, error) {
	p, err := s.problem(ctx, s.completed)
	if err != nil {
		return nil, finding{}, err
	}
	found, err := s.search(ctx, p, o, report)
	if _, shaped := parentsByShape[o.Algorithm]; shaped || err != nil {
		return p, found, err
	}
	judges, err := s.judges(ctx, p)
	if err != nil {
		return nil, finding{}, err
	}
	if o.EdgeProbabilities {
		if err := discountDrawnCells(ctx, judges, found.dag, found.probabilities); err != nil {
			return nil, finding{}, err
		}
	}
	found.dag, err = supported(ctx, judges, found.dag)
	if err == nil && o.isBounded() { // the engine may find a worse order for fewer arrows
		found.dag, err = s.bound().Trim(ctx, p, found.dag)
	}
	return p, found, err
}

// complete draws the gaps anew from a network with the given graph.
func (s *gapSearch) complete(ctx context.Context, p *score.Problem, dag graph.DAG) error {
	err := s.completeFrom(ctx, slices.Concat(dag[:s.columns()], s.before))
	s.byTree = model.CodeOf(err) == model.TooComplex
	if !s.byTree {
		return err
	}
	return s.completeFromTree(ctx, p)
}

// completeFromTree ignores the constraints, which are about the result.
func (s *gapSearch) completeFromTree(ctx context.Context, p *score.Problem) error {
	rules := freeRules(s.net, s.options.Limits)
	for _, barred := range rules.Barred[s.columns():] {
		for parent := range s.columns() {
			barred.Add(parent)
		}
	}
	dag, err := tree(ctx, p.Transitions().Under(rules), -1, work.Silent)
	if err != nil {
		return err
	}
	s.before = dag[s.columns():]
	return s.completeFrom(ctx, dag)
}

func (s *gapSearch) completeFrom(ctx context.Context, dag graph.DAG) error {
	network, err := withArrows(s.net, dag, s.options.Limits)
	if err != nil {
		return err
	}
	s.completed, err = learn.Complete(ctx, s.engine, network, s.rows, s.rng.Uint64())
	return err
}

// completeIndependently draws each gap from the states seen in its column.
func (s *gapSearch) completeIndependently(ctx context.Context) error {
	completed := *s.rows
	completed.Cells, completed.Gaps = slices.Clone(completed.Cells), false
	s.completed = &completed
	for node, arity := range s.rules.Arity {
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		column, counts := completed.Column(node), slices.Repeat([]float64{1}, arity)
		for row, state := range column {
			if state != model.Missing {
				counts[state] += s.rows.Weight(row)
			}
		}
		states := distuv.NewCategorical(counts, s.rng)
		for row, state := range column {
			if state == model.Missing {
				column[row] = model.State(states.Rand())
			}
		}
	}
	return nil
}

func isEmptyRow(nodes int, rows *model.Block, row int) bool {
	for node := range nodes {
		if rows.Cells[node*rows.Stride+row] != model.Missing {
			return false
		}
	}
	return true
}

// rowsToComplete leaves out the rows that are all gaps, which say nothing, yet once drawn
// would count as observations. It shares a row's weight out among copies, as far as there is
// room, so that a row which stands for many observations does not have its gaps drawn just once.
func (t *task) rowsToComplete(ctx context.Context, memory *budget.Shared, rows *model.Block) (*model.Block, error) {
	nodes, firsts := len(t.net.Nodes), t.firsts
	const room = 1 << 22 // in cells
	unit := 1.0
	if rows.Weights != nil {
		unit = max(1, floats.Sum(rows.Weights[:rows.Len])*float64(nodes)/room)
	}
	copiesOf := func(row int) int {
		if isEmptyRow(nodes, rows, row) {
			return 0
		}
		return int(math.Ceil(rows.Weight(row) / unit))
	}
	count, unchanged := 0, true
	for row := range rows.Len {
		copies := copiesOf(row)
		count += copies
		unchanged = unchanged && copies == 1
	}
	if unchanged {
		return rows, nil
	}
	if err := memory.Grow(ctx, count*(2*nodes+8)); err != nil {
		return nil, err
	}
	picked := model.NewBlock(nodes, count)
	picked.Gaps, picked.Weights = true, make([]float64, count)
	var pacer budget.Pacer
	for row := range rows.Len {
		copies := copiesOf(row)
		for range copies {
			for node := range nodes {
				picked.Cells[node*count+picked.Len] = rows.Cells[node*rows.Stride+row]
			}
			picked.Weights[picked.Len] = rows.Weight(row) / float64(copies)
			picked.Len++
		}
		if row < firsts {
			t.firsts = picked.Len
		}
		if err := pacer.Spend(ctx, 10*nodes*copies); err != nil {
			return nil, err
		}
	}
	return picked, nil
}
