//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The loops are Table.findPortable, for tables whose spellings are up to some length.
// R8 counts up to zero, since SI and DI point past the rows and the states.
#define SETUP \
	MOVQ    t+0(FP), AX;               \
	MOVQ    Table_slots(AX), R9;      \
	MOVQ    Table_multiplier(AX), R10; \
	MOVBLZX Table_shift(AX), R11;     \
	MOVQ    text+8(FP), R12;           \
	MOVQ    bounds+16(FP), R13;        \
	MOVQ    rows+24(FP), SI;           \
	MOVQ    states+32(FP), DI;         \
	MOVQ    count+40(FP), R8;          \
	LEAQ    (SI)(R8*4), SI;            \
	LEAQ    (DI)(R8*2), DI;            \
	NEGQ    R8

// CELL gives the bound before the cell in BX, and its span in DX. It fetches the row's
// later columns too, since the processor follows no more than a few rows by itself.
#define CELL \
	MOVL       (SI)(R8*4), AX;   \
	MOVLQSX    (R13)(AX*4), BX;  \
	MOVL       4(R13)(AX*4), DX; \
	PREFETCHT0 64(R13)(AX*4);    \
	PREFETCHT0 96(R12)(BX*1);    \
	SUBL       BX, DX

// PROBE turns a mixed key in AX into its slot's offset in words, and compares the head in BX and the span.
#define PROBE \
	IMULQ R10, AX;                      \
	SHRXQ R11, AX, AX;                  \
	LEAQ  (AX)(AX*2), AX;               \
	CMPQ  BX, key_head(R9)(AX*8);   \
	JNE   done;                         \
	CMPL  DX, slot_span(R9)(AX*8);      \
	JNE   done

// TAIL gives the tail of a cell's key in CX and its length in bits in AX. Its flags say whether it has a tail. R14 is 0.
#define TAIL \
	LEAQ    -9(DX), CX;       \
	CMPL    DX, $9;           \
	CMOVQLS R14, CX;          \
	ADDQ    BX, CX;           \
	MOVQ    1(R12)(CX*1), CX; \
	ADDQ    DX, CX;           \
	CMPL    DX, $9;           \
	CMOVQLS R14, CX;          \
	LEAL    -8(DX*8), AX

// PROBE_WIDE is PROBE after TAIL, for a length of under 256 bits. R15 is the mixer.
#define PROBE_WIDE \
	BZHIQ AX, 1(R12)(BX*1), BX;   \
	MOVQ  CX, AX;                 \
	IMULQ R15, AX;                \
	ROLQ  $32, AX;                \
	ADDQ  BX, AX;                 \
	PROBE;                        \
	CMPQ  CX, key_tail(R9)(AX*8); \
	JNE   done

#define STORE \
	MOVWLZX slot_state(R9)(AX*8), AX; \
	MOVW    AX, (DI)(R8*2);           \
	INCQ    R8

// No spelling is longer than a word, so every tail is zero, and a longer cell fails on its span.
// func findNarrowBMI(t *Table, text *byte, bounds, rows *uint32, states *uint16, count int) int
TEXT ·findNarrowBMI(SB), NOSPLIT, $0-56
	SETUP
	PCALIGN $64

row:
	CELL
	LEAL  -8(DX*8), AX
	BZHIQ AX, 1(R12)(BX*1), BX
	MOVQ  BX, AX
	PROBE
	STORE
	JNZ   row

done:
	ADDQ count+40(FP), R8
	MOVQ R8, ret+48(FP)
	RET

// func findWideBMI(t *Table, text *byte, bounds, rows *uint32, states *uint16, count int) int
TEXT ·findWideBMI(SB), NOSPLIT, $0-56
	SETUP
	MOVQ    $const_tailMixer, R15
	XORL    R14, R14
	PCALIGN $64

row:
	CELL
	TAIL
	PROBE_WIDE
	STORE
	JNZ     row

done:
	ADDQ count+40(FP), R8
	MOVQ R8, ret+48(FP)
	RET

// The front of each spelling's middle is all of it.
// func findLongAVX2(t *Table, text *byte, bounds, rows *uint32, states *uint16, count int) int
TEXT ·findLongAVX2(SB), NOSPLIT, $16-56
	MOVQ    t+0(FP), AX
	MOVQ    Table_long(AX), AX
	MOVQ    AX, middles-8(SP)
	MOVQ    $64, wordBits-16(SP)
	SETUP
	MOVQ    $const_tailMixer, R15
	XORL    R14, R14
	PCALIGN $64

row:
	CELL
	VMOVDQU   9(R12)(BX*1), Y0
	TAIL
	CMOVLHI   wordBits-16(SP), AX
	PROBE_WIDE
	MOVWLZX   slot_long(R9)(AX*8), BX
	IMULQ     $middle__size, BX
	ADDQ      middles-8(SP), BX
	VPCMPEQB  middle_front(BX), Y0, Y0
	VPMOVMSKB Y0, CX
	ANDNL     middle_mask(BX), CX, CX
	JNZ       done
	STORE
	JNZ       row

done:
	VZEROUPPER
	ADDQ count+40(FP), R8
	MOVQ R8, ret+48(FP)
	RET
