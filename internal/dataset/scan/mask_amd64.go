//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// markWords fills a mask that is not empty from 64 bytes of text per word.
func markWords(mask Mask, text []byte, set *ByteSet) {
	if hasVectors {
		markWordsAVX2(&mask[0], len(mask), &text[0], &set.byNibble)
	} else {
		markWordsPortable(mask, text, set)
	}
}

// listBits writes the position of each set bit of a mask that is not empty. dst needs room for listSlack more.
func listBits(dst []uint32, mask Mask) {
	if hasVectors {
		listBitsBMI(&dst[0], &mask[0], len(mask))
	} else {
		listBitsPortable(dst, mask)
	}
}

//go:noescape
func markWordsAVX2(mask *uint64, words int, text *byte, byNibble *[16]byte)

//go:noescape
func listBitsBMI(dst *uint32, mask *uint64, words int)
