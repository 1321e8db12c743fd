//go:build !purego

#include "textflag.h"

// COLUMNS sums so many bytes of each row, which are CX bytes apart and end at R8, for as long as BX are left.
#define COLUMNS(bytes, MOVE, ADD, sum, again, rows, done, next) \
again:                 \
	CMPQ BX, $bytes    \
	JLT  next          \
	MOVE (SI), sum     \
	LEAQ (SI)(CX*1), DX \
	CMPQ DX, R8        \
	JCC  done          \
rows:                  \
	ADD  (DX), sum, sum \
	ADDQ CX, DX        \
	CMPQ DX, R8        \
	JCS  rows          \
done:                  \
	MOVE sum, (DI)     \
	ADDQ $bytes, SI    \
	ADDQ $bytes, DI    \
	SUBQ $bytes, BX    \
	JNZ  again         \
	VZEROUPPER         \
	RET

TEXT ·sumRowsAVX2(SB), NOSPLIT, $0-48
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ tile_base+24(FP), SI
	MOVQ tile_len+32(FP), R8
	LEAQ (SI)(R8*8), R8
	SHLQ $3, CX
	MOVQ CX, BX
	COLUMNS(32, VMOVUPD, VADDPD, Y0, four, rows4, done4, two)
	COLUMNS(16, VMOVUPD, VADDPD, X0, two, rows2, done2, one)
	COLUMNS(8, VMOVSD, VADDSD, X0, one, rows1, done1, end)

end:
	VZEROUPPER
	RET

TEXT ·divideAVX2(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         masses_base+24(FP), DX
	MOVQ         messages_base+48(FP), SI
	MOVQ         $0x01a56e1fc2f8f359, AX // 1e-300
	VMOVQ        AX, X2
	VBROADCASTSD X2, Y2
	SUBQ         $4, CX
	JLT          two

four:
	VADDPD  (SI), Y2, Y1
	VMOVUPD (DX), Y0
	VDIVPD  Y1, Y0, Y0
	VMOVUPD Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	ADDQ    $32, DX
	SUBQ    $4, CX
	JGE     four

two:
	TESTQ   $2, CX
	JZ      one
	VADDPD  (SI), X2, X1
	VMOVUPD (DX), X0
	VDIVPD  X1, X0, X0
	VMOVUPD X0, (DI)
	ADDQ    $16, SI
	ADDQ    $16, DI
	ADDQ    $16, DX

one:
	TESTQ  $1, CX
	JZ     end
	VADDSD (SI), X2, X1
	VMOVSD (DX), X0
	VDIVSD X1, X0, X0
	VMOVSD X0, (DI)

end:
	VZEROUPPER
	RET

// WEIGH handles the numbers from the column AX on. DI and SI are the row in dst and in the tile.
#define WEIGH(at, MOVE, MUL, ADD, x, sum) MOVE at(SI)(AX*8), x; MUL at(R8)(AX*8), x, x; MOVE x, at(DI)(AX*8); ADD x, sum, sum

TEXT ·weighRowsAVX2(SB), NOSPLIT, $0-120
	MOVQ dst_base+0(FP), DI
	MOVQ tile_base+24(FP), SI
	MOVQ weights_base+48(FP), R8
	MOVQ weights_len+56(FP), CX
	MOVQ totals_base+72(FP), R9
	MOVQ places_base+96(FP), R10
	MOVQ places_len+104(FP), R11
	MOVQ CX, BX
	ANDQ $-8, BX

row:
	XORL   AX, AX
	VXORPD Y1, Y1, Y1
	CMPQ   CX, $4
	JLT    two
	VXORPD Y2, Y2, Y2
	TESTQ  BX, BX
	JZ     four

eight:
	WEIGH(0, VMOVUPD, VMULPD, VADDPD, Y0, Y1)
	WEIGH(32, VMOVUPD, VMULPD, VADDPD, Y3, Y2)
	ADDQ  $8, AX
	CMPQ  AX, BX
	JLT   eight
	TESTQ $4, CX
	JZ    halve

four:
	WEIGH(0, VMOVUPD, VMULPD, VADDPD, Y0, Y1)
	ADDQ $4, AX

halve:
	VADDPD       Y2, Y1, Y1
	VEXTRACTF128 $1, Y1, X2
	VADDPD       X2, X1, X1

two:
	TESTQ $2, CX
	JZ    one
	WEIGH(0, VMOVUPD, VMULPD, VADDPD, X0, X1)
	ADDQ  $2, AX

one:
	TESTQ $1, CX
	JZ    total
	WEIGH(0, VMOVSD, VMULSD, VADDSD, X0, X1)

total:
	VUNPCKHPD X1, X1, X0
	VADDSD    X0, X1, X1
	MOVL      (R10), DX
	VADDSD    (R9)(DX*8), X1, X1
	VMOVSD    X1, (R9)(DX*8)
	LEAQ      (SI)(CX*8), SI
	LEAQ      (DI)(CX*8), DI
	ADDQ      $4, R10
	DECQ      R11
	JNZ       row
	VZEROUPPER
	RET
