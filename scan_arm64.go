//go:build !purego

package verge

import "github.com/verge/verge/core"

// nextWord is nextWordGo in NEON, which every arm64 CPU has.
//
//go:noescape
func nextWord(b *core.Bitmap, from uint) uint
