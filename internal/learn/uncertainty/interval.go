// Package uncertainty says how far finite data leaves tables and answers open:
// it draws tables from the posterior, and finds credible intervals.
package uncertainty

import (
	"context"
	"errors"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// The ways in which intervals and draws are found.
const (
	methodExact   = "exact" // from the Dirichlet distributions themselves
	methodDelta   = "delta"
	methodDraws   = "draws"
	methodGibbs   = "gibbs" // draws, with the gaps of incomplete rows drawn too
	methodUnmixed = "gibbs_unmixed"
)

// intervals is the work on the credible intervals of one answer.
type intervals struct {
	*Sampler
	engine *infer.Engine
	query  learn.Query
	answer *learn.Answer
	given  []model.State // by node: its observed or forced state, or Missing
	open   []int         // positions among the targets of those whose interval is not exact
}

// Query answers as the posterior does, with credible intervals if the query asks for them.
func Query(ctx context.Context, engine *infer.Engine, p *learn.Posterior, query learn.Query) (*learn.Answer, error) {
	answer, err := p.Query(ctx, engine, query)
	if err != nil || query.Interval == 0 {
		return answer, err
	}
	sampler, err := NewSampler(ctx, engine, p, query.Seed)
	if err != nil {
		return nil, err
	}
	work := intervals{Sampler: sampler, engine: engine, query: query, answer: answer}
	if err := work.fill(ctx); err != nil {
		return nil, err
	}
	return answer, nil
}

func (w *intervals) fill(ctx context.Context) error {
	answer := w.answer
	for _, marginal := range answer.Marginals {
		answer.Lower = append(answer.Lower, slices.Clone(marginal))
		answer.Upper = append(answer.Upper, slices.Clone(marginal))
	}
	answer.IntervalMethod = methodExact
	if err := w.fillExact(ctx); err != nil || len(w.open) == 0 {
		return err
	}
	if w.completions != nil {
		answer.IntervalMethod = w.Method()
		return w.fillFromDraws(ctx)
	}
	states := 0
	for _, position := range w.open {
		states += len(answer.Marginals[position])
	}
	if states <= mostDeltaStates {
		answer.IntervalMethod = methodDelta
		if err := w.fillByDelta(ctx); !errors.Is(err, errTooFewData) {
			return err
		}
	}
	answer.IntervalMethod = methodDraws
	return w.fillFromDraws(ctx)
}

// fillExact handles the targets that are given or depend on no table that learns, and those whose
// answer is one row of their table: all parents are given, and nothing is known of any descendant.
func (w *intervals) fillExact(ctx context.Context) error {
	network := w.posterior.Network
	w.given = slices.Repeat([]model.State{model.Missing}, len(network.Nodes))
	for _, a := range slices.Concat(w.query.Observed, w.query.Do) {
		w.given[a.Node] = a.State
	}
	informed := w.informed()
	swayed := graph.Swayed(network, w.query.Evidence, func(node int) bool { return w.posterior.Priors[node].Learns() })
	states := slices.Clone(w.given)
	for node := range states {
		if network.Arity(node) == 1 {
			states[node] = 0
		}
	}
	bounds := rowBounds{Sampler: w.Sampler, level: w.query.Interval}
	for position, node := range w.query.Targets {
		if states[node] != model.Missing || !swayed.Has(node) {
			continue
		}
		states[node] = 0
		cell := network.FamilyCell(states, node)
		states[node] = model.Missing
		row := cell / network.Arity(node)
		if cell < 0 || informed[node] || w.dependsOnGaps(node, row) {
			w.open = append(w.open, position)
		} else if err := bounds.fillAnswer(ctx, w.answer.Lower[position], w.answer.Upper[position], node, row); err != nil {
			return err
		}
	}
	return nil
}

// informed returns, by node, whether there is a finding at or below it.
func (w *intervals) informed() []bool {
	network := w.posterior.Network
	informed := make([]bool, len(network.Nodes))
	for _, a := range w.query.Observed {
		informed[a.Node] = true
	}
	for _, likelihood := range w.query.Likelihoods {
		informed[likelihood.Node] = true
	}
	for _, node := range slices.Backward(network.Order) {
		if w.given[node] == model.Missing && !informed[node] {
			informed[node] = slices.ContainsFunc(network.Children[node], func(child int) bool { return informed[child] })
		}
	}
	return informed
}
