// Package structure finds a network for rows of data.
//
// Every search is a function of its rows, options and seed alone: effort counts
// work and never time, and parallel steps meet in a fixed order.
package structure

import (
	"cmp"
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/exact"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/tractable"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// The values of Options.Algorithm.
const (
	algorithmAuto       = "auto"
	algorithmTabu       = "tabu"
	algorithmHillClimb  = "hill_climb"
	algorithmK2         = "k2"
	algorithmChowLiu    = "chow_liu"
	algorithmTAN        = "tan"
	algorithmNaiveBayes = "naive_bayes"
	algorithmExact      = "exact"
	algorithmMCMC       = "mcmc"
)

// Options chooses a search, its score and its constraints.
type Options struct {
	Algorithm         string  // "" is auto
	Score             string  // "" is bic
	ESS               float64 // BDeu's equivalent sample size; 0 is 1
	MaxParents        int     // below 0: no limit
	Order             []int   // no arrow leads from one of these nodes to an earlier one
	Class             int     // of tan and naive_bayes; below 0: none
	Seed              uint64
	Require, Forbid   []graph.Edge
	EdgeProbabilities bool
	Intractable       bool // lifts auto's bound on the cells of the network's cliques
	Limits            model.Limits
	Progress          func(fraction float64) // may be nil; calls do not overlap, and fractions rise
}

// Result is what a search found.
type Result struct {
	Network           *model.Network // the same nodes in the same order, with parents
	Algorithm         string         // as asked for, with "" spelled out
	Score             float64
	EdgeProbabilities [][]float64 // [from][to], or nil
	ChainDisagreement *float64    // after sampling: the widest gap between two chains' probabilities of an arrow
	Gaps              string      // how rows with gaps were used, or "" without any
}

// finding is the outcome of one search on complete rows.
type finding struct {
	dag           graph.DAG
	probabilities [][]float64
	disagreement  *float64
}

// Learn finds arrows between the nodes of net, whose own arrows it ignores. It
// reserves the memory that it works in, which leaves the rows to the caller.
func Learn(
	ctx context.Context, engine *infer.Engine, net *model.Network, rows *model.Block, options Options,
) (*Result, error) {
	t, err := newTask(engine, net, rows, options)
	if err != nil {
		return nil, err
	}
	return t.learn(ctx, rows)
}

func newTask(engine *infer.Engine, net *model.Network, rows *model.Block, options Options) (*task, error) {
	t := &task{engine: engine, net: net, options: options.withDefaults()}
	if err := t.validate(); err != nil {
		return nil, err
	}
	return t, checkRows(len(net.Nodes), rows)
}

func (t *task) learn(ctx context.Context, rows *model.Block) (*Result, error) {
	defer t.memory.Release()
	report := work.NewProgress(t.options.Progress)
	if hasGaps(t.net, rows) {
		return t.learnWithGaps(ctx, rows, report)
	}
	return t.learnComplete(ctx, rows, report)
}

func (o Options) withDefaults() Options {
	o.Algorithm = cmp.Or(o.Algorithm, algorithmAuto)
	o.Score = cmp.Or(o.Score, score.BIC)
	o.ESS = cmp.Or(o.ESS, 1)
	return o
}

// task is a validated call of Learn.
type task struct {
	engine  *infer.Engine
	net     *model.Network
	rules   *score.Rules
	options Options
	memory  budget.Shared // of its latest problem

	step   *model.Network // of a dynamic search, whose net is WithStepBefore
	firsts int            // of its rows, the leading ones that begin a sequence
}

// columns returns the number of nodes that can have parents, which come first.
func (t *task) columns() int { return len(cmp.Or(t.step, t.net).Nodes) }

// problem lays out complete rows. The problem before it must not be used again.
func (t *task) problem(ctx context.Context, rows *model.Block) (*score.Problem, error) {
	t.memory.Release()
	p, err := score.NewProblem(ctx, &t.memory, t.rules, rows, t.options.Score, t.options.ESS)
	if err != nil || t.step == nil {
		return p, err
	}
	return p, p.SplitSteps(ctx, rows, t.firsts)
}

func (t *task) learnComplete(ctx context.Context, rows *model.Block, report work.Progress) (*Result, error) {
	p, err := t.problem(ctx, rows)
	if err != nil {
		return nil, err
	}
	found, err := t.search(ctx, p, t.options, report)
	if err != nil {
		return nil, err
	}
	return t.result(ctx, p, found)
}

// isBounded reports whether the network must be one that can be asked anything exactly and quickly.
func (o Options) isBounded() bool { return o.Algorithm == algorithmAuto && !o.Intractable }

func (t *task) bound() tractable.Bound {
	cells := func(ctx context.Context, dag graph.DAG) (float64, error) {
		if t.step != nil {
			return tractable.Cells(ctx, t.rules.Arity, dag, t.messages(t.interfaceOf(dag)))
		}
		network, err := withArrows(t.net, dag, model.NoLimits)
		if err != nil {
			return 0, err
		}
		_, cells, err := t.engine.Cliques(ctx, network)
		return cells, err
	}
	return tractable.Bound{Limit: tractable.Limit(t.columns()), Cells: cells}
}

func (t *task) search(ctx context.Context, p *score.Problem, o Options, report work.Progress) (finding, error) {
	if !o.isBounded() {
		return runAlgorithm(ctx, p, o, report)
	}
	found, err := runAlgorithm(ctx, p, o, report.Part(0, 0.7))
	if err != nil {
		return finding{}, err
	}
	fit := t.bound().Fit
	if t.step != nil {
		fit = t.fitDynamic
	}
	found.dag, err = fit(ctx, p, found.dag, report.Part(0.7, 1))
	return found, err
}

func runAlgorithm(ctx context.Context, p *score.Problem, o Options, report work.Progress) (found finding, err error) {
	switch o.Algorithm {
	case algorithmAuto:
		return auto(ctx, p, o, report)
	case algorithmMCMC:
		return mcmc(ctx, p, o.Seed, report)
	case algorithmExact:
		found.dag, found.probabilities, err = exact.Search(ctx, p, o.EdgeProbabilities, report)
	case algorithmHillClimb:
		found.dag, err = climb(ctx, score.NewCache(p), p.Required, greedy, report)
	case algorithmTabu:
		found.dag, err = climb(ctx, score.NewCache(p), p.Required, longTabu, report)
	case algorithmK2:
		found.dag, err = k2(ctx, p, report)
	case algorithmChowLiu, algorithmTAN:
		found.dag, err = tree(ctx, p, o.Class, report)
	case algorithmNaiveBayes:
		found.dag = p.Required
	}
	return found, err
}

func (t *task) result(ctx context.Context, p *score.Problem, found finding) (*Result, error) {
	network, err := t.network(found.dag)
	if err != nil {
		return nil, err
	}
	total, err := p.GraphScore(ctx, found.dag)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Network: network, Algorithm: t.options.Algorithm, Score: total, ChainDisagreement: found.disagreement,
	}
	if t.options.EdgeProbabilities {
		result.EdgeProbabilities = found.probabilities
	}
	return result, nil
}

func (t *task) network(dag graph.DAG) (*model.Network, error) {
	if t.step != nil {
		return t.dynamicNetwork(dag)
	}
	return withArrows(t.net, dag, t.options.Limits)
}

// withArrows returns the nodes of net with the arrows of a graph.
func withArrows(net *model.Network, dag graph.DAG, limits model.Limits) (*model.Network, error) {
	nodes := slices.Clone(net.Nodes)
	for child := range nodes {
		nodes[child].Parents = dag[child]
	}
	return model.NewNetwork(nodes, limits)
}
