package score

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// bitCounter is the scratch space for scoring many additions to a family at
// once. The rows are grouped by their cell in the family's table. How often each
// bit is set among a cell's rows is then its count with every state of every
// other node, so each row is read once however many cells there are.
type bitCounter struct {
	grouping, spare grouping
	byCell          []group // of the occupied cells
	largest         int     // the cell with most rows, which is counted by subtraction
	rows            []int32 // of the cell at hand

	additions []addition
	words     []int   // the planes that hold their bits
	inCell    []int32 // by bit: its count in the cell at hand
	inRow     []int32 // in the table row at hand
	left      []int32 // in the table rows yet to come
}

// addition is a packed node that is being scored as one more parent.
type addition struct {
	node       int
	first, end int // its bits
	cell, row  *term
	score      float64
}

// planBits prepares scorePacked and returns the work that it would take.
func (c *Counter) planBits(f *Family) int {
	b := &c.bits
	b.additions, b.words = b.additions[:0], b.words[:0]
	arity, states := c.Arity[f.Child], 0
	for _, node := range f.Ranked { // still rising
		if !c.isPacked(int(node)) {
			continue
		}
		first := c.firstBit[node]
		configurations := float64(len(c.table) / arity * c.Arity[node])
		a := addition{node: int(node), first: first, end: first + c.Arity[node] - 1}
		a.score = -c.cost(configurations, arity)
		a.cell, a.row = c.termsOf(configurations, arity)
		b.additions, states = append(b.additions, a), states+c.Arity[node]
		for word := first / 64; word*64 < a.end; word++ {
			if len(b.words) == 0 || b.words[len(b.words)-1] < word {
				b.words = append(b.words, word)
			}
		}
	}
	listed, perCell := c.Rows-int(c.table[b.largest]), 400*len(b.words)+states*c.termWork()
	return 12*len(b.grouping.words) + (2+3*len(b.words))*listed + len(b.grouping.groups)*perCell
}

// scorePacked sets the gains of the additions that planBits chose.
func (c *Counter) scorePacked(ctx context.Context, f *Family) error {
	b := &c.bits
	width := 64 * len(c.planes)
	b.inCell, b.inRow, b.left = zeroed(b.inCell, width), zeroed(b.inRow, width), zeroed(b.left, width)
	copy(b.left, c.bitTotal)
	arity := c.Arity[f.Child]
	configurations := len(c.table) / arity
	for i := range configurations { // both loops end at the largest cell
		first := (b.largest/arity + 1 + i) % configurations * arity
		var total int32
		for j := range arity {
			cell := first + (b.largest+1+j)%arity
			if c.table[cell] == 0 {
				continue
			}
			if err := c.countCell(ctx, cell); err != nil {
				return err
			}
			total += int32(c.table[cell])
		}
		if total > 0 {
			for k := range b.additions {
				a := &b.additions[k]
				a.score -= a.row.sumWithRest(b.inRow[a.first:a.end], total)
			}
			left := b.left[:len(b.inRow)]
			for bit, count := range b.inRow {
				left[bit] -= count
			}
			clear(b.inRow)
		}
	}
	for _, a := range b.additions {
		f.Gains[a.node] = a.score - f.Score
	}
	return nil
}

// countCell adds one cell's terms to each addition, and its counts to inRow.
func (c *Counter) countCell(ctx context.Context, cell int) error {
	b, size := &c.bits, int32(c.table[cell])
	if g := b.byCell[cell]; cell != b.largest {
		b.rows = model.Resized(b.rows, int(size)+3)
		listRows(b.rows, b.grouping.words[g.start:g.end])
	}
	for _, word := range b.words {
		if err := c.pacer.Spend(ctx, 400+3*int(size)); err != nil {
			return err
		}
		counts, inRow := (*[64]int32)(b.inCell[64*word:]), (*[64]int32)(b.inRow[64*word:])
		if cell == b.largest {
			for bit, left := range (*[64]int32)(b.left[64*word:]) {
				counts[bit], inRow[bit] = left-inRow[bit], left
			}
			continue
		}
		*counts = [64]int32{}
		for rows := range slices.Chunk(b.rows[:size], mostRowsAtOnce) {
			countBits(counts, inRow, c.planes[word], rows)
		}
	}
	for k := range b.additions {
		a := &b.additions[k]
		a.score += a.cell.sumWithRest(b.inCell[a.first:a.end], size)
	}
	return nil
}

// sumWithRest sums the term over counts, and over what they leave of total.
func (t *term) sumWithRest(counts []int32, total int32) (sum float64) {
	for _, n := range counts {
		total -= n
		sum += t.ofWhole(n)
	}
	return sum + t.ofWhole(total)
}
