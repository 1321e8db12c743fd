//go:build !purego

package score

import "golang.org/x/sys/cpu"

// countBits is countBitsPortable. There is at least one row.
func countBits(counts, sums *[64]int32, plane []uint64, rows []int32) {
	if cpu.X86.HasAVX2 {
		countBitsAVX2(counts, sums, plane, rows)
	} else {
		countBitsPortable(counts, sums, plane, rows)
	}
}

//go:noescape
func countBitsAVX2(counts, sums *[64]int32, plane []uint64, rows []int32)
