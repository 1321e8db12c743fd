package uncertainty

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// TableIntervals returns the credible interval of each cell of a node's table, and NaN in a row with
// neither prior nor data. The caller reserves the memory of the two results. Calls must not overlap.
func (s *Sampler) TableIntervals(ctx context.Context, node int, level float64) (lower, upper []float64, err error) {
	p := s.posterior
	if !p.Priors[node].Learns() {
		return p.Table(node), p.Table(node), nil
	}
	size, width, rows := p.Network.TableSize(node), p.Network.Arity(node), p.Network.TableRows(node)
	lower, upper = make([]float64, size), make([]float64, size)
	pieceRows := 1 + 256/width
	if s.completions != nil && s.completions.part.HasTable(node) {
		pieceRows = 1 + rows/256
	}
	pieces := (rows + pieceRows - 1) / pieceRows
	if len(s.tableWorkers) == 0 || s.tableWorkers[0].level != level {
		s.tableWorkers = slices.Repeat([]rowBounds{{Sampler: s, level: level}}, parallel.Cores())
	}
	workers := s.tableWorkers
	err = parallel.EachAmong(ctx, len(workers), pieces, func(ctx context.Context, worker, piece int) error {
		for row := piece * pieceRows; row < min((piece+1)*pieceRows, rows); row++ {
			if err := workers[worker].fill(ctx, lower[row*width:][:width], upper[row*width:][:width], node, row); err != nil {
				return err
			}
		}
		return nil
	})
	return lower, upper, err
}

// rowBounds is one goroutine's memory for finding the credible intervals of table rows.
type rowBounds struct {
	*Sampler
	level float64
	pacer budget.Pacer
	known map[[2]uint64][2]float64 // tables repeat a few pairs of Beta parameters
	drawn []float64
}

// Costs for budget.Pacer, in cells.
const betaCells, drawCells = 1000, 10

// fillAnswer is fill for a row that is the answer to a query, and that lower and upper hold.
func (b *rowBounds) fillAnswer(ctx context.Context, lower, upper []float64, node, row int) error {
	if !b.posterior.Priors[node].Learns() {
		return nil
	}
	predicted := slices.Clone(lower)
	err := b.fill(ctx, lower, upper, node, row)
	for state, probability := range predicted {
		if math.IsNaN(lower[state]) { // nothing is known of this row but what its default rules out
			lower[state], upper[state] = math.Floor(probability), math.Ceil(probability)
		}
	}
	return err
}

func (b *rowBounds) fill(ctx context.Context, lower, upper []float64, node, row int) error {
	if b.dependsOnGaps(node, row) {
		return b.fillFromCompletions(ctx, lower, upper, node, row)
	}
	b.pseudoCounts(upper, 0, node, row)
	total := model.Sum(upper)
	for state, own := range upper {
		if err := b.pacer.Visit(ctx, betaCells); err != nil {
			return err
		}
		lower[state], upper[state] = b.beta(own, total-own)
	}
	return nil
}

func (b *rowBounds) beta(own, others float64) (lower, upper float64) {
	const mostKnown = 1 << 14
	if own+others == 0 {
		return math.NaN(), math.NaN()
	}
	key := [2]uint64{math.Float64bits(own), math.Float64bits(others)} // floats hash more slowly
	bounds, found := b.known[key]
	if !found {
		if b.known == nil || len(b.known) == mostKnown {
			b.known = map[[2]uint64][2]float64{}
		}
		bounds[0], bounds[1] = betaInterval(own, others, b.level)
		b.known[key] = bounds
	}
	return bounds[0], bounds[1]
}

// fillFromCompletions finds each cell's interval in a mixture of Beta distributions, one for each completion.
func (b *rowBounds) fillFromCompletions(ctx context.Context, lower, upper []float64, node, row int) error {
	completions, first := b.completions.counts, b.posterior.FirstCell(node, row)
	complete := make([]float64, len(lower))
	b.posterior.CompleteCounts(complete, node, row)
	own, totals := make([]float64, len(completions)), slices.Repeat([]float64{model.Sum(complete)}, len(completions))
	for i, counts := range completions {
		totals[i] += model.Sum(counts.Within(first, len(lower)).Weights)
	}
	b.pseudoCounts(upper, 0, node, row)
	sameTotal, varying := slices.Max(totals) <= slices.Min(totals)*(1+1e-12), b.varyingCells(node, row)
	steady := map[float64][2]float64{} // the intervals of cells whose own pseudo-count does not vary
	for state, count := range upper {
		cell := first + state
		_, varies := slices.BinarySearch(varying, uint32(cell))
		bounds, found := steady[count]
		work := betaCells
		switch {
		case varies:
			for i, counts := range completions {
				own[i] = complete[state] + model.Sum(counts.Within(cell, 1).Weights)
			}
			bounds, work = b.mixture(own, totals, cell), drawCells*usualDraws
		case sameTotal:
			bounds[0], bounds[1] = b.beta(count, totals[0]-count)
		case !found:
			model.Fill(own, count)
			bounds, work = b.mixture(own, totals, cell), drawCells*usualDraws
			steady[count] = bounds
		}
		lower[state], upper[state] = bounds[0], bounds[1]
		if err := b.pacer.Visit(ctx, work); err != nil {
			return err
		}
	}
	return nil
}

// mixture returns the interval of a cell from its pseudo-count and its row's total in each completion.
func (b *rowBounds) mixture(own, totals []float64, cell int) (bounds [2]float64) {
	b.drawn = model.Resized(b.drawn, drawsFor(b.level))
	pair, random := make([]float64, 2), b.random(cell, 0)
	for index := range b.drawn {
		i := index % len(own)
		pair[0], pair[1] = own[i], max(totals[i]-own[i], 0)
		drawRows(random, pair, 2, func(row []float64, _ int) { model.Fill(row, 0.5) })
		b.drawn[index] = pair[0]
	}
	bounds[0], bounds[1] = SampleInterval(b.drawn, b.level)
	return bounds
}
