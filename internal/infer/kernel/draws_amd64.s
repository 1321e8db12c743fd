//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// A slot is eight registers, Y0 to Y7.
#define EACH(DO) DO(0, Y0); DO(32, Y1); DO(64, Y2); DO(96, Y3); DO(128, Y4); DO(160, Y5); DO(192, Y6); DO(224, Y7)

#define SET(at, Y) VMOVAPD Y8, Y
#define MULTIPLY(at, Y) VMULPD at(AX), Y, Y
#define ADD_TO(at, Y) VADDPD at(AX), Y, Y9; VMOVUPD Y9, at(AX)

// SLOT points AX at the slot that element CX of a list names.
#define SLOT(list) MOVL (list)(CX*4), AX; SHLQ $8, AX; ADDQ DI, AX; INCQ CX

TEXT ·addProductsAVX2(SB), NOSPLIT, $0-32
	MOVQ values_base+0(FP), DI
	MOVQ terms+24(FP), AX
	MOVQ Terms_Weights(AX), SI
	MOVQ (Terms_Weights+8)(AX), BX
	MOVQ Terms_Factors(AX), R8
	MOVQ Terms_Sums(AX), R9
	MOVQ Terms_Stride(AX), R10
	MOVQ Terms_FactorCount(AX), R11
	MOVQ Terms_SumCount(AX), R12

term:
	VBROADCASTSD (SI), Y8
	EACH(SET)
	XORL         CX, CX
	TESTQ        R11, R11
	JZ           sum

factor:
	SLOT(R8)
	EACH(MULTIPLY)
	CMPQ CX, R11
	JLT  factor
	XORL CX, CX

sum:
	SLOT(R9)
	EACH(ADD_TO)
	CMPQ CX, R12
	JLT  sum
	LEAQ (R8)(R10*4), R8
	LEAQ (R9)(R10*4), R9
	ADDQ $8, SI
	DECQ BX
	JNZ  term
	VZEROUPPER
	RET

#define CONSTANT(bits, Y) MOVQ $bits, AX; VMOVQ AX, X9; VBROADCASTSD X9, Y

// Y10 is 1. Y11 and Y12 are the root's origin and scale, and then Y11 to Y14 the sums of the powers.
#define SUMMARISE(at, Y) \
	VMOVUPD at(SI), Y                        \
	VMINPD  (Summary_Least+at)(DI), Y, Y9    \
	VMOVUPD Y9, (Summary_Least+at)(DI)       \
	VMAXPD  (Summary_Greatest+at)(DI), Y, Y9 \
	VMOVUPD Y9, (Summary_Greatest+at)(DI)    \
	VSUBPD  Y11, Y, Y                        \
	VMULPD  Y12, Y, Y                        \
	VSQRTPD Y, Y

#define ROOT(at, Y) VSQRTPD Y, Y; VSUBPD Y10, Y, Y

#define ADD_POWERS(at, Y) \
	VADDPD Y, Y11, Y11  \
	VMULPD Y, Y, Y8     \
	VADDPD Y8, Y12, Y12 \
	VMULPD Y, Y8, Y8    \
	VADDPD Y8, Y13, Y13 \
	VMULPD Y, Y8, Y8    \
	VADDPD Y8, Y14, Y14

#define EACH_POWER(DO) DO(0, Y11); DO(32, Y12); DO(64, Y13); DO(96, Y14)
#define LOAD_POWER(at, Y) VMOVUPD (Summary_Powers+at)(DI), Y
#define STORE_POWER(at, Y) VMOVUPD Y, (Summary_Powers+at)(DI)

TEXT ·summariseAVX2(SB), NOSPLIT, $0-72
	MOVQ summaries_base+0(FP), DI
	MOVQ roots_base+24(FP), BX
	MOVQ slots_base+48(FP), SI
	MOVQ slots_len+56(FP), CX
	CONSTANT(0x3ff0000000000000, Y10)

slot:
	VBROADCASTSD Root_Origin(BX), Y11
	VBROADCASTSD Root_Scale(BX), Y12
	EACH(SUMMARISE)
	EACH(ROOT)
	EACH_POWER(LOAD_POWER)
	EACH(ADD_POWERS)
	EACH_POWER(STORE_POWER)
	ADDQ         $Summary__size, DI
	ADDQ         $Root__size, BX
	ADDQ         $256, SI
	SUBQ         $const_Draws, CX
	JGT          slot
	VZEROUPPER
	RET

#define ZERO(at, Y) VXORPD Y, Y, Y
#define ADD_SHARE(at, Y) VMULPD at(AX), Y8, Y9; VADDPD Y9, Y, Y
#define INVERT(at, Y) VDIVPD Y, Y10, Y
#define SCALE(at, Y) VMULPD at(AX), Y, Y9; VMOVUPD Y9, at(DI)

// VARIATES points AX at those of start number CX, as VariateAt does.
#define VARIATES \
	MOVL    (R9)(CX*4), AX  \
	LEAL    (AX)(R12*1), DX \
	MOVBLZX DX, DX          \
	SHRL    $8, AX          \
	ADDL    DX, AX          \
	LEAQ    (SI)(AX*8), AX  \
	INCQ    CX

TEXT ·dirichletAVX2(SB), NOSPLIT, $0-128
	MOVQ dst_base+0(FP), DI
	MOVQ variates_base+24(FP), SI
	MOVQ shares_base+48(FP), R8
	MOVQ starts_base+72(FP), R9
	MOVQ rows_base+96(FP), R10
	MOVQ rows_len+104(FP), R11
	MOVQ turn+120(FP), R12
	CONSTANT(0x3ff0000000000000, Y10) // 1

row:
	MOVL (R10), BX
	XORL CX, CX
	EACH(ZERO)

total:
	VBROADCASTSD (R8)(CX*8), Y8
	VARIATES
	EACH(ADD_SHARE)
	CMPQ         CX, BX
	JLE          total
	EACH(INVERT)
	XORL         CX, CX

cell:
	VARIATES
	EACH(SCALE)
	ADDQ $256, DI
	CMPQ CX, BX
	JLT  cell
	LEAQ 8(R8)(BX*8), R8
	LEAQ 4(R9)(BX*4), R9
	ADDQ $4, R10
	DECQ R11
	JNZ  row
	VZEROUPPER
	RET
