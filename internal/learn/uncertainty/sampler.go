package uncertainty

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
)

// Sampler draws tables from the posterior, given the rows that the predictive tables
// rest on: the complete ones and those of the fit. Draws may be concurrent.
type Sampler struct {
	posterior   *learn.Posterior
	seed        uint64
	completions *completions // nil without fitted rows

	tableWorkers []rowBounds // of TableIntervals, which keep what they know from table to table
}

// NewSampler returns a Sampler whose draws are a function of the seed and the model's data.
func NewSampler(ctx context.Context, engine *infer.Engine, p *learn.Posterior, seed uint64) (*Sampler, error) {
	s := &Sampler{posterior: p, seed: seed}
	if p.Model.Fit == nil || p.Model.Fit.Rows.Len() == 0 {
		return s, nil
	}
	var err error
	s.completions, err = completionsOf(ctx, engine, p)
	return s, err
}

// Method names the way in which tables are drawn and their intervals found.
func (s *Sampler) Method() string {
	switch {
	case s.completions == nil:
		return methodExact
	case s.completions.unmixed:
		return methodUnmixed
	}
	return methodGibbs
}

// Draw writes a node's table in the draw with this index.
func (s *Sampler) Draw(index, node int, dst []float64) {
	s.pseudoCounts(dst, index, node, 0)
	s.drawFrom(s.random(index, node), dst, node, 0)
}

func (s *Sampler) random(index, node int) *rand.Rand {
	stream := infer.Stream(s.seed, uint64(index))
	return rand.New(rand.NewPCG(stream, infer.Stream(stream, uint64(node))))
}

// pseudoCounts writes the Dirichlet parameters of whole rows of a table, for the draw with this index.
func (s *Sampler) pseudoCounts(dst []float64, index, node, firstRow int) {
	p := s.posterior
	if s.completions == nil || !s.completions.part.HasTable(node) {
		p.PseudoCounts(dst, node, firstRow)
		return
	}
	p.CompleteCounts(dst, node, firstRow)
	s.completion(index).AddTo(dst, p.FirstCell(node, firstRow))
}

// completion returns the counts of the incomplete rows in the draw with this index.
func (s *Sampler) completion(index int) model.Delta {
	// A stride that is a prime above their number keeps consecutive draws far apart, and visits all.
	const stride = 691
	count := uint64(len(s.completions.counts))
	return s.completions.counts[(infer.Stream(s.seed, 0)%count+uint64(index)*stride)%count]
}

// varyingCells returns the network's cells in a table row whose counts differ between completions.
func (s *Sampler) varyingCells(node, row int) []uint32 {
	if s.completions == nil {
		return nil
	}
	first := s.posterior.FirstCell(node, row)
	from, _ := slices.BinarySearch(s.completions.varying, uint32(first))
	to, _ := slices.BinarySearch(s.completions.varying, uint32(first+s.posterior.Network.Arity(node)))
	return s.completions.varying[from:to]
}

func (s *Sampler) dependsOnGaps(node, row int) bool { return len(s.varyingCells(node, row)) > 0 }

// drawFrom replaces whole rows of pseudo-counts by draws.
func (s *Sampler) drawFrom(random *rand.Rand, cells []float64, node, firstRow int) {
	prior, width := &s.posterior.Priors[node], s.posterior.Network.Arity(node)
	if !prior.Learns() {
		gaps.Default(cells, prior, firstRow, width)
		return
	}
	drawRows(random, cells, width, func(row []float64, at int) { gaps.Default(row, prior, firstRow+at/width, width) })
}
