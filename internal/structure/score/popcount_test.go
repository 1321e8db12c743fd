package score

import (
	"testing"

	"github.com/bayesd/bayesd/internal/nettest"
)

func TestBitsAreCountedByPlace(t *testing.T) {
	random, plane := nettest.Random(1), make([]uint64, 101)
	for row := range 100 {
		plane[row] = random.Uint64() | 1<<9 // a bit that fills its counters
	}
	for _, count := range []int{1, 14, 15, 16, 31, 254, 255, 256, 511, mostRowsAtOnce} {
		rows, want := make([]int32, count), [64]int32{}
		for i := range rows {
			rows[i] = random.Int32N(100)
			for bit := range want {
				want[bit] += int32(plane[rows[i]] >> placeOf(bit) & 1)
			}
		}
		var fastest, portable, sums [64]int32
		countBits(&fastest, &sums, plane, rows)
		countBitsPortable(&portable, &sums, plane, rows)
		for bit, n := range want {
			if fastest[bit] != n || portable[bit] != n || sums[bit] != 2*n {
				t.Fatalf("%d of %d rows have bit %d, not %d", n, count, bit, []int32{fastest[bit], portable[bit], sums[bit] / 2})
			}
		}
	}
}
