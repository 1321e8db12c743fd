package structure

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/score"
)

// judge weighs arrows by the rows that observe both their ends, for one goroutine.
// Drawn cells repeat whatever the network says, so they would confirm any arrow.
type judge struct {
	rows      *model.Block // with their gaps
	weights   []float64    // of the rows as observed counts them
	completed *score.Counter
	observed  *score.Counter
}

// judges returns one for each core.
func (s *gapSearch) judges(ctx context.Context, p *score.Problem) ([]judge, error) {
	counters := p.Counters()
	if err := p.Memory.Grow(ctx, 8*s.rows.Len*len(counters)); err != nil {
		return nil, err
	}
	judges := make([]judge, len(counters))
	for i, counter := range counters {
		observed := *s.completed
		observed.Weights = make([]float64, observed.Len)
		judges[i] = judge{s.rows, observed.Weights, counter, score.NewCounter(p.Weighted(&observed))}
	}
	return judges, nil
}

// observedGain is ArrowGain on the rows that observe both ends of the arrow.
func (j judge) observedGain(ctx context.Context, e graph.Edge, parents []int) (float64, error) {
	from, to := j.rows.Column(e.From), j.rows.Column(e.To)
	for row := range j.weights {
		j.weights[row] = 0
		if from[row] != model.Missing && to[row] != model.Missing {
			j.weights[row] = j.rows.Weight(row)
		}
	}
	return j.observed.ArrowGain(ctx, e, parents)
}

// supported returns a graph without the arrows that owe their gain to drawn cells.
func supported(ctx context.Context, judges []judge, dag graph.DAG) (graph.DAG, error) {
	kept := make(graph.DAG, len(dag))
	err := parallel.EachAmong(ctx, len(judges), len(dag), func(ctx context.Context, worker, child int) (err error) {
		kept[child], err = judges[worker].supportedParents(ctx, child, dag[child])
		return err
	})
	return kept, err
}

func (j judge) supportedParents(ctx context.Context, child int, parents []int) ([]int, error) {
	p := j.completed.Problem
	var doubted []int // not those that the search kept without a gain, which it would have done without gaps too
	for _, parent := range parents {
		gain, err := j.completed.ArrowGain(ctx, graph.Edge{From: parent, To: child}, parents)
		if err != nil {
			return nil, err
		}
		if gain > p.Tolerance && !p.IsRequired(parent, child) {
			doubted = append(doubted, parent)
		}
	}
	for {
		weakest, least := -1, p.Tolerance
		for _, parent := range doubted {
			gain, err := j.observedGain(ctx, graph.Edge{From: parent, To: child}, parents)
			if err != nil {
				return nil, err
			}
			if gain < least {
				weakest, least = parent, gain
			}
		}
		if weakest < 0 {
			return parents, nil
		}
		parents, doubted = graph.Toggled(parents, weakest), graph.Toggled(doubted, weakest)
	}
}

// certain is the distance from 0 or 1 within which a probability's odds are not known.
const certain = 1e-6

// discountDrawnCells corrects the probabilities of arrows, which were found with
// a graph on completed rows, for the evidence that drawn cells have made up.
func discountDrawnCells(ctx context.Context, judges []judge, dag graph.DAG, probabilities [][]float64) error {
	return parallel.EachAmong(ctx, len(judges), len(dag), func(ctx context.Context, worker, a int) error {
		for b := range a {
			e := graph.Edge{From: a, To: b}
			if dag.Has(graph.Edge{From: b, To: a}) || !dag.Has(e) && probabilities[b][a] > probabilities[a][b] {
				e = graph.Edge{From: b, To: a}
			}
			if err := judges[worker].discount(ctx, e, dag[e.To], probabilities); err != nil {
				return err
			}
		}
		return nil
	})
}

// discount puts an arrow's observed gain in the place of its gain on the completed
// rows, in the log odds that its ends are joined either way.
func (j judge) discount(ctx context.Context, e graph.Edge, parents []int, probabilities [][]float64) error {
	forward, backward := &probabilities[e.From][e.To], &probabilities[e.To][e.From]
	joined := *forward + *backward
	hasGaps := model.HasGap(j.rows.Column(e.From)) || model.HasGap(j.rows.Column(e.To))
	if joined < certain || !hasGaps || j.completed.IsRequired(e.From, e.To) {
		return nil
	}
	completed, err := j.completed.ArrowGain(ctx, e, parents)
	if err != nil {
		return err
	}
	observed, err := j.observedGain(ctx, e, parents)
	if err != nil {
		return err
	}
	logOdds := completed + math.Log(joined/max(*forward, *backward)) // against the graph without the arrow
	if joined < 1-certain {
		logOdds = math.Log(joined / (1 - joined))
	}
	scale := 1 / (1 + math.Exp(completed-observed-logOdds)) / joined
	*forward *= scale
	*backward *= scale
	return nil
}
