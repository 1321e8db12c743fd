// Package sparse holds weights by cell and by row, in immutable values whose changed copies share what they can.
package sparse

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// Delta is a sparse vector: the non-zero weights that a batch adds to a Counts.
type Delta struct {
	Cells   []uint32 // strictly rising
	Weights []float64
}

// DeltaOf returns the non-zero entries of a dense vector.
func DeltaOf(dense []float64) Delta {
	var delta Delta
	delta.Grow(countNonZero(dense))
	for cell, weight := range dense {
		if weight != 0 {
			delta.Append(uint32(cell), weight)
		}
	}
	return delta
}

// Grow makes room for so many more entries.
func (d *Delta) Grow(entries int) {
	d.Cells = slices.Grow(d.Cells, entries)
	d.Weights = slices.Grow(d.Weights, entries)
}

// All yields the cells with their weights.
func (d Delta) All() iter.Seq2[int, float64] {
	return func(yield func(cell int, weight float64) bool) {
		for i, cell := range d.Cells {
			if !yield(int(cell), d.Weights[i]) {
				return
			}
		}
	}
}

// Append adds an entry for a cell that follows all others.
func (d *Delta) Append(cell uint32, weight float64) {
	d.Cells = append(d.Cells, cell)
	d.Weights = append(d.Weights, weight)
}

// Within returns the entries of so many cells, from first on.
func (d Delta) Within(first, cells int) Delta {
	from, _ := slices.BinarySearch(d.Cells, uint32(first))
	length, _ := slices.BinarySearch(d.Cells[from:min(from+cells, len(d.Cells))], uint32(first+cells))
	return Delta{d.Cells[from : from+length], d.Weights[from : from+length]}
}

// AddTo adds the weights of the cells from first on to dst.
func (d Delta) AddTo(dst []float64, first int) {
	d = d.Within(first, len(dst))
	for i, cell := range d.Cells {
		dst[int(cell)-first] += d.Weights[i]
	}
}

// Entry is one term of a Delta.
type Entry struct {
	Cell   uint32
	Weight float64
}

// SumEntries adds up entries in any order, which it sorts.
func SumEntries(entries []Entry) Delta {
	sortByCell(entries)
	delta := Delta{make([]uint32, 0, len(entries)), make([]float64, 0, len(entries))}
	for _, entry := range entries {
		if last := len(delta.Cells) - 1; last >= 0 && delta.Cells[last] == entry.Cell {
			delta.Weights[last] += entry.Weight
		} else if entry.Weight != 0 {
			delta.Append(entry.Cell, entry.Weight)
		}
	}
	return delta
}

// sortByCell sorts a long list by radix, from the lowest byte up.
func sortByCell(entries []Entry) {
	if len(entries) < 256 {
		slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Cell, b.Cell) })
		return
	}
	from, to := entries, make([]Entry, len(entries))
	for shift := 0; shift < 32; shift += 8 {
		var next [256]int
		for _, entry := range from {
			next[byte(entry.Cell>>shift)]++
		}
		if slices.Contains(next[:], len(from)) {
			continue
		}
		start := 0
		for digit, count := range next {
			next[digit] = start
			start += count
		}
		for _, entry := range from {
			digit := byte(entry.Cell >> shift)
			to[next[digit]] = entry
			next[digit]++
		}
		from, to = to, from
	}
	copy(entries, from)
}

// Counts is an immutable vector of weights, as long as need be. The zero value
// is all zeros. A changed copy shares every page that the change did not touch,
// and fading is applied to a page when it is next read or written, so both cost
// what the change holds and not what the vector does.
type Counts struct {
	shelves []*shelf
	scale   float64 // the product of the fades since the pages were last rewritten
}

const (
	pageCells  = 64
	shelfPages = 32
	shelfCells = pageCells * shelfPages
)

type shelf [shelfPages]*page

type page struct {
	scale float64 // that of the Counts when the page was written
	cells [pageCells]float64
}

func (c Counts) pageOf(cell int) *page {
	if at := cell / shelfCells; at < len(c.shelves) && c.shelves[at] != nil {
		return c.shelves[at][cell/pageCells%shelfPages]
	}
	return nil
}

// At returns the weight of one cell.
func (c Counts) At(cell int) float64 {
	if p := c.pageOf(cell); p != nil {
		return p.cells[cell%pageCells] * (c.scale / p.scale)
	}
	return 0
}

// AddTo adds the weights of the cells from first on to dst.
func (c Counts) AddTo(dst []float64, first int) {
	for len(dst) > 0 && first < len(c.shelves)*shelfCells {
		from := first % pageCells
		length := min(pageCells-from, len(dst))
		if p := c.pageOf(first); p != nil {
			fade := c.scale / p.scale
			for i, weight := range p.cells[from : from+length] {
				dst[i] += weight * fade
			}
		}
		dst, first = dst[length:], first+length
	}
}

// Delta returns the non-zero weights.
func (c Counts) Delta() Delta {
	count := 0
	for _, p := range c.pages() {
		count += countNonZero(p.cells[:])
	}
	if count == 0 {
		return Delta{}
	}
	// Each cell is written, and the next one takes the place of a 0. A branch would often be mispredicted.
	cells, weights, kept := make([]uint32, count+1), make([]float64, count+1), 0
	for first, p := range c.pages() {
		fade := c.scale / p.scale
		for i, weight := range &p.cells {
			cells[kept], weights[kept] = uint32(first+i), weight*fade
			kept += oneUnlessZero(weights[kept])
		}
	}
	return Delta{cells[:kept], weights[:kept]}
}

func countNonZero(weights []float64) (count int) {
	for _, weight := range weights {
		count += oneUnlessZero(weight)
	}
	return count
}

func oneUnlessZero(weight float64) int { return int(min(math.Float64bits(weight)<<1, 1)) }

// pages yields those that exist, each with its first cell.
func (c Counts) pages() iter.Seq2[int, *page] {
	return func(yield func(first int, p *page) bool) {
		for first := 0; first < len(c.shelves)*shelfCells; first += pageCells {
			if p := c.pageOf(first); p != nil && !yield(first, p) {
				return
			}
		}
	}
}

// All yields the cells of Delta with their weights, without copying them.
func (c Counts) All() iter.Seq2[int, float64] {
	return func(yield func(cell int, weight float64) bool) {
		for first, p := range c.pages() {
			fade := c.scale / p.scale
			for i, held := range &p.cells {
				if weight := held * fade; weight != 0 && !yield(first+i, weight) {
					return
				}
			}
		}
	}
}

// Plus returns the sum.
func (c Counts) Plus(delta Delta) Counts {
	return c.combine(delta, func(held, weight float64) float64 { return held + weight })
}

// Minus returns the difference, or 0 where that is negative.
func (c Counts) Minus(delta Delta) Counts {
	return c.combine(delta, func(held, weight float64) float64 { return max(held-weight, 0) })
}

// With returns the vector with some cells set to other weights, which may be 0.
func (c Counts) With(weights Delta) Counts {
	return c.combine(weights, func(_, weight float64) float64 { return weight })
}

// tiniestWeight is where fading ends in 0. Smaller floats are slow, and a factor above a half never takes them to 0.
const tiniestWeight = 1e-300

func faded(weight, factor float64) float64 {
	if product := weight * factor; math.Abs(product) >= tiniestWeight {
		return product
	}
	return 0
}

// Faded returns the weights multiplied by a factor from 0 to 1.
func (c Counts) Faded(factor float64) Counts {
	if c.scale*factor > 1e-100 {
		return Counts{c.shelves, c.scale * factor}
	}
	var left Delta
	held := c.Delta()
	for i, cell := range held.Cells {
		if weight := faded(held.Weights[i], factor); weight != 0 {
			left.Append(cell, weight)
		}
	}
	return Counts{}.Plus(left)
}

func (c Counts) combine(delta Delta, operation func(held, weight float64) float64) Counts {
	if len(delta.Cells) == 0 {
		return c
	}
	needed := int(delta.Cells[len(delta.Cells)-1])/shelfCells + 1
	next := Counts{make([]*shelf, max(len(c.shelves), needed)), cmp.Or(c.scale, 1)}
	copy(next.shelves, c.shelves)
	var open *page
	openPage, openShelf := -1, -1
	for i, number := range delta.Cells {
		cell := int(number)
		if at := cell / shelfCells; at != openShelf {
			own := new(shelf)
			if shared := next.shelves[at]; shared != nil {
				*own = *shared
			}
			next.shelves[at], openShelf = own, at
		}
		if at := cell / pageCells; at != openPage {
			open, openPage = c.pageOf(cell).copyAt(next.scale), at
			next.shelves[openShelf][at%shelfPages] = open
		}
		open.cells[cell%pageCells] = operation(open.cells[cell%pageCells], delta.Weights[i])
	}
	return next
}

// copyAt returns a copy, of a nil page too, with the fades up to scale applied.
func (p *page) copyAt(scale float64) *page {
	own := &page{scale: scale}
	if p == nil {
		return own
	}
	own.cells = p.cells
	if fade := scale / p.scale; fade != 1 {
		for i := range own.cells {
			own.cells[i] = faded(own.cells[i], fade)
		}
	}
	return own
}
