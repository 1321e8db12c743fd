package uncertainty

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// centre is the infer.Tables that draws lie around. With gaps those are not the predictive
// ones: a fit is one peak, and may give next to nothing to cells that many completions fill.
type centre struct {
	posterior *learn.Posterior
	moved     map[int][]float64 // by node, where it is not the predictive table
}

func (c centre) Table(node int) []float64 {
	if table := c.moved[node]; table != nil {
		return table
	}
	return c.posterior.Table(node)
}

func (c centre) Positive(node int) bool { return c.posterior.Positive(node) }

// findCentre takes the mean of the completions for the fit's counts, and grows a reservation by those tables.
func (s *Sampler) findCentre(ctx context.Context, memory *budget.Reservation) (centre, error) {
	const predictiveShare = 1e-3 // which keeps possible what the predictive tables allow
	p := s.posterior
	if s.completions == nil {
		return centre{posterior: p}, nil
	}
	var pacer budget.Pacer
	c := centre{p, map[int][]float64{}}
	for node := range p.Priors {
		if !p.Priors[node].Learns() || !s.completions.part.HasTable(node) {
			continue
		}
		predictive, width := p.Table(node), p.Network.Arity(node)
		if err := memory.Grow(ctx, 8*int64(len(predictive))); err != nil {
			return c, err
		}
		table := make([]float64, len(predictive))
		p.CompleteCounts(table, node, 0)
		s.completions.mean.AddTo(table, p.FirstCell(node, 0))
		c.moved[node] = table
		for row := range slices.Chunk(table, width) {
			if !model.Normalise(row, row) {
				copy(row, predictive)
			}
			for state := range row {
				row[state] += predictiveShare * (predictive[state] - row[state])
			}
			predictive = predictive[width:]
			if err := pacer.Visit(ctx, width); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}
