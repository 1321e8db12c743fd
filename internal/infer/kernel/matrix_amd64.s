//go:build !purego

#include "textflag.h"

// The two products of matrix.go share one loop, over 16 columns at a time and then 4.
// DI walks dst, and R8 the first row. R10 is the bytes of a row, and R11 those of dst that are left.
// AX walks the places, and BX counts them. FOLD adds, or takes the maximum. Y4 holds a number of the vector.
#define PRODUCT(FOLD) \
	MOVQ         dst_base+0(FP), DI     \
	MOVQ         vector_base+24(FP), R9 \
	MOVQ         vector_len+32(FP), R12 \
	MOVQ         matrices_base+48(FP), DX \
	MOVQ         places_base+72(FP), AX \
	MOVQ         places_len+80(FP), BX  \
	MOVQ         width+96(FP), R10      \
	SHLQ         $3, R10                \
matrix:                                 \
	MOVL         (AX), R8               \
	LEAQ         (DX)(R8*8), R8         \
	MOVQ         R10, R11               \
wide:                                   \
	CMPQ         R11, $128              \
	JLT          narrow                 \
	START                               \
	VXORPD       Y1, Y1, Y1             \
	VXORPD       Y2, Y2, Y2             \
	VXORPD       Y3, Y3, Y3             \
wideRow:                                \
	VBROADCASTSD (R9)(CX*8), Y4         \
	COLUMNS(FOLD, 0, Y0)                \
	COLUMNS(FOLD, 32, Y1)               \
	COLUMNS(FOLD, 64, Y2)               \
	COLUMNS(FOLD, 96, Y3)               \
	NEXT(wideRow)                       \
	VMOVUPD      Y1, 32(DI)             \
	VMOVUPD      Y2, 64(DI)             \
	VMOVUPD      Y3, 96(DI)             \
	FINISH(128)                         \
	JMP          wide                   \
narrow:                                 \
	TESTQ        R11, R11               \
	JZ           done                   \
	START                               \
narrowRow:                              \
	VBROADCASTSD (R9)(CX*8), Y4         \
	COLUMNS(FOLD, 0, Y0)                \
	NEXT(narrowRow)                     \
	FINISH(32)                          \
	JMP          narrow                 \
done:                                   \
	MOVQ         DI, R9                 \
	SUBQ         R10, R9                \
	ADDQ         $4, AX                 \
	DECQ         BX                     \
	JNZ          matrix                 \
	VZEROUPPER                          \
	RET

#define START MOVQ R8, SI; XORQ CX, CX; VXORPD Y0, Y0, Y0
#define COLUMNS(FOLD, at, Y) VMULPD at(SI), Y4, Y5; FOLD Y5, Y, Y
#define NEXT(label) ADDQ R10, SI; INCQ CX; CMPQ CX, R12; JLT label
#define FINISH(n) VMOVUPD Y0, (DI); ADDQ $n, DI; ADDQ $n, R8; SUBQ $n, R11

TEXT ·sumProductAVX2(SB), NOSPLIT, $0-104
	PRODUCT(VADDPD)

TEXT ·maxProductAVX2(SB), NOSPLIT, $0-104
	PRODUCT(VMAXPD)

// SI walks a matrix and R8 its sums. BX counts the places down, CX the rows, and AX the bytes of a row.
TEXT ·backwardAVX2(SB), NOSPLIT, $0-160
	MOVQ adjoint_base+0(FP), R11
	MOVQ spare_base+24(FP), DI
	MOVQ places_base+120(FP), DX
	MOVQ places_len+128(FP), BX
	MOVQ rows+144(FP), R12
	MOVQ width+152(FP), R10
	SHLQ $3, R10

matrix:
	DECQ  BX
	MOVQ  BX, R9
	IMULQ R10, R9
	ADDQ  vectors_base+48(FP), R9
	MOVL  (DX)(BX*4), SI
	SHLQ  $3, SI
	MOVQ  SI, R8
	ADDQ  matrices_base+72(FP), SI
	ADDQ  sums_base+96(FP), R8
	XORQ  CX, CX

row:
	VBROADCASTSD (R9)(CX*8), Y4
	VXORPD       Y0, Y0, Y0
	XORQ         AX, AX

columns:
	VMOVUPD (R11)(AX*1), Y1
	VMULPD  (SI)(AX*1), Y1, Y2
	VADDPD  Y2, Y0, Y0
	VMULPD  Y1, Y4, Y3
	VADDPD  (R8)(AX*1), Y3, Y3
	VMOVUPD Y3, (R8)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, R10
	JLT     columns

	VEXTRACTF128 $1, Y0, X1
	VADDPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VADDSD       X1, X0, X0
	VMOVSD       X0, (DI)(CX*8)
	ADDQ         R10, SI
	ADDQ         R10, R8
	INCQ         CX
	CMPQ         CX, R12
	JLT          row
	XCHGQ        R11, DI
	TESTQ        BX, BX
	JNZ          matrix
	VZEROUPPER
	RET
