package score

import (
	"context"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// widestPacked is the most states of a node whose column is packed into bits.
const widestPacked = 128

// sample is complete rows, laid out for counting.
type sample struct {
	Rows  int
	block *model.Block // with Weights
	total float64      // of the weights

	// Rows of weight 1 are also packed, both ways round. The planes have a bit for each
	// state of a node but its last, and one more row that is all zeros.
	rowsOf   [][][]uint64 // by node and state: a bit for each row; nil for a node that is not packed
	planes   [][]uint64   // bit b of a row is in planes[b/64][row], at placeOf(b%64)
	firstBit []int        // by node
	bitTotal []int32      // by bit: the rows that have it
}

// newSample merges equal rows if so few remain that counting them one by one
// beats counting bits, or if they have weights. Otherwise it packs them.
func newSample(ctx context.Context, memory *budget.Shared, arity []int, rows *model.Block) (*sample, error) {
	block := *rows
	block.Gaps = false
	if block.Weights == nil {
		if err := memory.Grow(ctx, 8*block.Len); err != nil {
			return nil, err
		}
		block.Weights = slices.Repeat([]float64{1}, block.Len)
	}
	block.Weights = block.Weights[:block.Len]
	s := &sample{Rows: block.Len, block: &block, total: floats.Sum(block.Weights)}
	most := 2 * s.Rows / len(arity)
	if slices.ContainsFunc(block.Weights, func(w float64) bool { return w != 1 }) {
		most = s.Rows
	}
	merged, err := s.merged(ctx, memory, len(arity), most)
	if merged != nil || err != nil {
		return merged, err
	}
	return s, s.pack(ctx, memory, arity)
}

// mergerBytes bounds what a model.RowMerger takes for a row, with the room that it grows into.
func mergerBytes(nodes int) int { return 5*nodes + 64 }

// merged returns the sample with equal rows merged and none packed, or nil if more than most remain.
func (s *sample) merged(ctx context.Context, memory *budget.Shared, nodes, most int) (*sample, error) {
	var (
		merger  model.RowMerger
		scratch budget.Shared
		held    int
		pacer   budget.Pacer
		cells   []model.State
	)
	defer scratch.Release()
	for row, weight := range s.block.Weights {
		if weight == 0 {
			continue
		}
		cells = s.block.AppendRow(cells[:0], row, nodes)
		merger.Add(cells, weight)
		count := merger.Rows().Len()
		if count > most {
			return nil, nil
		}
		if err := scratch.Cover(ctx, &held, count*mergerBytes(nodes)); err != nil {
			return nil, err
		}
		if err := pacer.Spend(ctx, 100+8*nodes); err != nil {
			return nil, err
		}
	}
	distinct := merger.Rows()
	if err := memory.Grow(ctx, distinct.Len()*(2*nodes+10)); err != nil {
		return nil, err
	}
	block := model.NewBlock(nodes, distinct.Len())
	block.Len, block.Weights = distinct.Len(), distinct.Weights
	for row := range block.Len {
		for node, state := range distinct.Row(row) {
			block.Cells[node*block.Stride+row] = state
		}
		if err := pacer.Spend(ctx, 8*nodes); err != nil {
			return nil, err
		}
	}
	return &sample{Rows: block.Len, block: block, total: s.total}, nil
}

func (s *sample) isPacked(node int) bool { return s.rowsOf != nil && s.rowsOf[node] != nil }

// marginal returns the count of each of a node's states.
func (s *sample) marginal(node, arity int) []float64 {
	counts := make([]float64, arity)
	if s.isPacked(node) {
		for state, rows := range s.rowsOf[node] {
			counts[state] = float64(countOnes(rows))
		}
		return counts
	}
	for row, state := range s.block.Column(node) {
		counts[state] += s.block.Weights[row]
	}
	return counts
}

func countOnes(words []uint64) (count int) {
	for _, word := range words {
		count += bits.OnesCount64(word)
	}
	return count
}

func (s *sample) pack(ctx context.Context, memory *budget.Shared, arity []int) error {
	var packed []int
	states := 0
	for node := range arity {
		if arity[node] <= widestPacked {
			packed = append(packed, node)
			states += arity[node]
		}
	}
	if err := memory.Grow(ctx, (2*states+64)*(s.Rows+64)/8); err != nil {
		return err
	}
	s.rowsOf, s.firstBit = make([][][]uint64, len(arity)), make([]int, len(arity))
	err := parallel.Each(ctx, len(packed), func(_ context.Context, _, i int) error {
		s.rowsOf[packed[i]] = packColumn(s.block.Column(packed[i]), arity[packed[i]])
		return nil
	})
	if err != nil {
		return err
	}
	var byBit [][]uint64
	for _, node := range packed {
		s.firstBit[node] = len(byBit)
		byBit = append(byBit, s.rowsOf[node][:arity[node]-1]...)
	}
	s.bitTotal, s.planes = make([]int32, len(byBit)), make([][]uint64, (len(byBit)+63)/64)
	return parallel.Each(ctx, len(s.planes), func(_ context.Context, _, i int) error {
		some := byBit[64*i : min(64*i+64, len(byBit))]
		for bit, rows := range some {
			s.bitTotal[64*i+bit] = int32(countOnes(rows))
		}
		s.planes[i] = s.plane(some)
		return nil
	})
}

// plane turns up to 64 sets of rows into a word for each row.
func (s *sample) plane(sets [][]uint64) []uint64 {
	plane := make([]uint64, s.Rows+64)
	for word := range sets[0] {
		square := (*[64]uint64)(plane[64*word:])
		for bit, rows := range sets {
			square[placeOf(bit)] = rows[word]
		}
		transpose(square)
	}
	return plane[:s.Rows+1]
}

func packColumn(column []model.State, arity int) [][]uint64 {
	words := (len(column) + 63) / 64
	rowsOf := slices.Collect(slices.Chunk(make([]uint64, arity*words), words))
	var masks [widestPacked]uint64
	for word := range words {
		bit := uint64(1)
		for _, state := range column[64*word : min(64*word+64, len(column))] {
			masks[state%widestPacked] |= bit
			bit <<= 1
		}
		for state, rows := range rowsOf {
			rows[word], masks[state] = masks[state], 0
		}
	}
	return rowsOf
}

// transpose mirrors a square of bits by swapping ever smaller blocks.
func transpose(square *[64]uint64) {
	for size, low := 32, uint64(1<<32-1); size > 0; size, low = size/2, low^low<<(size/2) {
		for i := 0; i < 64; i = (i + size + 1) &^ size {
			swap := (square[i]>>size ^ square[i+size]) & low
			square[i] ^= swap << size
			square[i+size] ^= swap
		}
	}
}
