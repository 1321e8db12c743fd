//go:build !purego

#include "textflag.h"

DATA shifts<>+0(SB)/8, $0
DATA shifts<>+8(SB)/8, $1
DATA shifts<>+16(SB)/8, $2
DATA shifts<>+24(SB)/8, $3
GLOBL shifts<>(SB), RODATA, $32

// A row's word is shifted four ways, which gives each of its bits a nibble in Y0.
#define ADD_ROW(at) \
	MOVL         (4*at)(SI), AX \
	VPBROADCASTQ (R8)(AX*8), Y3 \
	VPSRLVQ      Y13, Y3, Y3    \
	VPAND        Y14, Y3, Y3    \
	VPADDB       Y3, Y0, Y0

#define ADD_FIVE_ROWS(at) ADD_ROW(at); ADD_ROW((at+1)); ADD_ROW((at+2)); ADD_ROW((at+3)); ADD_ROW((at+4))

// After at most 15 rows the nibbles go to bytes, in Y1 and Y2.
#define EMPTY_NIBBLES \
	VPAND  Y15, Y0, Y3 \
	VPADDB Y3, Y1, Y1  \
	VPSRLQ $4, Y0, Y0  \
	VPAND  Y15, Y0, Y0 \
	VPADDB Y0, Y2, Y2  \
	VPXOR  Y0, Y0, Y0

// After at most 255 rows the bytes go to the counts and the sums.
#define EMPTY_EIGHT(at) \
	VPMOVZXBD (at)(SP), Y3       \
	VPADDD    (4*at)(DI), Y3, Y4 \
	VMOVDQU   Y4, (4*at)(DI)     \
	VPADDD    (4*at)(DX), Y3, Y4 \
	VMOVDQU   Y4, (4*at)(DX)

#define REPEATED(octet, Y) MOVL $octet, AX; VMOVD AX, X3; VPBROADCASTB X3, Y

TEXT ·countBitsAVX2(SB), NOSPLIT, $64-64
	MOVQ    counts+0(FP), DI
	MOVQ    sums+8(FP), DX
	MOVQ    plane_base+16(FP), R8
	MOVQ    rows_base+40(FP), SI
	MOVQ    rows_len+48(FP), BX
	VMOVDQU shifts<>(SB), Y13
	REPEATED(0x11, Y14)
	REPEATED(0x0f, Y15)
	VPXOR   Y0, Y0, Y0

bytes:
	MOVL    $255, CX
	CMPQ    BX, CX
	CMOVQLT BX, CX
	SUBQ    CX, BX
	VPXOR   Y1, Y1, Y1
	VPXOR   Y2, Y2, Y2

nibbles:
	CMPQ CX, $15
	JLT  rest
	ADD_FIVE_ROWS(0)
	ADD_FIVE_ROWS(5)
	ADD_FIVE_ROWS(10)
	EMPTY_NIBBLES
	ADDQ $60, SI
	SUBQ $15, CX
	JMP  nibbles

row:
	ADD_ROW(0)
	ADDQ $4, SI

rest:
	DECQ    CX
	JGE     row
	EMPTY_NIBBLES
	VMOVDQU Y1, (SP)
	VMOVDQU Y2, 32(SP)
	EMPTY_EIGHT(0)
	EMPTY_EIGHT(8)
	EMPTY_EIGHT(16)
	EMPTY_EIGHT(24)
	EMPTY_EIGHT(32)
	EMPTY_EIGHT(40)
	EMPTY_EIGHT(48)
	EMPTY_EIGHT(56)
	TESTQ   BX, BX
	JNZ     bytes
	VZEROUPPER
	RET
