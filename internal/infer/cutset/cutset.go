// Package cutset estimates what is too large to compute, by importance sampling.
//
// The unobserved nodes fall into independent groups, and each that fits is answered exactly. In any
// other, a sample gives states to a cutset, and the engine sums out the rest (Bidyuk and Dechter,
// 2007). The samples come from mini-buckets, which have seen the evidence and most of the zeros.
package cutset

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/splitmix"
	"github.com/bayesd/bayesd/internal/model"
)

// Query is a pruned question.
type Query struct {
	*prune.Pruner
	Tables      prune.Tables
	Likelihoods [][]float64 // by soft node
	Samples     int
	Seed        uint64
	Limit       int64 // bytes of one exact computation
}

// Answer is what is estimated of the shape's Wanted and Joint.
type Answer struct {
	Marginals, StandardErrors [][]float64 // by node; the caller gives zeros for the wanted ones
	Joint                     []float64
	LogEvidence               float64 // of the shape's tables and likelihoods
}

// ErrImpossible says that the evidence has been shown to have probability 0.
var ErrImpossible = errors.New("impossible evidence")

var errNoSample = model.Errorf(model.TooComplex, `no sample agreed with the evidence, so it is impossible or `+
	`very rare; ask for more "samples", or raise the server's query memory`)

// Estimate fills an answer, as a function of the query alone.
func (q *Query) Estimate(ctx context.Context, answer *Answer) error {
	const bytesPerTable = 1 << 10 // of plans, orders and lists
	tableCells, largest := 0, 0   // a copy of each table, and lists of the cells of one
	for _, node := range q.Shape.Tables {
		tableCells += q.Graph.TableSize(int(node))
		largest = max(largest, q.Graph.TableSize(int(node)))
	}
	memory, err := budget.Reserve(ctx, 8*int64(tableCells+largest)+bytesPerTable*int64(len(q.Shape.Tables)))
	if err != nil {
		return err
	}
	defer memory.Release()
	factors, logScale, err := q.factors(ctx)
	if err != nil {
		return err
	}
	if math.IsInf(logScale, -1) {
		return ErrImpossible
	}
	answer.LogEvidence = logScale
	seeds := splitmix.Source(q.Seed)
	proposalCells := max(q.Limit/8, int64(tableCells)) / 2 // a message has a mass beside it
	for _, g := range q.groups(factors) {
		if err := q.estimateGroup(ctx, g, seeds.Next(), float64(proposalCells), answer); err != nil {
			return err
		}
	}
	return nil
}

func (q *Query) estimateGroup(ctx context.Context, g *group, seed uint64, proposalCells float64, answer *Answer) error {
	var memory budget.Reservation
	defer memory.Release()
	given, err := g.condition(ctx, q.Limit)
	if err != nil {
		return err
	}
	e := newEstimator(g, given)
	if err := memory.Grow(ctx, given.plan.Bytes()+8*int64(3*e.states+e.jointCells)); err != nil { // and the last tally
		return err
	}
	var t *tally
	if len(given.cutset) == 0 {
		t, err = e.exactly(ctx, &memory)
	} else {
		e.proposal, err = g.propose(ctx, given.isCut, proposalCells)
		if err != nil {
			return err
		}
		defer e.proposal.memory.Release()
		t, err = e.sampleEnough(ctx, q.Samples, seed)
	}
	if err != nil {
		return err
	}
	if t.total.sum == 0 {
		return errNoSample
	}
	e.report(t, q.Graph, answer)
	return nil
}

// report writes a tally into the answer, by the nodes' own states.
func (e *estimator) report(t *tally, graph *prune.Graph, answer *Answer) {
	answer.LogEvidence += t.logUnit + math.Log(t.total.sum)
	for _, v := range e.wanted {
		node, sums := e.variables[v].node, t.sums[e.first[v]:][:e.arities[v]]
		total := floats.Sum(sums)
		for i, state := range e.variables[v].states {
			answer.Marginals[node][state] = sums[i] / total
			answer.StandardErrors[node][state] = t.standardError(e.first[v] + i)
		}
	}
	if len(e.joint) == 0 {
		return
	}
	cells, size := []int32{0}, int32(1)
	for _, v := range slices.Backward(e.joint) {
		cells = widen(cells, e.variables[v].states, size)
		size *= graph.Arities[e.variables[v].node]
	}
	answer.Joint = make([]float64, size)
	for i, cell := range cells {
		answer.Joint[cell] = t.sums[e.states+i] / t.total.sum
	}
}
