// Package tally counts how often rows fall in each cell of a network's tables.
package tally

import (
	"context"
	"math"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// Tally is one goroutine's counts of the families that rows observe wholly. A table's counts are
// entries of a list until the rows are many beside its cells, so memory follows the smaller of the two.
type Tally struct {
	network *model.Network
	memory  budget.Reservation

	weight  float64
	rows    int64
	entries []model.Entry
	tables  []denseTable // by node, once any is dense

	cells  []int32
	narrow []uint16
}

// denseTable is a table's counts: the sum of both fields, either of which may be nil.
type denseTable struct {
	weights []float64
	// counters counts rows of weight 1. A small table has four for each cell,
	// so that the increments of consecutive rows do not wait for each other.
	counters []uint32
}

const (
	// cellsPerEntry is how many cells of a dense table take as long as one entry of a list.
	cellsPerEntry = 32
	// largeTable is the size from which a table is dense only if that takes no more memory.
	largeTable = 1 << 18
	// fewestDenseRows is the number of rows that repay allocating any table.
	fewestDenseRows = 8
	// largestSpread is the size up to which a table has four counters for each cell.
	largestSpread = 512
	entryBytes    = 16
)

// New returns an empty Tally.
func New(network *model.Network) *Tally { return &Tally{network: network} }

// Weight returns that of the rows so far.
func (t *Tally) Weight() float64 { return t.weight }

// Release gives back the memory of the tally and of its Delta.
func (t *Tally) Release() { t.memory.Release() }

// IsDense reports whether the rows so far repay work on all of a node's table.
func (t *Tally) IsDense(node int) bool {
	size := int64(t.network.TableSize(node))
	return t.rows >= fewestDenseRows && (size <= t.rows*entryBytes/4 || size <= min(t.rows*cellsPerEntry, largeTable))
}

// Add counts a block in the tables of some nodes. Without weights each is 1, and their families must have no gaps.
func (t *Tally) Add(ctx context.Context, block *model.Block, weights []float64, nodes []int) error {
	t.rows += int64(block.Len)
	if weights == nil {
		t.weight += float64(block.Len)
	} else {
		t.weight += model.Sum(weights)
	}
	byCounters := weights == nil && block.Len >= 64 && t.rows <= math.MaxUint32
	for _, node := range nodes {
		var err error
		switch {
		case !t.IsDense(node):
			err = t.addEntries(ctx, block, weights, node)
		case byCounters:
			err = t.addToCounters(ctx, block, node)
		default:
			err = t.addWeights(ctx, block, weights, node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WeightOf returns a row's weight, which without weights is 1.
func WeightOf(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row]
}

func (t *Tally) addEntries(ctx context.Context, block *model.Block, weights []float64, node int) error {
	if len(t.entries)+block.Len > cap(t.entries) {
		if err := t.makeRoom(ctx, block.Len); err != nil {
			return err
		}
	}
	t.cells = t.network.FamilyCells(t.cells, block, node)
	first := t.network.Offset(node)
	for row, cell := range t.cells {
		if weight := WeightOf(weights, row); cell >= 0 && weight > 0 {
			t.entries = append(t.entries, model.Entry{Cell: uint32(first + int(cell)), Weight: weight})
		}
	}
	return nil
}

// makeRoom merges the entries of equal cells if the list is long, and leaves it at most half full with so many more.
func (t *Tally) makeRoom(ctx context.Context, more int) error {
	const longList = 1 << 16
	if len(t.entries) >= longList {
		merged := model.SumEntries(t.entries)
		t.entries = t.entries[:0]
		for cell, weight := range merged.All() {
			t.entries = append(t.entries, model.Entry{Cell: uint32(cell), Weight: weight})
		}
	}
	room := max(2*(len(t.entries)+more), len(t.network.Nodes))
	if room <= cap(t.entries) {
		return nil
	}
	if err := t.memory.Grow(ctx, 3*entryBytes*int64(room-cap(t.entries))); err != nil { // with room to merge them
		return err
	}
	t.entries = append(make([]model.Entry, 0, room), t.entries...)
	return nil
}

func (t *Tally) table(node int) *denseTable {
	if t.tables == nil {
		t.tables = make([]denseTable, len(t.network.Nodes))
	}
	return &t.tables[node]
}

func (t *Tally) addWeights(ctx context.Context, block *model.Block, weights []float64, node int) error {
	table := t.table(node)
	if size := t.network.TableSize(node); table.weights == nil {
		if err := t.memory.Grow(ctx, 8*int64(size)); err != nil {
			return err
		}
		table.weights = make([]float64, size)
	}
	t.cells = t.network.FamilyCells(t.cells, block, node)
	for row, cell := range t.cells {
		if cell >= 0 {
			table.weights[cell] += WeightOf(weights, row)
		}
	}
	return nil
}

func (t *Tally) addToCounters(ctx context.Context, block *model.Block, node int) error {
	table, size := t.table(node), t.network.TableSize(node)
	if table.counters == nil {
		counters := size
		if size <= largestSpread {
			counters *= 4
		}
		if err := t.memory.Grow(ctx, 4*int64(counters)); err != nil {
			return err
		}
		table.counters = make([]uint32, counters)
	}
	if size <= math.MaxUint16 {
		t.countNarrow(block, node, table.counters)
		return nil
	}
	t.cells = t.network.FamilyCells(t.cells, block, node)
	for _, cell := range t.cells {
		table.counters[cell]++
	}
	return nil
}

// countNarrow counts in a table of under 2^16 cells.
func (t *Tally) countNarrow(block *model.Block, node int, counters []uint32) {
	t.narrow = append(t.narrow[:0], block.Column(node)...)
	stride := t.network.Arity(node)
	for _, parent := range slices.Backward(t.network.Nodes[node].Parents) {
		model.AddScaled(t.narrow, block.Column(parent), stride)
		stride *= t.network.Arity(parent)
	}
	spread := 0
	if len(counters) > stride {
		spread = stride
	}
	increment(counters, t.narrow, spread)
}

// increment counts cells in four copies of a table, which lie spread apart.
// It is not inlined, because in its caller the loop runs out of registers.
//
//go:noinline
func increment(counters []uint32, cells []uint16, spread int) {
	first, second := counters[:len(counters)-3*spread], counters[spread:]
	third, fourth := counters[2*spread:], counters[3*spread:]
	second, third, fourth = second[:len(first)], third[:len(first)], fourth[:len(first)]
	for ; len(cells) > 4; cells = cells[4:] {
		first[cells[0]]++
		second[cells[1]]++
		third[cells[2]]++
		fourth[cells[3]]++
	}
	for _, cell := range cells {
		first[cell]++
	}
}

// Delta returns the counts. Their memory stays reserved until Release.
func (t *Tally) Delta(ctx context.Context) (model.Delta, error) {
	most := 0
	for node, table := range t.tables {
		if table.weights != nil || table.counters != nil {
			most += int(min(int64(t.network.TableSize(node)), t.rows))
		}
	}
	if err := t.memory.Grow(ctx, 2*12*int64(most)); err != nil {
		return model.Delta{}, err
	}
	dense := model.Delta{Cells: make([]uint32, 0, most), Weights: make([]float64, 0, most)}
	var pacer budget.Pacer
	var buffer [largestSpread]float64
	for node, table := range t.tables {
		if table.weights == nil && table.counters == nil {
			continue
		}
		first, size := t.network.Offset(node), t.network.TableSize(node)
		for from := 0; from < size; from += len(buffer) {
			counts := buffer[:min(len(buffer), size-from)]
			table.read(counts, from, size)
			for i, count := range counts {
				if count > 0 {
					dense.Append(uint32(first+from+i), count)
				}
			}
			if err := pacer.Visit(ctx, len(counts)); err != nil {
				return dense, err
			}
		}
	}
	return AddScaled(dense, 1, model.SumEntries(t.entries)), nil
}

// read gives the counts of some cells of a table of this size, from one on.
func (t *denseTable) read(counts []float64, from, size int) {
	clear(counts)
	if t.weights != nil {
		copy(counts, t.weights[from:])
	}
	for ; from < len(t.counters); from += size {
		for i, counter := range t.counters[from:][:len(counts)] {
			counts[i] += float64(counter)
		}
	}
}

// AddScaled returns a + factor × b, which may share memory with either.
func AddScaled(a model.Delta, factor float64, b model.Delta) model.Delta {
	if len(b.Cells) == 0 {
		return a
	}
	if len(a.Cells) == 0 && factor == 1 {
		return b
	}
	most := len(a.Cells) + len(b.Cells)
	sum := model.Delta{Cells: make([]uint32, 0, most), Weights: make([]float64, 0, most)}
	next := 0
	for i, cell := range b.Cells {
		weight := factor * b.Weights[i]
		for ; next < len(a.Cells) && a.Cells[next] < cell; next++ {
			sum.Cells = append(sum.Cells, a.Cells[next])
			sum.Weights = append(sum.Weights, a.Weights[next])
		}
		if next < len(a.Cells) && a.Cells[next] == cell {
			weight += a.Weights[next]
			next++
		}
		sum.Cells = append(sum.Cells, cell)
		sum.Weights = append(sum.Weights, weight)
	}
	sum.Cells = append(sum.Cells, a.Cells[next:]...)
	sum.Weights = append(sum.Weights, a.Weights[next:]...)
	return sum
}
