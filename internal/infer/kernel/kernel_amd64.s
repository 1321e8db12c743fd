//go:build !purego

#include "textflag.h"

// The six kernels of kernel.go share one frame. Most runs are short, so each length below 8 has a loop without a
// branch in it. DI walks the tile and SI the place in the other array. FOUR, TWO and ONE handle that many numbers
// at a byte distance from both. BEGIN and END bracket a run of at least 4, and BEGIN1 and END1 a shorter one.
// There is always at least one offset.
#define KERNEL(BEGIN, END, BEGIN1, END1, FOUR, TWO, ONE) \
	MOVQ  tile_base+0(FP), DI     \
	MOVQ  other_base+24(FP), R8   \
	MOVQ  offsets_base+48(FP), R9 \
	MOVQ  offsets_len+56(FP), R10 \
	MOVQ  scale+72(FP), R11       \
	MOVQ  run+80(FP), R12         \
	LEAQ  (R9)(R10*4), R9         \
	NEGQ  R10                     \
	CMPQ  R12, $4                 \
	JGE   from4                   \
	CMPQ  R12, $2                 \
	JEQ   run2                    \
	JGT   run3                    \
run1:                             \
	PLACE; BEGIN1; ONE(0); END1; NEXT(8, run1)              \
run2:                                                       \
	PLACE; BEGIN1; TWO(0); END1; NEXT(16, run2)             \
run3:                                                       \
	PLACE; BEGIN1; TWO(0); ONE(16); END1; NEXT(24, run3)    \
from4:                            \
	CMPQ  R12, $8                 \
	JGE   from8                   \
	CMPQ  R12, $6                 \
	JEQ   run6                    \
	JGT   run7                    \
	CMPQ  R12, $5                 \
	JEQ   run5                    \
run4:                                                               \
	PLACE; BEGIN; FOUR(0); END; NEXT(32, run4)                      \
run5:                                                               \
	PLACE; BEGIN; FOUR(0); ONE(32); END; NEXT(40, run5)             \
run6:                                                               \
	PLACE; BEGIN; FOUR(0); TWO(32); END; NEXT(48, run6)             \
run7:                                                               \
	PLACE; BEGIN; FOUR(0); TWO(32); ONE(48); END; NEXT(56, run7)    \
from8:                            \
	MOVQ  R12, BX                 \
	SHRQ  $3, BX                  \
	TESTQ $2, R12                 \
	JNZ   rest2or3                \
	TESTQ $1, R12                 \
	JNZ   rest1                   \
rest0:                                                              \
	LONG(BEGIN, FOUR, rest0a, rest0b); END; NEXT(0, rest0)          \
rest1:                                                              \
	LONG(BEGIN, FOUR, rest1a, rest1b); ONE(0); END; NEXT(8, rest1)  \
rest2or3:                         \
	TESTQ $1, R12                 \
	JNZ   rest3                   \
rest2:                                                              \
	LONG(BEGIN, FOUR, rest2a, rest2b); TWO(0); END; NEXT(16, rest2) \
rest3:                                                              \
	LONG(BEGIN, FOUR, rest3a, rest3b); TWO(0); ONE(16); END; NEXT(24, rest3)

// LONG handles all groups of four in a run of at least 8.
#define LONG(BEGIN, FOUR, eight, done) \
	PLACE         \
	BEGIN         \
	MOVQ  BX, CX  \
eight:            \
	FOUR(0)       \
	FOUR(32)      \
	ADVANCE(64)   \
	DECQ  CX      \
	JNZ   eight   \
	TESTQ $4, R12 \
	JZ    done    \
	FOUR(0)       \
	ADVANCE(32)   \
done:             \
	NOP

#define PLACE MOVL (R9)(R10*4), SI; IMULQ R11, SI; LEAQ (R8)(SI*8), SI
#define NEXT(bytes, loop) ADDQ $bytes, DI; INCQ R10; JNZ loop; VZEROUPPER; RET
#define ADVANCE(n) ADDQ $n, DI; ADDQ $n, SI
#define NOTHING
#define BROADCAST VBROADCASTSD (SI), Y1

#define COPY4(at) VMOVUPD at(SI), Y0; VMOVUPD Y0, at(DI)
#define COPY2(at) VMOVUPD at(SI), X0; VMOVUPD X0, at(DI)
#define COPY1(at) VMOVSD at(SI), X0; VMOVSD X0, at(DI)

TEXT ·fillAlongAVX2(SB), NOSPLIT, $0-88
	KERNEL(NOTHING, NOTHING, NOTHING, NOTHING, COPY4, COPY2, COPY1)

#define SET4(at) VMOVUPD Y1, at(DI)
#define SET2(at) VMOVUPD X1, at(DI)
#define SET1(at) VMOVSD X1, at(DI)

TEXT ·fillAcrossAVX2(SB), NOSPLIT, $0-88
	KERNEL(BROADCAST, NOTHING, BROADCAST, NOTHING, SET4, SET2, SET1)

#define MUL4(at) VMOVUPD at(SI), Y0; VMULPD at(DI), Y0, Y0; VMOVUPD Y0, at(DI)
#define MUL2(at) VMOVUPD at(SI), X0; VMULPD at(DI), X0, X0; VMOVUPD X0, at(DI)
#define MUL1(at) VMOVSD at(SI), X0; VMULSD at(DI), X0, X0; VMOVSD X0, at(DI)

TEXT ·multiplyAlongAVX2(SB), NOSPLIT, $0-88
	KERNEL(NOTHING, NOTHING, NOTHING, NOTHING, MUL4, MUL2, MUL1)

#define SCALE4(at) VMULPD at(DI), Y1, Y0; VMOVUPD Y0, at(DI)
#define SCALE2(at) VMULPD at(DI), X1, X0; VMOVUPD X0, at(DI)
#define SCALE1(at) VMULSD at(DI), X1, X0; VMOVSD X0, at(DI)

TEXT ·multiplyAcrossAVX2(SB), NOSPLIT, $0-88
	KERNEL(BROADCAST, NOTHING, BROADCAST, NOTHING, SCALE4, SCALE2, SCALE1)

#define ADD4(at) VMOVUPD at(SI), Y0; VADDPD at(DI), Y0, Y0; VMOVUPD Y0, at(SI)
#define ADD2(at) VMOVUPD at(SI), X0; VADDPD at(DI), X0, X0; VMOVUPD X0, at(SI)
#define ADD1(at) VMOVSD at(SI), X0; VADDSD at(DI), X0, X0; VMOVSD X0, at(SI)

TEXT ·addAlongAVX2(SB), NOSPLIT, $0-88
	KERNEL(NOTHING, NOTHING, NOTHING, NOTHING, ADD4, ADD2, ADD1)

// Y1 and Y3 take turns to sum the groups of four, X2 sums the rest, and DX keeps the place. The
// number that is there comes last, so that the next run need not wait for this one.
#define START1 VXORPD X2, X2, X2; MOVQ SI, DX
#define START VXORPD Y1, Y1, Y1; VXORPD Y3, Y3, Y3; START1
#define SUM4(at) VADDPD at(DI), Y1, Y0; VMOVAPD Y3, Y1; VMOVAPD Y0, Y3
#define SUM2(at) VADDPD at(DI), X2, X2
#define SUM1(at) VADDSD at(DI), X2, X2
#define TOTAL1 VUNPCKHPD X2, X2, X0; VADDSD X0, X2, X2; VADDSD (DX), X2, X2; VMOVSD X2, (DX)
#define TOTAL VADDPD Y3, Y1, Y1; VEXTRACTF128 $1, Y1, X0; VADDPD X1, X2, X2; VADDPD X0, X2, X2; TOTAL1

TEXT ·addAcrossAVX2(SB), NOSPLIT, $0-88
	KERNEL(START, TOTAL, START1, TOTAL1, SUM4, SUM2, SUM1)
