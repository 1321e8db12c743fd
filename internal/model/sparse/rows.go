package sparse

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math"
	"slices"
	"sync"
	"unsafe"
)

// State is one cell of a row.
type State = uint16

// BytesOf views numbers as the bytes that they have in this process.
func BytesOf[T uint16 | uint32 | float64](numbers []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), len(numbers)*int(unsafe.Sizeof(T(0))))
}

// Rows is a list of weighted rows, one after the other. In a dynamic model each is a
// sequence, as model.Dynamics says, so their lengths may differ.
type Rows struct {
	Width   int     // cells in a row, unless there are Ends
	Cells   []State // the state of node v in row r is Cells[r*Width+v]
	Ends    []int   // by row: where it ends in Cells; nil if all are equally long
	Weights []float64
}

// Len returns the number of rows.
func (r Rows) Len() int { return len(r.Weights) }

// Row returns the state of each node in one row.
func (r Rows) Row(row int) []State { return r.Cells[r.Start(row):r.Start(row+1)] }

// Start returns where in Cells a row begins, or for Len where the last one ends.
func (r Rows) Start(row int) int {
	if r.Ends == nil || row == 0 {
		return row * r.Width
	}
	return r.Ends[row-1]
}

// Append adds a copy of a row.
func (r *Rows) Append(row []State, weight float64) {
	r.appendCells(row, r.Len())
	r.Weights = append(r.Weights, weight)
}

// appendCells adds a row after so many others.
func (r *Rows) appendCells(row []State, others int) {
	if others == 0 {
		r.Width = len(row)
	}
	if r.Ends == nil && len(row) != r.Width {
		r.Ends = make([]int, others)
		for i := range r.Ends {
			r.Ends[i] = (i + 1) * r.Width
		}
	}
	if len(r.Cells)+len(row) > cap(r.Cells) { // append alone would copy a list of some MB five times over
		const mostDoubled = 1 << 22
		r.Cells = slices.Grow(r.Cells, len(row)+min(len(r.Cells), mostDoubled))
	}
	r.Cells = append(r.Cells, row...)
	if r.Ends != nil {
		r.Ends = append(r.Ends, len(r.Cells))
	}
}

// Weighted returns the same rows with other weights.
func (r Rows) Weighted(weights []float64) Rows {
	r.Weights = weights
	return r
}

// All yields each row, which must not be changed, with its weight.
func (r Rows) All() iter.Seq2[[]State, float64] {
	return func(yield func([]State, float64) bool) {
		for i, weight := range r.Weights {
			if !yield(r.Row(i), weight) {
				return
			}
		}
	}
}

// RowIndex numbers distinct rows in the order of their first appearance. The zero value is empty.
type RowIndex struct {
	Rows   Rows             // so far, without weights; only ever appended to
	byHash map[uint64]int32 // a collision moves on to the next hash
}

var rowSeed = maphash.MakeSeed()

// Len returns the number of distinct rows.
func (x *RowIndex) Len() int { return len(x.byHash) }

// Number returns the number of a row, which it adds if it is new.
func (x *RowIndex) Number(row []State) int {
	number, hash, found := x.find(row)
	if !found {
		if x.byHash == nil {
			x.byHash = map[uint64]int32{}
		}
		number = len(x.byHash)
		x.byHash[hash] = int32(number)
		x.Rows.appendCells(row, number)
	}
	return number
}

func (x *RowIndex) find(row []State) (number int, hash uint64, found bool) {
	for hash = maphash.Bytes(rowSeed, BytesOf(row)); ; hash++ {
		at, taken := x.byHash[hash]
		if !taken || slices.Equal(row, x.Rows.Row(int(at))) {
			return int(at), hash, taken
		}
	}
}

// RowMerger collects rows, adding up the weights of equal ones. The zero value is empty.
type RowMerger struct {
	index   RowIndex
	weights []float64
}

// Add adds weight to a row, which it copies.
func (m *RowMerger) Add(row []State, weight float64) {
	if number := m.index.Number(row); number < len(m.weights) {
		m.weights[number] += weight
	} else {
		m.weights = append(m.weights, weight)
	}
}

// Rows returns the distinct rows so far, without copying them.
func (m *RowMerger) Rows() Rows { return m.index.Rows.Weighted(m.weights) }

// Set returns them as a set, which takes over the merger's memory. No Add may follow.
func (m *RowMerger) Set() RowSet {
	weights := DeltaOf(m.weights)
	return RowSet{shared: &sharedRows{RowIndex: m.index}}.reweighted(Counts{}.Plus(weights), weights.Cells)
}

// RowSet is an immutable set of weighted rows, equal ones merged. The zero value
// is empty. A changed copy costs what the change holds: copies share one growing
// index of rows, and differ in their weights.
type RowSet struct {
	shared   *sharedRows
	weights  Counts // by row number
	length   int
	lightest float64 // no row weighs less
}

type sharedRows struct {
	sync.Mutex
	RowIndex
}

// snapshot returns the rows so far, without weights.
func (s *sharedRows) snapshot() (all Rows, count int) {
	s.Lock()
	defer s.Unlock()
	return s.Rows, s.Len()
}

// Len returns the number of distinct rows.
func (s RowSet) Len() int { return s.length }

// All yields each row, which must not be changed, with its weight, which is above 0.
func (s RowSet) All() iter.Seq2[[]State, float64] {
	return func(yield func([]State, float64) bool) {
		if s.length == 0 {
			return
		}
		all, count := s.shared.snapshot()
		var weights [pageCells]float64
		for first := 0; first < count; first += len(weights) {
			clear(weights[:])
			s.weights.AddTo(weights[:], first)
			for i, weight := range weights[:] {
				if weight > 0 && !yield(all.Row(first+i), weight) {
					return
				}
			}
		}
	}
}

// Rows returns a copy of what All yields.
func (s RowSet) Rows() Rows {
	if s.length == 0 {
		return Rows{}
	}
	all, count := s.shared.snapshot()
	rows := Rows{Cells: make([]State, 0, len(all.Cells)/count*s.length), Weights: make([]float64, 0, s.length)}
	for row, weight := range s.All() {
		rows.Append(row, weight)
	}
	return rows
}

// MostCells returns at least the number of cells in all rows, without a pass over them.
func (s RowSet) MostCells() int {
	if s.length == 0 {
		return 0
	}
	all, _ := s.shared.snapshot()
	return len(all.Cells)
}

// Cells is like MostCells, but exact where all rows are equally long, and otherwise goes by their mean length.
func (s RowSet) Cells() int {
	if s.length == 0 {
		return 0
	}
	all, count := s.shared.snapshot()
	return len(all.Cells) * s.length / count
}

// Plus returns the set with rows added.
func (s RowSet) Plus(rows Rows) RowSet {
	if rows.Len() == 0 {
		return s
	}
	if s.shared == nil {
		s.shared = new(sharedRows)
	}
	entries := make([]Entry, rows.Len())
	s.shared.Lock()
	for i := range entries {
		entries[i] = Entry{uint32(s.shared.Number(rows.Row(i))), rows.Weights[i]}
	}
	s.shared.Unlock()
	delta := SumEntries(entries)
	return s.reweighted(s.weights.Plus(delta), delta.Cells)
}

// Minus returns the set with weights taken from rows. A row goes when it has none left.
func (s RowSet) Minus(rows Rows) RowSet {
	entries := make([]Entry, 0, rows.Len())
	for i, weight := range rows.Weights {
		if number, found := s.find(rows.Row(i)); found {
			entries = append(entries, Entry{uint32(number), weight})
		}
	}
	delta := SumEntries(entries)
	return s.reweighted(s.weights.Minus(delta), delta.Cells)
}

// Weight returns the weight of a row, which is 0 if the set does not hold it.
func (s RowSet) Weight(row []State) float64 {
	if number, found := s.find(row); found {
		return s.weights.At(number)
	}
	return 0
}

// With returns the set with the given rows at the given weights. A weight of 0 removes its row.
func (s RowSet) With(rows Rows) RowSet {
	held := rows.Weighted(make([]float64, rows.Len()))
	for i := range held.Weights {
		held.Weights[i] = s.Weight(rows.Row(i))
	}
	return s.Minus(held).Plus(rows)
}

// Differences returns the rows whose weight in another set is not the same but for
// rounding, each with its weight there. So s.With(s.Differences(other)) is other.
func (s RowSet) Differences(other RowSet) Rows {
	if s.shared != nil && s.shared == other.shared {
		return s.differencesByNumber(other)
	}
	own, theirs := s.Rows(), other.Rows()
	changed := Rows{Width: max(own.Width, theirs.Width)}
	for i, weight := range theirs.Weights {
		if differ(s.Weight(theirs.Row(i)), weight) {
			changed.Append(theirs.Row(i), weight)
		}
	}
	for i := range own.Len() {
		if other.Weight(own.Row(i)) == 0 {
			changed.Append(own.Row(i), 0)
		}
	}
	return changed
}

func (s RowSet) differencesByNumber(other RowSet) Rows {
	all, count := s.shared.snapshot()
	changed := Rows{Width: all.Width}
	var own, theirs [512]float64
	for first := 0; first < count; first += len(own) {
		clear(own[:])
		clear(theirs[:])
		s.weights.AddTo(own[:], first)
		other.weights.AddTo(theirs[:], first)
		for i := range own {
			if own[i] != theirs[i] && differ(own[i], theirs[i]) {
				changed.Append(all.Row(first+i), theirs[i])
			}
		}
	}
	return changed
}

// differ allows for the same fades having been multiplied in another order.
func differ(a, b float64) bool { return math.Abs(a-b) > 1e-12*max(a, b) }

// Faded returns the set with each weight multiplied by a factor from 0 to 1. No row
// is left whose weight is below the rounding of total, the faded weight of all that
// was learned. Rows of up to twice that go with it, so that sweeps are rare.
func (s RowSet) Faded(factor, total float64) RowSet {
	s.weights = s.weights.Faded(factor)
	s.lightest *= factor
	negligible := max(total*0x1p-53, 1e-299)
	if s.lightest >= negligible {
		return s
	}
	held := s.weights.Delta()
	if len(held.Cells) == 0 {
		return RowSet{}
	}
	// The true minimum decides, since a restart forgets how loose the bound was.
	s.lightest = slices.Min(held.Weights)
	if s.lightest >= negligible && len(held.Cells) == s.length {
		return s
	}
	var gone Delta
	s.length, s.lightest = len(held.Cells), math.MaxFloat64
	for i, weight := range held.Weights {
		if weight < 2*negligible {
			gone.Cells = append(gone.Cells, held.Cells[i])
			gone.Weights = append(gone.Weights, weight)
		} else {
			s.lightest = min(s.lightest, weight)
		}
	}
	return s.reweighted(s.weights.Minus(gone), gone.Cells)
}

func (s RowSet) find(row []State) (int, bool) {
	if s.shared == nil {
		return 0, false
	}
	s.shared.Lock()
	defer s.shared.Unlock()
	number, _, found := s.shared.find(row)
	return number, found
}

// reweighted returns the set with weights that differ from its own in the given
// rows. It leaves the shared index once that holds mostly rows of weight 0.
func (s RowSet) reweighted(weights Counts, changed []uint32) RowSet {
	next := RowSet{s.shared, weights, s.length, cmp.Or(s.lightest, math.MaxFloat64)}
	for _, number := range changed {
		if s.weights.At(int(number)) > 0 {
			next.length--
		}
		if weight := weights.At(int(number)); weight > 0 {
			next.length, next.lightest = next.length+1, min(next.lightest, weight)
		}
	}
	if next.length == 0 {
		return RowSet{}
	}
	s.shared.Lock()
	wasteful := s.shared.Len() > 2*next.length+1024
	s.shared.Unlock()
	if wasteful {
		return RowSet{}.Plus(next.Rows())
	}
	return next
}
