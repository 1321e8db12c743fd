// Package tractable turns a graph into one nearly as good on which exact inference is quick.
//
// It puts a price on each cell of the cliques, climbs on the score less that price, and
// raises the price until the cells are few enough. Arrows that are dear and say little go
// first, and give way to others that the remaining cliques hold for nothing.
package tractable

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/infer/order"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// Limit returns the most cells that the cliques of a network of so many nodes may hold.
func Limit(nodes int) float64 { return max(1e7, 1e5*float64(nodes)) }

// Bound is a limit on the cells of a graph's cliques.
type Bound struct {
	Limit float64
	Cells func(context.Context, graph.DAG) (float64, error) // under the order that the engine takes
	// sets of nodes that some clique must hold, whatever the arrows
	Joined [][]int
}

// Cells returns those of a graph's cliques in a good order, if some sets of nodes are joined too.
func Cells(ctx context.Context, arity []int, dag graph.DAG, joined [][]int) (float64, error) {
	found, err := new(order.Search).Find(ctx, eliminationProblem(arity, dag, joined), nil,
		order.Effort{Trials: orderTrials})
	if err != nil {
		return 0, err
	}
	return found.Cells, nil
}

var errRequired = model.Errorf(model.TooComplex, "the required arrows alone make a network too complex "+
	"to be asked exactly and quickly; require fewer, or give tractable=false")

// Cells cost every query time, so a graph that has to change takes only a share of
// the limit, unless that loses more than a slight part of its score.
const (
	frugalShare = 0.25
	slightLoss  = 0.005
)

// Fit returns a graph within the bound: the given one if that is.
func (b Bound) Fit(ctx context.Context, p *score.Problem, dag graph.DAG, report work.Progress) (graph.DAG, error) {
	cells, err := b.Cells(ctx, dag)
	if err != nil || cells <= b.Limit {
		return dag, err
	}
	if _, err := b.Trim(ctx, p, p.Required); err != nil {
		return nil, err
	}
	unbounded, err := p.GraphScore(ctx, dag)
	if err != nil {
		return nil, err
	}
	s, err := newSearch(ctx, p, dag, b.Joined)
	if err != nil {
		return nil, err
	}
	shares := []float64{frugalShare, 1, 1, 1}[:min(4, 2+1000/p.Nodes)] // more tries where much is lost, if they are cheap
	for i, share := range shares {
		if s.bestScore >= unbounded*(1+slightLoss) {
			break
		}
		s.limit = share * b.Limit
		part := 1 / float64(len(shares))
		if err := b.runRounds(ctx, s, report.Part(float64(i)*part, float64(i+1)*part)); err != nil {
			return nil, err
		}
	}
	if s.best == nil {
		return b.Trim(ctx, p, s.dag)
	}
	return s.best, nil
}

// runRounds keeps the best of some rounds' graphs for which the engine's order is within the bound.
func (b Bound) runRounds(ctx context.Context, s *search, report work.Progress) error {
	rounds := min(5, 2+1000/s.Nodes)
	for round := range rounds {
		err := s.round(ctx)
		if errors.Is(err, errRequired) { // they leave no room under so low a limit
			return nil
		}
		if err != nil {
			return err
		}
		cells, err := b.Cells(ctx, s.dag)
		if err != nil {
			return err
		}
		if cells > b.Limit {
			s.limit *= max(0.25, 0.9*b.Limit/cells)
		} else if total := s.score(); total > s.bestScore {
			s.best, s.bestOrder, s.bestScore = slices.Clone(s.dag), slices.Clone(s.buckets.order), total
		} else if err := s.returnToBest(ctx); err != nil {
			return err
		}
		report(float64(round+1) / float64(rounds))
	}
	return nil
}

// Trim drops a graph's weakest arrows until it is within the bound.
func (b Bound) Trim(ctx context.Context, p *score.Problem, dag graph.DAG) (graph.DAG, error) {
	var weakest []graph.Edge
	for first := true; ; first = false {
		cells, err := b.Cells(ctx, dag)
		if err != nil || cells <= b.Limit {
			return dag, err
		}
		if first {
			weakest, err = byStrength(ctx, p, dag)
			if err != nil {
				return nil, err
			}
		}
		if len(weakest) == 0 {
			return nil, errRequired
		}
		count := 1 + len(weakest)/20
		dag = slices.Clone(dag)
		for _, e := range weakest[:count] {
			dag[e.To] = graph.Toggled(dag[e.To], e.From)
		}
		weakest = weakest[count:]
	}
}

// byStrength returns the arrows that are not required, those first whose loss costs least.
func byStrength(ctx context.Context, p *score.Problem, dag graph.DAG) ([]graph.Edge, error) {
	edges := slices.DeleteFunc(dag.Edges(), p.Required.Has)
	gains, counter := make(map[graph.Edge]float64, len(edges)), score.NewCounter(p)
	for _, e := range edges {
		gain, err := counter.ArrowGain(ctx, e, dag[e.To])
		if err != nil {
			return nil, err
		}
		gains[e] = gain
	}
	slices.SortStableFunc(edges, func(a, b graph.Edge) int { return cmp.Compare(gains[a], gains[b]) })
	return edges, nil
}
