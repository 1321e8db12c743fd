package score

// mostRowsAtOnce is as many batches of 16 rows as a byte can count.
const mostRowsAtOnce = 255 * 16

// placeOf returns where a plane's word holds a bit. It swaps the number of the byte
// with the place in the byte, which is the order in which the bits are counted.
func placeOf(bit int) int { return bit%8*8 + bit/8 }

// countBitsPortable adds to counts and to sums how many of the rows have each bit in plane,
// whose last word must be 0. It is a positional population count by carry-save adders
// (Klarqvist, Muła and Lemire, 2021).
func countBitsPortable(counts, sums *[64]int32, plane []uint64, rows []int32) {
	const lowBits = 0x0101010101010101
	var ones, twos, fours, eights uint64
	var sixteens [8]uint64 // byte j of sixteens[k] counts for bit 8k+j
	var padded [16]int32
	for len(rows) > 0 {
		r := &padded
		if len(rows) >= 16 {
			r, rows = (*[16]int32)(rows), rows[16:]
		} else {
			for i := copy(padded[:], rows); i < 16; i++ {
				padded[i] = int32(len(plane) - 1)
			}
			rows = nil
		}
		var twosA, twosB, foursA, foursB, eightsA, eightsB, carry uint64
		twosA, ones = fullAdder(ones, plane[r[0]], plane[r[1]])
		twosB, ones = fullAdder(ones, plane[r[2]], plane[r[3]])
		foursA, twos = fullAdder(twos, twosA, twosB)
		twosA, ones = fullAdder(ones, plane[r[4]], plane[r[5]])
		twosB, ones = fullAdder(ones, plane[r[6]], plane[r[7]])
		foursB, twos = fullAdder(twos, twosA, twosB)
		eightsA, fours = fullAdder(fours, foursA, foursB)
		twosA, ones = fullAdder(ones, plane[r[8]], plane[r[9]])
		twosB, ones = fullAdder(ones, plane[r[10]], plane[r[11]])
		foursA, twos = fullAdder(twos, twosA, twosB)
		twosA, ones = fullAdder(ones, plane[r[12]], plane[r[13]])
		twosB, ones = fullAdder(ones, plane[r[14]], plane[r[15]])
		foursB, twos = fullAdder(twos, twosA, twosB)
		eightsB, fours = fullAdder(fours, foursA, foursB)
		carry, eights = fullAdder(eights, eightsA, eightsB)
		sixteens[0] += carry & lowBits
		sixteens[1] += carry >> 1 & lowBits
		sixteens[2] += carry >> 2 & lowBits
		sixteens[3] += carry >> 3 & lowBits
		sixteens[4] += carry >> 4 & lowBits
		sixteens[5] += carry >> 5 & lowBits
		sixteens[6] += carry >> 6 & lowBits
		sixteens[7] += carry >> 7 & lowBits
	}
	for k, high := range &sixteens {
		low := ones>>k&lowBits | twos>>k&lowBits<<1 | fours>>k&lowBits<<2 | eights>>k&lowBits<<3
		const evenBytes = 0x00FF00FF00FF00FF
		even, odd := high&evenBytes<<4|low&evenBytes, high>>8&evenBytes<<4|low>>8&evenBytes
		add := func(bit int, lanes uint64) {
			counts[bit] += int32(uint16(lanes))
			sums[bit] += int32(uint16(lanes))
		}
		add(8*k, even)
		add(8*k+1, odd)
		add(8*k+2, even>>16)
		add(8*k+3, odd>>16)
		add(8*k+4, even>>32)
		add(8*k+5, odd>>32)
		add(8*k+6, even>>48)
		add(8*k+7, odd>>48)
	}
}

func fullAdder(a, b, c uint64) (carry, sum uint64) {
	either := b ^ c
	return b&c | a&either, a ^ either
}
