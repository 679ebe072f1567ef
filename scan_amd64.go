//go:build !purego

package verge

import (
	"github.com/klauspost/cpuid/v2"

	"github.com/verge/verge/core"
)

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2) //nolint:unused // the assembly reads it

// nextWord is nextWordGo in AVX2. Without that it jumps to nextWordGo.
//
//go:noescape
func nextWord(b *core.Bitmap, from uint) uint
