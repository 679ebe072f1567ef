//go:build !purego

#include "textflag.h"

// The scan has no loop, because among sparse timers a loop's exit is a
// mispredicted branch. It tests all 64 words, narrows each answer to a byte, gives
// each byte the weight of its bit, and adds neighbours until one 64-bit summary is
// left. It rotates that to the starting word and counts zeros.

#define bitmap  R0
#define start   R1
#define summary R2
#define index   R3
#define weights V31

// USED8 loads the next 8 words and leaves a 16-bit mask in V for each, all ones
// unless it is zero.
#define USED8(V) \
	VLD1.P 64(bitmap), [V0.D2, V1.D2, V2.D2, V3.D2] \
	VCMTST V0.D2, V0.D2, V0.D2                      \
	VCMTST V1.D2, V1.D2, V1.D2                      \
	VCMTST V2.D2, V2.D2, V2.D2                      \
	VCMTST V3.D2, V3.D2, V3.D2                      \
	VUZP1  V1.S4, V0.S4, V0.S4                      \
	VUZP1  V3.S4, V2.S4, V2.S4                      \
	VUZP1  V2.H8, V0.H8, V.H8

// USED16 leaves a byte in V for each of the next 16 words: its weight, or zero.
#define USED16(V) \
	USED8(V4)                   \
	USED8(V5)                   \
	VUZP1 V5.B16, V4.B16, V.B16 \
	VAND  weights.B16, V.B16, V.B16

// func nextWord(b *core.Bitmap, from uint) uint
TEXT ·nextWord(SB), NOSPLIT, $0-24
	MOVD b+0(FP), bitmap
	MOVD from+8(FP), start
	MOVD $0x8040201008040201, summary
	VDUP summary, weights.D2
	USED16(V16)
	USED16(V17)
	USED16(V18)
	USED16(V19)

	VADDP V17.B16, V16.B16, V16.B16
	VADDP V19.B16, V18.B16, V18.B16
	VADDP V18.B16, V16.B16, V16.B16
	VADDP V16.B16, V16.B16, V16.B16
	VMOV  V16.D[0], summary

	ROR  start, summary, summary
	RBIT summary, index
	CLZ  index, index
	ADD  start, index, index
	AND  $63, index, index
	MOVD $64, start
	CMP  $0, summary
	CSEL EQ, start, index, index
	MOVD index, ret+16(FP)
	RET
