//go:build !purego

package verge

import (
	"github.com/klauspost/cpuid/v2"

	"github.com/verge/verge/core"
)

var hasAVX2 = cpuid.CPU.Supports(cpuid.AVX2)

func nextWord(b *core.Bitmap, from uint) uint {
	if hasAVX2 {
		return nextWordAVX2(b, from)
	}
	return nextWordGo(b, from)
}

//go:noescape
func nextWordAVX2(b *core.Bitmap, from uint) uint
