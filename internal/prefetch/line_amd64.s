//go:build !purego

#include "textflag.h"

// func line(p unsafe.Pointer)
TEXT ·line(SB), NOSPLIT, $0-8
	MOVQ       p+0(FP), AX
	PREFETCHT0 (AX)
	RET

// func lines(ps []unsafe.Pointer)
TEXT ·lines(SB), NOSPLIT, $0-24
	MOVQ  ps_base+0(FP), SI
	MOVQ  ps_len+8(FP), CX
	TESTQ CX, CX
	JEQ   done

next:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	ADDQ       $8, SI
	DECQ       CX
	JNE        next

done:
	RET
