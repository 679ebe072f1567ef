//go:build !purego

#include "textflag.h"

// Both kernels read 16 words as eight NEON vectors. Neither branches on what it reads,
// because which word wins is as good as random. A mask is all ones or all zeros for
// each word.

// HIGHER sets the mask in vector d where vector n is more than vector m, unsigned. It
// is CMHI, which Go's assembler lacks.
#define HIGHER(m, n, d) WORD $(0x6ee03400 | (m)<<16 | (n)<<5 | (d))

#define words   R0
#define probe   R1
#define final   R2
#define ahead   R3
#define bits    R4
#define far     R5
#define weights V31 // 1, 2, 4, ... 128 in the bytes of each half

#define SET_WEIGHTS \
	MOVD $0x8040201008040201, bits \
	VDUP bits, weights.D2

// LOAD reads the words into V0 to V7.
#define LOAD \
	VLD1.P 64(words), [V0.D2, V1.D2, V2.D2, V3.D2] \
	VLD1   (words), [V4.D2, V5.D2, V6.D2, V7.D2]

// BITS packs the masks in V16 to V23 into 16 bits. It narrows each to a byte, gives
// each byte the weight of its bit, and adds neighbours three times.
#define BITS \
	VUZP1 V17.S4, V16.S4, V16.S4        \
	VUZP1 V19.S4, V18.S4, V18.S4        \
	VUZP1 V21.S4, V20.S4, V20.S4        \
	VUZP1 V23.S4, V22.S4, V22.S4        \
	VUZP1 V18.H8, V16.H8, V16.H8        \
	VUZP1 V22.H8, V20.H8, V20.H8        \
	VUZP1 V20.B16, V16.B16, V16.B16     \
	VAND  weights.B16, V16.B16, V16.B16 \
	VADDP V16.B16, V16.B16, V16.B16     \
	VADDP V16.B16, V16.B16, V16.B16     \
	VADDP V16.B16, V16.B16, V16.B16     \
	VMOV  V16.H[0], bits

// The layout of core.Probe.
#define probeAt   0
#define probeRest 8
#define probeFar  16
#define probeNear 18
#define probeSize 24

#define lanes V25
#define pair  V26 // 1 and 2: the bits of the first two lanes
#define never V27
#define limit V30

// KEEP leaves in AT the two deadlines that are both LATER and far, and never for the
// others. It then moves the next two lanes' bits to the bottom of lanes.
#define KEEP(AT, LATER) \
	VCMTST pair.D2, lanes.D2, V24.D2   \
	VAND   LATER.B16, V24.B16, V24.B16 \
	VBIF   V24.B16, never.B16, AT.B16  \
	VUSHR  $2, lanes.D2, lanes.D2

// MIN sets each lane of B to the lesser of A and B, whose numbers are a and b.
#define MIN(A, a, B, b) \
	HIGHER(a, b, 24) \
	VBIT V24.B16, A.B16, B.B16

// func split(probes []core.Probe, last uint64)
//
// For each block it compares the deadlines with last, and folds the later ones in half
// four times to find their least. It prefetches the deadlines eight blocks ahead.
TEXT ·split(SB), NOSPLIT, $0-32
	MOVD  probes_base+0(FP), probe
	MOVD  probes_len+8(FP), final
	CBZ   final, done
	SUB   $1, final
	MOVD  $probeSize, bits
	MADD  bits, probe, final, final
	MOVD  last+24(FP), bits
	VDUP  bits, limit.D2
	VCMEQ never.B16, never.B16, never.B16
	VMOVQ $1, $2, pair
	SET_WEIGHTS

block:
	ADD  $(8*probeSize), probe, ahead
	CMP  final, ahead
	CSEL HI, final, ahead, ahead
	MOVD probeAt(ahead), ahead
	PRFM (ahead), PLDL1KEEP
	PRFM 64(ahead), PLDL1KEEP

	MOVD  probeAt(probe), words
	MOVHU probeFar(probe), far
	VDUP  far, lanes.D2
	LOAD
	HIGHER(30, 0, 16)
	HIGHER(30, 1, 17)
	HIGHER(30, 2, 18)
	HIGHER(30, 3, 19)
	HIGHER(30, 4, 20)
	HIGHER(30, 5, 21)
	HIGHER(30, 6, 22)
	HIGHER(30, 7, 23)
	KEEP(V0, V16)
	KEEP(V1, V17)
	KEEP(V2, V18)
	KEEP(V3, V19)
	KEEP(V4, V20)
	KEEP(V5, V21)
	KEEP(V6, V22)
	KEEP(V7, V23)

	BITS
	BIC  bits, far, bits
	MOVH bits, probeNear(probe)

	MIN(V1, 1, V0, 0)
	MIN(V3, 3, V2, 2)
	MIN(V5, 5, V4, 4)
	MIN(V7, 7, V6, 6)
	MIN(V2, 2, V0, 0)
	MIN(V6, 6, V4, 4)
	MIN(V4, 4, V0, 0)
	VDUP V0.D[1], V1.D2
	MIN(V1, 1, V0, 0)
	VMOV V0.D[0], bits
	MOVD bits, probeRest(probe)

	ADD $probeSize, probe
	CMP final, probe
	BLS block

done:
	RET

// func scan(b *core.Bitmap) uint16
TEXT ·scan(SB), NOSPLIT, $0-10
	MOVD   b+0(FP), words
	SET_WEIGHTS
	LOAD
	VCMTST V0.D2, V0.D2, V16.D2
	VCMTST V1.D2, V1.D2, V17.D2
	VCMTST V2.D2, V2.D2, V18.D2
	VCMTST V3.D2, V3.D2, V19.D2
	VCMTST V4.D2, V4.D2, V20.D2
	VCMTST V5.D2, V5.D2, V21.D2
	VCMTST V6.D2, V6.D2, V22.D2
	VCMTST V7.D2, V7.D2, V23.D2
	BITS
	MOVH   bits, ret+8(FP)
	RET
