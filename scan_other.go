//go:build purego || !(amd64 || arm64)

package verge

import "github.com/verge/verge/core"

func nextWord(b *core.Bitmap, from uint) uint { return nextWordGo(b, from) }
