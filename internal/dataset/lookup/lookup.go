// Package lookup remembers the state of each spelling that a column has shown.
package lookup

import (
	"encoding/binary"
	"math/bits"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Table is a perfect hash table: a spelling that finds no slot of its own is not remembered. The zero value is empty.
type Table struct {
	slots      []slot // a power of two of them, or none
	multiplier uint64
	shift      uint8
	full       bool     // no larger or better hash will be sought
	misses     int      // until the first spelling is remembered
	longest    int      // of the spellings
	long       []middle // of the spellings that their keys do not hold whole, after an empty one
}

// key is the first eight bytes of a cell and, if it has more, the last eight.
type key struct{ head, tail uint64 }

// middle is what lies between the words of a key.
type middle struct {
	front [frontBytes]byte // of the text
	mask  uint64           // has a bit for each byte of the text in front
	text  string
}

type slot struct {
	key
	span  uint32 // the cell's length plus one; 0 in a free slot
	state model.State
	long  uint16 // index into Table.long
}

const (
	keyBytes     = 16
	frontBytes   = 32
	slotBytes    = 24
	middleBytes  = 56
	maxSlots     = 2048
	missesBefore = 4 // a tiny batch is not worth a table
	tailMixer    = 0x2545F4914F6CDD1D
	goldenRatio  = 0x9E3779B97F4A7C15
)

// keyMasks, by a cell's length up to 9, keep just its own bytes of the words of its key.
var keyMasks = func() (masks [10]key) {
	for size := range masks {
		masks[size].head = 1<<(8*size) - 1
	}
	masks[9].tail = ^uint64(0)
	return masks
}()

// keyOf takes a cell with a capacity of at least 8. Adding the span tells runs of one letter apart.
func keyOf(cell []byte) key {
	capped := min(len(cell), 9)
	last := (len(cell) - 8) & -(capped / 9) // 0 in a short cell, without a branch
	head := binary.LittleEndian.Uint64(cell[:8])
	tail := binary.LittleEndian.Uint64(cell[last:last+8]) + uint64(len(cell)+1)
	return key{head & keyMasks[capped].head, tail & keyMasks[capped].tail}
}

func (k key) mixed() uint64 { return k.head + bits.RotateLeft64(k.tail*tailMixer, 32) }

func (t *Table) slotOf(k key) *slot { return &t.slots[k.mixed()*t.multiplier>>(t.shift&63)] }

// Find returns the state of a remembered spelling. The cell must be followed by padding.
func (t *Table) Find(cell []byte) (model.State, bool) {
	if t.slots == nil {
		return 0, false
	}
	k := keyOf(cell)
	s := t.slotOf(k)
	found := s.key == k && int(s.span) == len(cell)+1
	return s.state, found && (len(cell) <= keyBytes || t.long[s.long].text == string(cell[8:len(cell)-8]))
}

// FindColumn looks up the cells of a column from one row on, until states is full or it
// meets a spelling that it does not know. It returns how many it found. It is the hot loop of reading.
func (t *Table) FindColumn(column *table.Column, first int, states []model.State) int {
	if t.slots == nil || len(states) == 0 {
		return 0
	}
	return t.findRows(column, column.Rows[first:first+len(states)], states)
}

func (t *Table) findPortable(column *table.Column, rows []uint32, states []model.State) int {
	text, bounds := column.Text, column.Bounds
	for i, row := range rows {
		state, found := t.Find(text[bounds[row]+1 : bounds[row+1]])
		if !found {
			return i
		}
		states[i] = state
	}
	return len(rows)
}

// Remember adds a padded spelling if that takes no more bytes than room, and returns how many it took.
func (t *Table) Remember(cell []byte, state model.State, room int) (bytes int) {
	if t.misses < missesBefore {
		t.misses++
		return 0
	}
	added := slot{key: keyOf(cell), span: uint32(len(cell) + 1), state: state}
	if len(cell) > keyBytes {
		bytes, added.long = len(cell)+2*middleBytes, uint16(max(len(t.long), 1))
	}
	before := len(t.slots)
	switch {
	case bytes > room:
		return 0
	case t.slots != nil && t.slotOf(added.key).span == 0:
		*t.slotOf(added.key) = added
	case !t.rehash(added, min(maxSlots, before+(room-bytes)/slotBytes)):
		return 0
	}
	t.longest = max(t.longest, len(cell))
	if len(cell) > keyBytes {
		t.addMiddle(cell[8 : len(cell)-8])
	}
	return bytes + (len(t.slots)-before)*slotBytes
}

func (t *Table) addMiddle(text []byte) {
	if t.long == nil {
		t.long = []middle{{}}
	}
	m := middle{text: string(text)}
	m.mask = 1<<copy(m.front[:], text) - 1
	t.long = append(t.long, m)
}

// rehash seeks a multiplier, and if need be a larger table, that gives one more entry a slot of its own.
func (t *Table) rehash(added slot, mostSlots int) bool {
	if t.full || t.slots != nil && t.slotOf(added.key).mixed() == added.mixed() {
		return false
	}
	entries := append(make([]slot, 0, 16), added)
	for _, s := range t.slots {
		if s.span != 0 {
			entries = append(entries, s)
		}
	}
	multiplier := t.multiplier
	for size := max(8, len(t.slots)); size <= mostSlots; size *= 2 {
		shift := uint8(64 - bits.TrailingZeros(uint(size)))
		for range 32 {
			multiplier = (multiplier*goldenRatio + goldenRatio>>1) | 1
			if separates(entries, multiplier, shift) {
				t.slots, t.multiplier, t.shift = model.Resized(t.slots, size), multiplier, shift
				clear(t.slots)
				for _, s := range entries {
					*t.slotOf(s.key) = s
				}
				return true
			}
		}
	}
	t.full = true
	return false
}

func separates(entries []slot, multiplier uint64, shift uint8) bool {
	var taken [maxSlots / 64]uint64
	for i := range entries {
		at := entries[i].mixed() * multiplier >> shift
		if taken[at/64]&(1<<(at%64)) != 0 {
			return false
		}
		taken[at/64] |= 1 << (at % 64)
	}
	return true
}
