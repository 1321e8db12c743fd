package infer

import (
	"context"
	"errors"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/cutset"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/model"
)

// Estimate answers a question of any complexity, with standard errors. It samples
// only what does not fit in the memory of a query, and the rest has errors of 0.
func (e *Engine) Estimate(
	ctx context.Context, network *model.Network, tables Tables, question Question, samples int, seed uint64,
) (Result, error) {
	result, err := e.Ask(ctx, network, tables, question)
	if err == nil {
		result.StandardErrors = blankMarginals(prune.GraphOf(network), question.Targets)
	}
	if model.CodeOf(err) != model.TooComplex {
		return result, err
	}
	q := PreparedQuery{w: e.workspace(ctx, network, tables), question: question}
	defer q.Close()
	if err := q.prune(tables, purpose{once: true}); err != nil {
		return Result{}, err
	}
	if err := budget.Admit(ctx); err != nil {
		return Result{}, err
	}
	if err := q.w.reserve(3 * q.heldBytes()); err != nil { // a joint is tallied, and widened twice
		return Result{}, err
	}
	return q.estimate(tables, samples, seed)
}

func (q *PreparedQuery) estimate(tables Tables, samples int, seed uint64) (Result, error) {
	w, targets, logConstant := q.w, q.question.Targets, q.logConstant(tables)
	if math.IsInf(logConstant, -1) {
		return Result{}, errImpossible
	}
	result := Result{Marginals: q.observedMarginals(), StandardErrors: blankMarginals(w.graph, targets)}
	nodes := len(w.graph.Arities)
	answer := cutset.Answer{Marginals: make([][]float64, nodes), StandardErrors: make([][]float64, nodes)}
	for i, node := range targets {
		answer.Marginals[node], answer.StandardErrors[node] = result.Marginals[i], result.StandardErrors[i]
	}
	query := cutset.Query{
		Pruner: &w.pruner, Tables: tables, Likelihoods: w.weights, Samples: samples, Seed: seed, Limit: w.engine.QueryBytes(),
	}
	err := query.Estimate(w.ctx, &answer)
	if errors.Is(err, cutset.ErrImpossible) {
		return Result{}, errImpossible
	}
	if err != nil {
		return Result{}, err
	}
	if q.question.Joint {
		result.Joint = q.joint(answer.Joint)
	}
	if q.question.LogEvidence {
		result.LogEvidence = logConstant + answer.LogEvidence
	}
	return result, nil
}
