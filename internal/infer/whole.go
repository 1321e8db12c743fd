package infer

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/infer/plan"
	"github.com/bayesd/bayesd/internal/infer/prune"
	"github.com/bayesd/bayesd/internal/infer/run"
	"github.com/bayesd/bayesd/internal/model"
)

// wholeShape asks for every marginal of a network, with the observations entering as weights of 0 and 1.
// So its one plan serves all evidence. Where its buckets are small, running it costs less than planning.
type wholeShape struct {
	*prune.Shape
	key prune.Key
}

var wholeShapes = model.Derivation[wholeShape]{Build: func(network *model.Network) wholeShape {
	g := prune.GraphOf(network)
	shape := prune.WholeShape(g)
	shape.Soft, shape.Wanted = shape.Free, shape.Free
	return wholeShape{shape, shape.Key(g)}
}}

// wantsMost reports whether a question has only observations, and asks for the marginals of most nodes.
func (q *Question) wantsMost(network *model.Network) bool {
	const fewestNodes = 16   // below which planning takes next to no time
	const mostObserved = 200 // above which their probability, in one product, may well underflow
	plain := len(q.Likelihoods)+len(q.Do)+len(network.Decisions) == 0 && !q.Joint && !q.LogEvidence && !q.OneOff
	nodes := len(network.Nodes)
	return plain && nodes >= fewestNodes && len(q.Observed) <= mostObserved && 2*(len(q.Targets)-len(q.Observed)) > nodes
}

// askWhole answers such a question by the plan of the whole network, unless that is too large to pay.
func (e *Engine) askWhole(
	ctx context.Context, network *model.Network, tables Tables, question *Question,
) (result Result, answered bool, err error) {
	const mostCellsPerNode, mostBytesPerCell = 200, 32
	cells, err := plan.DefaultCells(ctx, prune.GraphOf(network))
	if err != nil || cells > mostCellsPerNode*float64(len(network.Nodes)) ||
		mostBytesPerCell*cells > float64(min(e.options.QueryBytes, e.options.PlanCacheBytes/4)) {
		return Result{}, false, err
	}
	w, shape := e.workspace(ctx, network, tables), wholeShapes.Of(network)
	defer w.release()
	whole, err := e.planByKey(ctx, &w.planner, w.graph, shape.Shape, shape.key)
	if err != nil {
		return Result{}, false, err
	}
	w.pruner.Reset(w.graph)
	model.Fill(w.pruner.States, model.Missing)
	for _, a := range question.Observed {
		w.pruner.States[a.Node] = a.State
	}
	w.runner.Grid = run.Grid{Cells: w.pruner.States, NodeStep: 1}
	err = w.solve(whole, oneRow, func() error {
		if math.IsInf(w.runner.LogZ[0], -1) {
			return errImpossible
		}
		return w.runner.Distribute()
	})
	if err != nil {
		return Result{}, false, err
	}
	result = Result{Marginals: question.Room.blank(w.graph, question.Targets), Work: whole.Work}
	for _, marginal := range result.Marginals {
		marginal[0] = 1 // which stands for a node of one state
	}
	w.readMarginals(question.Targets, result.Marginals)
	return result, true, nil
}
