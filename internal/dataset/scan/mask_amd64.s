//go:build !purego

#include "textflag.h"

// A byte is a member if looking up its low four bits gives the byte itself.
// func markWordsAVX2(mask *uint64, words int, text *byte, byNibble *[16]byte)
TEXT ·markWordsAVX2(SB), NOSPLIT, $0-32
	MOVQ           mask+0(FP), DI
	MOVQ           words+8(FP), CX
	MOVQ           text+16(FP), SI
	MOVQ           byNibble+24(FP), AX
	VBROADCASTI128 (AX), Y0

word:
	VMOVDQU   (SI), Y1
	VMOVDQU   32(SI), Y2
	VPSHUFB   Y1, Y0, Y3
	VPSHUFB   Y2, Y0, Y4
	VPCMPEQB  Y1, Y3, Y3
	VPCMPEQB  Y2, Y4, Y4
	VPMOVMSKB Y3, AX
	VPMOVMSKB Y4, BX
	MOVL      AX, (DI)
	MOVL      BX, 4(DI)
	ADDQ      $64, SI
	ADDQ      $8, DI
	DECQ      CX
	JNZ       word
	VZEROUPPER
	RET

// NEXT stores the position of the lowest bit of AX, and clears that bit.
#define NEXT(offset) \
	TZCNTQ AX, BX;     \
	ADDL   DX, BX;     \
	BLSRQ  AX, AX;     \
	MOVL   BX, offset(DI)

// Positions are stored in groups, past the last bit if need be, which spares a
// branch per bit (Langdale and Lemire, "Parsing gigabytes of JSON per second").
// func listBitsBMI(dst *uint32, mask *uint64, words int)
TEXT ·listBitsBMI(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ mask+8(FP), SI
	MOVQ words+16(FP), CX
	XORL DX, DX

word:
	MOVQ    (SI), AX
	POPCNTQ AX, R8
	LEAQ    (DI)(R8*4), R9
	NEXT(0)
	NEXT(4)
	CMPQ    R8, $2
	JLE     done

group:
	NEXT(8)
	NEXT(12)
	NEXT(16)
	NEXT(20)
	NEXT(24)
	NEXT(28)
	ADDQ  $24, DI
	TESTQ AX, AX
	JNZ   group

done:
	MOVQ R9, DI
	ADDL $64, DX
	ADDQ $8, SI
	DECQ CX
	JNZ  word
	RET
