//go:build !purego

#include "textflag.h"

// The six kernels of kernel.go share one loop. DI walks the tile and SI the
// place in the other array. FOUR, TWO and ONE handle that many numbers at a
// byte distance from both; BEGIN and END bracket a run. There is always at
// least one offset.
#define KERNEL(BEGIN, FOUR, TWO, ONE, END) \
	MOVQ    tile_base+0(FP), DI     \
	MOVQ    other_base+24(FP), R8   \
	MOVQ    offsets_base+48(FP), R9 \
	MOVQ    offsets_len+56(FP), R10 \
	MOVQ    scale+72(FP), R11       \
	MOVQ    run+80(FP), R12         \
	SHLQ    $3, R11                 \
	CMPQ    R12, $1                 \
	JEQ     singles                 \
runs:                               \
	PLACE                           \
	BEGIN                           \
	MOVQ    R12, CX                 \
	SHRQ    $3, CX                  \
	JZ      four                    \
eight:                              \
	FOUR(0)                         \
	FOUR(32)                        \
	ADVANCE(64)                     \
	DECQ    CX                      \
	JNZ     eight                   \
four:                               \
	TESTQ   $4, R12                 \
	JZ      two                     \
	FOUR(0)                         \
	ADVANCE(32)                     \
two:                                \
	TESTQ   $2, R12                 \
	JZ      one                     \
	TWO                             \
	ADVANCE(16)                     \
one:                                \
	TESTQ   $1, R12                 \
	JZ      end                     \
	ONE                             \
	ADDQ    $8, DI                  \
end:                                \
	END                             \
	DECQ    R10                     \
	JNZ     runs                    \
	VZEROUPPER                      \
	RET                             \
singles:                            \
	PLACE                           \
	BEGIN                           \
	ONE                             \
	END                             \
	ADDQ    $8, DI                  \
	DECQ    R10                     \
	JNZ     singles                 \
	VZEROUPPER                      \
	RET

#define PLACE MOVL (R9), SI; ADDQ $4, R9; IMULQ R11, SI; ADDQ R8, SI
#define ADVANCE(n) ADDQ $n, DI; ADDQ $n, SI
#define NOTHING
#define BROADCAST VBROADCASTSD (SI), Y1

#define COPY4(at) VMOVUPD at(SI), Y0; VMOVUPD Y0, at(DI)
#define COPY2 VMOVUPD (SI), X0; VMOVUPD X0, (DI)
#define COPY1 VMOVSD (SI), X0; VMOVSD X0, (DI)

TEXT ·fillAlongAVX2(SB), NOSPLIT, $0-88
	KERNEL(NOTHING, COPY4, COPY2, COPY1, NOTHING)

#define SET4(at) VMOVUPD Y1, at(DI)
#define SET2 VMOVUPD X1, (DI)
#define SET1 VMOVSD X1, (DI)

TEXT ·fillAcrossAVX2(SB), NOSPLIT, $0-88
	KERNEL(BROADCAST, SET4, SET2, SET1, NOTHING)

#define MUL4(at) VMOVUPD at(SI), Y0; VMULPD at(DI), Y0, Y0; VMOVUPD Y0, at(DI)
#define MUL2 VMOVUPD (SI), X0; VMULPD (DI), X0, X0; VMOVUPD X0, (DI)
#define MUL1 VMOVSD (SI), X0; VMULSD (DI), X0, X0; VMOVSD X0, (DI)

TEXT ·multiplyAlongAVX2(SB), NOSPLIT, $0-88
	KERNEL(NOTHING, MUL4, MUL2, MUL1, NOTHING)

#define SCALE4(at) VMULPD at(DI), Y1, Y0; VMOVUPD Y0, at(DI)
#define SCALE2 VMULPD (DI), X1, X0; VMOVUPD X0, (DI)
#define SCALE1 VMULSD (DI), X1, X0; VMOVSD X0, (DI)

TEXT ·multiplyAcrossAVX2(SB), NOSPLIT, $0-88
	KERNEL(BROADCAST, SCALE4, SCALE2, SCALE1, NOTHING)

#define ADD4(at) VMOVUPD at(SI), Y0; VADDPD at(DI), Y0, Y0; VMOVUPD Y0, at(SI)
#define ADD2 VMOVUPD (SI), X0; VADDPD (DI), X0, X0; VMOVUPD X0, (SI)
#define ADD1 VMOVSD (SI), X0; VADDSD (DI), X0, X0; VMOVSD X0, (SI)

TEXT ·addAlongAVX2(SB), NOSPLIT, $0-88
	KERNEL(NOTHING, ADD4, ADD2, ADD1, NOTHING)

// Y1 sums the groups of four, X2 the rest, and DX keeps the place.
#define START VXORPD Y1, Y1, Y1; VMOVSD (SI), X2; MOVQ SI, DX
#define SUM4(at) VADDPD at(DI), Y1, Y1
#define SUM2 VADDPD (DI), X2, X2
#define SUM1 VADDSD (DI), X2, X2
#define TOTAL \
	VEXTRACTF128 $1, Y1, X0 \
	VADDPD       X1, X2, X2 \
	VADDPD       X0, X2, X2 \
	VUNPCKHPD    X2, X2, X0 \
	VADDSD       X0, X2, X2 \
	VMOVSD       X2, (DX)

TEXT ·addAcrossAVX2(SB), NOSPLIT, $0-88
	KERNEL(START, SUM4, SUM2, SUM1, TOTAL)
