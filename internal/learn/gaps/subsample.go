package gaps

import (
	"context"
	"hash/crc32"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

const (
	fewestSampled = 2000
	// sampledPerCell is the size of a subsample for each cell that the incomplete rows fill.
	sampledPerCell = 4
	// leastSaving is the factor by which a subsample must be smaller than the rows.
	leastSaving = 3
)

// Subsample stands in for many rows: their expected counts are about its own plus Offset.
// That is exact under the tables of its anchor, so sampling errs only in how the counts
// respond when the tables move (a control variate; Chen and others, 2018).
// A row that stands for n is drawn n times, so drawn counts vary as much as those of all rows.
type Subsample struct {
	Rows   model.Rows
	Offset model.Delta
	// Likelihood is that of the subsample and its offset, under the tables of the anchor.
	Likelihood infer.Likelihood
}

// Design gives each row a chance to be in a subsample.
type Design struct {
	engine         *infer.Engine
	rows           model.Rows
	tables, counts infer.FlatTables
	chances        []float64
}

// MaySubsample reports whether NewDesign is worth a try. It does not take sequences.
func (p *Problem) MaySubsample(rows model.Rows) bool {
	return rows.Len() >= leastSaving*fewestSampled && p.Network.Dynamics == nil
}

// DesignBytes returns the memory of a Design of rows, its counts, and two subsamples.
func (p *Problem) DesignBytes(rows model.Rows) int64 {
	return p.TableBytes(7) + 8*int64(rows.Len()) + 3*RowBytes(rows.Len()/leastSaving, rows.Width)
}

// NewDesign returns nil if the rows are too few to repay subsampling. counts must be their
// collapsed expected counts under the tables. A row's chance follows its leverage: the
// shares that it has in the pseudo-counts of the cells that its gaps may fall in. So each
// cell is represented, and the rows behind a rare one are all taken.
func (p *Problem) NewDesign(
	ctx context.Context, engine *infer.Engine, rows model.Rows, tables, counts infer.FlatTables,
) (*Design, error) {
	shares, filled := infer.NewFlatTables(p.Network), 0.0
	p.PseudoCounts(shares, counts)
	for node := range p.nodes {
		table := shares.Table(node)
		for cell, count := range counts.Table(node) {
			table[cell] = 1 / max(table[cell], 1)
			if !p.Learns(node) {
				table[cell] = 0
			}
			filled += count * table[cell]
		}
	}
	size := max(fewestSampled, sampledPerCell*filled)
	if float64(rows.Len()) < leastSaving*size {
		return nil, nil
	}
	chances, err := leverages(ctx, engine, rows, tables, shares)
	if err != nil {
		return nil, err
	}
	// A fifth of the subsample goes by weight alone.
	totalLeverage, totalWeight := model.Sum(chances)+math.SmallestNonzeroFloat64, model.Sum(rows.Weights)
	for row, leverage := range chances {
		chances[row] = min(size*(0.8*leverage/totalLeverage+0.2*rows.Weights[row]/totalWeight), 1)
	}
	return &Design{engine, rows, tables, counts, chances}, nil
}

// leverages returns, for each row, its weight times the expected sum of shares over the cells of its
// families with gaps. That sum is the slope of its log-likelihood as each cell shrinks by its share.
func leverages(
	ctx context.Context, engine *infer.Engine, rows model.Rows, tables, shares infer.FlatTables,
) ([]float64, error) {
	const step = 0.01
	network := tables.Network
	shrunk := infer.NewFlatTables(network)
	for cell, share := range shares.Cells {
		shrunk.Cells[cell] = tables.Cells[cell] * math.Exp(-step*share)
	}
	all := make([]float64, rows.Len())
	return all, EachBlock(ctx, network, rows, func(ctx context.Context, first int, block *model.Block) error {
		var before, after model.Answers
		if err := engine.Score(ctx, network, tables, block, &before); err != nil {
			return err
		}
		if err := engine.Score(ctx, network, shrunk, block, &after); err != nil {
			return err
		}
		own := all[first:][:block.Len]
		var cells []int32
		for node := range network.Nodes {
			cells = network.FamilyCells(cells, block, node)
			table := shares.Table(node)
			for row, cell := range cells {
				if cell >= 0 {
					own[row] -= table[cell]
				}
			}
		}
		for row := range own {
			leverage := own[row] + (before.LogLikelihoods[row]-after.LogLikelihoods[row])/step
			if before.Failed[row] != "" || after.Failed[row] != "" {
				leverage = 0
			}
			own[row] = max(leverage, 0) * block.Weights[row]
		}
		return nil
	})
}

// Subsample draws one. It follows from the seed and the set of rows, whatever their order.
func (d *Design) Subsample(ctx context.Context, seed uint64) (*Subsample, error) {
	sample := model.Rows{Width: d.rows.Width}
	for i, chance := range d.chances {
		row := d.rows.Row(i)
		hash := infer.Stream(seed, uint64(crc32.ChecksumIEEE(model.BytesOf(row))))
		if float64(hash>>11)*0x1p-53 < chance {
			// Rounding keeps the last digits of a chance, which may differ between servers, out of the draws.
			sample.Append(row, d.rows.Weights[i]*math.Round(16/chance)/16)
		}
	}
	s := &Subsample{Rows: Sorted(sample)}
	own, err := Prepare(ctx, d.engine, d.tables.Network, s.Rows, Collapsed)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	return s, s.Anchor(ctx, own, d.tables, d.counts)
}

// Anchor makes the subsample exact under other tables, given the collapsed expected counts of all rows there.
// own is the collapsed Expectation of its rows.
func (s *Subsample) Anchor(ctx context.Context, own Expectation, tables, counts infer.FlatTables) error {
	offset := infer.NewFlatTables(tables.Network)
	likelihood, err := own.Expect(ctx, tables, offset)
	if err != nil {
		return err
	}
	floats.SubTo(offset.Cells, counts.Cells, offset.Cells)
	s.Offset = model.DeltaOf(offset.Cells)
	s.Likelihood = likelihood.Plus(infer.LikelihoodOf(s.Offset, tables))
	return nil
}

// Bytes returns the subsample's memory.
func (s *Subsample) Bytes() int64 {
	return Bytes(s.Rows) + 12*int64(len(s.Offset.Cells))
}

// RowBytes returns the memory of so many rows.
func RowBytes(rows, width int) int64 { return int64(rows) * int64(2*width+8) }

// Sorted returns a copy of distinct rows in an order that does not depend on how they arrived.
func Sorted(rows model.Rows) model.Rows {
	order := make([]int, rows.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(rows.Row(a), rows.Row(b)) })
	sorted := model.Rows{Width: rows.Width, Cells: make([]model.State, 0, len(rows.Cells))}
	for _, i := range order {
		sorted.Append(rows.Row(i), rows.Weights[i])
	}
	return sorted
}

// EachBlock calls visit, on all cores, with each run of rows as a block that it must not keep.
func EachBlock(
	ctx context.Context, network *model.Network, rows model.Rows,
	visit func(ctx context.Context, first int, block *model.Block) error,
) error {
	size := min(network.BlockRows(), max(rows.Len(), 1))
	blocks := make([]*model.Block, parallel.Cores())
	count := (rows.Len() + size - 1) / size
	return parallel.EachAmong(ctx, len(blocks), count, func(ctx context.Context, worker, index int) error {
		if blocks[worker] == nil {
			blocks[worker] = model.NewBlock(rows.Width, size)
		}
		FillBlock(blocks[worker], rows, index*size)
		return visit(ctx, index*size, blocks[worker])
	})
}

// FillBlock fills a block with as many rows as it has room for, from first on.
func FillBlock(block *model.Block, rows model.Rows, first int) {
	block.Len = min(block.Stride, rows.Len()-first)
	block.Weights = rows.Weights[first:][:block.Len]
	block.Gaps = true
	for row := range block.Len {
		for node, state := range rows.Row(first + row) {
			block.Cells[node*block.Stride+row] = state
		}
	}
}
