package score

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// rowWord is up to 64 neighbouring rows: bit i of mask is row 64×word + i.
type rowWord struct {
	mask uint64
	word int
}

// group is the rows in one cell of a table.
type group struct{ start, end, cell int }

// grouping holds the rows of each occupied cell of a table, as sparse bitsets.
type grouping struct {
	groups []group
	words  []rowWord // none is empty
}

// split makes g the groups of coarse, each split by the states of one more node.
func (g *grouping) split(coarse *grouping, rowsOf [][]uint64, stride int) {
	g.groups, g.words = g.groups[:0], g.words[:0]
	for _, whole := range coarse.groups {
		words := coarse.words[whole.start:whole.end]
		for state, rows := range rowsOf {
			start := len(g.words)
			g.words = slices.Grow(g.words, len(words))
			end := start + intersect(g.words[start:start+len(words)], words, rows)
			g.words = g.words[:end]
			if end > start {
				g.groups = append(g.groups, group{start, end, whole.cell + state*stride})
			}
		}
	}
}

// intersect writes the words that are not empty within rows to dst, and counts them. It has no
// branch on the data, and reads four words before it writes any, since on some processors
// a load waits until the addresses of all earlier stores are known.
func intersect(dst, words []rowWord, rows []uint64) (count int) {
	put := func(mask uint64, word int) {
		dst[count] = rowWord{mask, word}
		count += int((mask | -mask) >> 63)
	}
	for ; len(words) >= 4; words = words[4:] {
		p, q, r, s := words[0].word, words[1].word, words[2].word, words[3].word
		inP, inQ := words[0].mask&rows[p], words[1].mask&rows[q]
		inR, inS := words[2].mask&rows[r], words[3].mask&rows[s]
		put(inP, p)
		put(inQ, q)
		put(inR, r)
		put(inS, s)
	}
	for _, w := range words {
		put(w.mask&rows[w.word], w.word)
	}
	return count
}

// splitOrder returns a family's nodes, those with most states first, and a bound on the
// work of splitting the rows by them. It returns nil if one of them is not packed.
func (c *Counter) splitOrder(child int, parents []int) (nodes []int, cycles int) {
	nodes = append(slices.Clip(parents), child)
	slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(c.Arity[b], c.Arity[a]) })
	words := c.Rows/64 + 1
	for _, node := range nodes {
		if !c.isPacked(node) {
			return nil, 0
		}
		cycles += 3 * words * c.Arity[node]
		words = min(words*c.Arity[node], c.Rows)
	}
	return nodes, cycles
}

// groupRows fills table like tabulate, and leaves each cell's rows in bits. It returns its work.
func (c *Counter) groupRows(child int, parents, splitOrder []int) (cycles int) {
	b := &c.bits
	b.grouping.groups = append(b.grouping.groups[:0], group{0, (c.Rows + 63) / 64, 0})
	b.grouping.words = b.grouping.words[:0]
	for word := range b.grouping.groups[0].end {
		b.grouping.words = append(b.grouping.words, rowWord{^uint64(0), word})
	}
	for _, node := range splitOrder {
		stride := 1
		if node != child {
			stride = c.Arity[child] * int(c.Configurations(parents[slices.Index(parents, node)+1:]))
		}
		cycles += (3*len(b.grouping.words) + 40*len(b.grouping.groups)) * c.Arity[node]
		b.spare.split(&b.grouping, c.rowsOf[node], stride)
		b.grouping, b.spare = b.spare, b.grouping
	}
	cells := c.Arity[child] * int(c.Configurations(parents))
	c.table, b.byCell = zeroed(c.table, cells), model.Resized(b.byCell, cells)
	b.largest = b.grouping.groups[0].cell
	for _, g := range b.grouping.groups {
		size := 0
		for _, w := range b.grouping.words[g.start:g.end] {
			size += bits.OnesCount64(w.mask)
		}
		c.table[g.cell], b.byCell[g.cell] = float64(size), g
		if c.table[g.cell] > c.table[b.largest] {
			b.largest = g.cell
		}
	}
	return cycles + 2*len(b.grouping.words)
}

// listRows writes the numbers of the rows in words to dst, which needs room for three more.
// Writing four whether or not they are there spares most branches (Langdale and Lemire, 2019).
func listRows(dst []int32, words []rowWord) {
	at := 0
	for _, w := range words {
		first, end := int32(64*w.word), at+bits.OnesCount64(w.mask)
		for mask := w.mask; at < end; at += 4 {
			four := dst[at : at+4 : at+4]
			four[0], mask = first+int32(bits.OnesCount64((mask-1)&^mask)), mask&(mask-1)
			four[1], mask = first+int32(bits.OnesCount64((mask-1)&^mask)), mask&(mask-1)
			four[2], mask = first+int32(bits.OnesCount64((mask-1)&^mask)), mask&(mask-1)
			four[3], mask = first+int32(bits.OnesCount64((mask-1)&^mask)), mask&(mask-1)
		}
		at = end
	}
}
