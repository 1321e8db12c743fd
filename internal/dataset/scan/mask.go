// Package scan cuts a stream of text into chunks, and finds bytes in them 64 at a time.
package scan

import (
	"encoding/binary"
	"math/bits"

	"github.com/bayesd/bayesd/internal/model"
)

// Mask has a bit per byte of some text: byte i is bit i%64 of word i/64.
type Mask []uint64

// ByteSet is a few ASCII bytes whose low four bits differ.
type ByteSet struct {
	byNibble [16]byte // each member at its low four bits, and 0xFF elsewhere
	members  string
}

// NewByteSet returns the set of the given bytes.
func NewByteSet(members string) *ByteSet {
	set := &ByteSet{members: members}
	model.Fill(set.byNibble[:], 0xFF)
	for _, member := range []byte(members) {
		set.byNibble[member&15] = member
	}
	return set
}

// Mark returns the mask of the members in padded text, reusing the memory of mask.
func (s *ByteSet) Mark(mask Mask, text []byte) Mask {
	mask = model.Resized(mask, (len(text)+63)/64)
	if len(mask) > 0 {
		markWords(mask, text[:len(mask)*64], s)
	}
	return mask.Cut(len(text))
}

// Cut shortens a mask to the first bytes of its text.
func (m Mask) Cut(size int) Mask {
	m = m[:(size+63)/64]
	if size > 0 {
		m[len(m)-1] &= ^uint64(0) >> (-size & 63)
	}
	return m
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// equalBytes sets the high bit of exactly those bytes of word that equal c.
func equalBytes(word uint64, c byte) uint64 {
	x := word ^ lowBits*uint64(c)
	return ^((x&^highBits + ^uint64(highBits)) | x) & highBits
}

func markWordsPortable(mask Mask, text []byte, set *ByteSet) {
	const gather = 0x0102040810204080 // moves the low bit of byte k to bit 56+k
	for i := range mask {
		var marks uint64
		for shift := 0; shift < 64; shift += 8 {
			word, found := binary.LittleEndian.Uint64(text[i*64+shift:]), uint64(0)
			for k := range len(set.members) {
				found |= equalBytes(word, set.members[k])
			}
			marks |= (found >> 7) * gather >> 56 << shift
		}
		mask[i] = marks
	}
}

// Count returns the number of set bits.
func (m Mask) Count() (count int) {
	for _, word := range m {
		count += bits.OnesCount64(word)
	}
	return count
}

// listSlack is how many elements listBits may overwrite after the last position.
const listSlack = 8

// AppendPositions appends the position of each set bit. There must be as many as count says.
func (m Mask) AppendPositions(dst []uint32, count int) []uint32 {
	used := len(dst)
	if room := used + count + listSlack; room > cap(dst) {
		dst = append(make([]uint32, 0, room+room/8), dst...)
	}
	if count <= len(m)/8 { // most words are empty, and are best skipped
		listBitsPortable(dst[used:cap(dst)], m)
	} else {
		listBits(dst[used:cap(dst)], m)
	}
	return dst[:used+count]
}

func listBitsPortable(dst []uint32, mask Mask) {
	count := 0
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			dst[count] = uint32(i*64 + bits.TrailingZeros64(word))
			count++
		}
	}
}

// LastBefore returns the position of the last set bit before the given one, or -1.
func (m Mask) LastBefore(end int) int {
	keep := ^uint64(0) >> (-end & 63)
	for i := (end+63)/64 - 1; i >= 0; i-- {
		if word := m[i] & keep; word != 0 {
			return i*64 + bits.Len64(word) - 1
		}
		keep = ^uint64(0)
	}
	return -1
}

// Inside marks each opening quote in a word, and the text up to its closing one.
// It goes on from the result for the word before, or from 0.
func Inside(quotes, before uint64) uint64 {
	quotes ^= quotes << 1
	quotes ^= quotes << 2
	quotes ^= quotes << 4
	quotes ^= quotes << 8
	quotes ^= quotes << 16
	quotes ^= quotes << 32
	return quotes ^ uint64(int64(before)>>63)
}
