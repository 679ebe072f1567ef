//go:build !purego

#include "textflag.h"

// Both kernels read 16 words as four AVX2 vectors. Neither branches on what it reads,
// because which word wins is as good as random.

// BITS packs the masks in Y0 to Y3, all ones or all zeros for each word, into 16 bits
// of R. Packing works within each 128-bit half, so the halves are interleaved again.
#define BITS(R) \
	VPACKSSDW    Y1, Y0, Y0 \
	VPACKSSDW    Y3, Y2, Y2 \
	VPACKSSDW    Y2, Y0, Y0 \
	VEXTRACTI128 $1, Y0, X1 \
	VPUNPCKHDQ   X1, X0, X2 \
	VPUNPCKLDQ   X1, X0, X0 \
	VPACKSSWB    X2, X0, X0 \
	VPMOVMSKB    X0, R

// toSign has, for each of the first four lanes, the shift that moves its bit of a mask
// to the sign.
DATA toSign<>+0(SB)/8, $63
DATA toSign<>+8(SB)/8, $62
DATA toSign<>+16(SB)/8, $61
DATA toSign<>+24(SB)/8, $60
GLOBL toSign<>(SB), RODATA|NOPTR, $32

// The layout of core.Probe.
#define probeAt   0
#define probeRest 8
#define probeFar  16
#define probeNear 18
#define probeSize 24

#define words   SI
#define probe   DI
#define final   R8
#define ahead   R9
#define far     Y8
#define never   Y9
#define signBit Y10
#define limit   Y11
#define shifts  Y12

// LOAD reads four deadlines. It sets LATER where they are after the limit, and leaves
// in REST those that are also far, and never for the others. AVX2 compares only signed
// numbers, so every time has its top bit flipped. It then moves the next four lanes'
// bits to the signs of far.
#define LOAD(off, LATER, REST) \
	VPXOR     off(words), signBit, REST \
	VPCMPGTQ  limit, REST, LATER        \
	VPSLLVQ   shifts, far, Y13          \
	VPAND     LATER, Y13, Y13           \
	VBLENDVPD Y13, REST, never, REST    \
	VPSRLQ    $4, far, far

// MIN sets each lane of B to the lesser of A and B.
#define MIN(A, B) \
	VPCMPGTQ  A, B, Y13 \
	VBLENDVPD Y13, A, B, B

// func split(probes []core.Probe, last uint64)
//
// For each block it compares the deadlines with last, and folds the later ones in half
// four times to find their least. It prefetches the deadlines eight blocks ahead.
TEXT ·split(SB), NOSPLIT, $0-32
	MOVQ         probes_base+0(FP), probe
	MOVQ         probes_len+8(FP), final
	SUBQ         $1, final
	JCS          done
	IMULQ        $probeSize, final
	ADDQ         probe, final
	VPCMPEQQ     never, never, never
	VPSLLQ       $63, never, signBit
	VPXOR        signBit, never, never
	MOVQ         last+24(FP), AX
	VMOVQ        AX, X11
	VPBROADCASTQ X11, limit
	VPXOR        signBit, limit, limit
	VMOVDQU      toSign<>(SB), shifts

block:
	LEAQ       8*probeSize(probe), ahead
	CMPQ       ahead, final
	CMOVQHI    final, ahead
	MOVQ       probeAt(ahead), ahead
	PREFETCHT0 (ahead)
	PREFETCHT0 64(ahead)

	MOVQ         probeAt(probe), words
	VPBROADCASTW probeFar(probe), far
	LOAD(0, Y0, Y4)
	LOAD(32, Y1, Y5)
	LOAD(64, Y2, Y6)
	LOAD(96, Y3, Y7)

	BITS(AX)
	NOTL AX
	ANDW probeFar(probe), AX
	MOVW AX, probeNear(probe)

	MIN(Y5, Y4)
	MIN(Y7, Y6)
	MIN(Y6, Y4)
	VPERM2I128 $1, Y4, Y4, Y5
	MIN(Y5, Y4)
	VPSHUFD    $0x4e, Y4, Y5
	MIN(Y5, Y4)
	VPXOR      signBit, Y4, Y4
	VMOVQ      X4, probeRest(probe)

	ADDQ $probeSize, probe
	CMPQ probe, final
	JLS  block
	VZEROUPPER

done:
	RET

// func scan(b *core.Bitmap) uint16
TEXT ·scan(SB), NOSPLIT, $0-10
	MOVQ     b+0(FP), words
	VPXOR    Y4, Y4, Y4
	VPCMPEQQ 0(words), Y4, Y0
	VPCMPEQQ 32(words), Y4, Y1
	VPCMPEQQ 64(words), Y4, Y2
	VPCMPEQQ 96(words), Y4, Y3
	BITS(AX)
	NOTL     AX
	MOVW     AX, ret+8(FP)
	VZEROUPPER
	RET
