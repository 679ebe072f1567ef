//go:build !purego

#include "textflag.h"

// The scan has no loop, because among sparse timers a loop's exit is a
// mispredicted branch. It compares all 64 words with zero, packs the answers into
// one 64-bit summary, rotates that to the starting word and counts zeros.

#define bitmap  SI
#define start   CX
#define summary AX
#define upper   DX
#define zero    Y0
#define order   Y1

// EMPTY8 leaves a 32-bit mask in Y for each of 8 words, all ones if it is zero.
#define EMPTY8(off, Y) \
	VPCMPEQQ  off(bitmap), zero, Y       \
	VPCMPEQQ  (off+32)(bitmap), zero, Y6 \
	VPACKSSDW Y6, Y, Y

// EMPTY32 sets bit i of R if word i of 32 is zero. Packing works within each
// 128-bit half, so the two halves are interleaved again at the end.
#define EMPTY32(off, R) \
	EMPTY8(off, Y2)          \
	EMPTY8((off+64), Y3)     \
	EMPTY8((off+128), Y4)    \
	EMPTY8((off+192), Y5)    \
	VPACKSSDW Y3, Y2, Y2     \
	VPACKSSDW Y5, Y4, Y4     \
	VPACKSSWB Y4, Y2, Y2     \
	VPERMQ    $0xd8, Y2, Y2  \
	VPSHUFB   order, Y2, Y2  \
	VPMOVMSKB Y2, R

DATA interleave<>+0(SB)/8, $0x0b0a030209080100
DATA interleave<>+8(SB)/8, $0x0f0e07060d0c0504
GLOBL interleave<>(SB), RODATA|NOPTR, $16

// func nextWord(b *core.Bitmap, from uint) uint
TEXT ·nextWord(SB), NOSPLIT, $0-24
	CMPB ·hasAVX2(SB), $0
	JNE  avx2
	JMP  ·nextWordGo(SB)

avx2:
	MOVQ           b+0(FP), bitmap
	MOVQ           from+8(FP), start
	VPXOR          zero, zero, zero
	VBROADCASTI128 interleave<>(SB), order
	EMPTY32(0, summary)
	EMPTY32(256, upper)
	VZEROUPPER

	SHLQ    $32, upper
	ORQ     upper, summary
	NOTQ    summary
	RORQ    start, summary
	BSFQ    summary, upper
	ADDQ    start, upper
	ANDQ    $63, upper
	MOVQ    $64, start
	TESTQ   summary, summary
	CMOVQEQ start, upper
	MOVQ    upper, ret+16(FP)
	RET
