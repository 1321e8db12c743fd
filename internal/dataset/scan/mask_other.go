//go:build !amd64 || purego

package scan

func markWords(mask Mask, text []byte, set *ByteSet) { markWordsPortable(mask, text, set) }

func listBits(dst []uint32, mask Mask) { listBitsPortable(dst, mask) }
