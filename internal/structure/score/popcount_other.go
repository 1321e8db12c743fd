//go:build !amd64 || purego

package score

func countBits(counts, sums *[64]int32, plane []uint64, rows []int32) {
	countBitsPortable(counts, sums, plane, rows)
}
