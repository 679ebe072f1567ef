package verge

import (
	"math/bits"

	"github.com/verge/verge/core"
)

// scan returns the first slot whose bit is set, going round the ring from the
// given slot.
func scan(b *core.Bitmaps, from core.Slot) (core.Slot, bool) {
	// Among dense timers the answer is in the first two words, and needs no call.
	if word := *b.Word(from) >> (from % 64); word != 0 {
		return from + core.Slot(bits.TrailingZeros64(word)), true
	}
	ring, i := b.Ring(from.Level()), uint(from/64+1)%core.RingWords
	if ring[i] == 0 {
		if i = nextWord(ring, i); i >= core.RingWords {
			return 0, false
		}
	}
	return from&^(core.RingLen-1) + core.Slot(i*64) + core.Slot(bits.TrailingZeros64(ring[i])), true
}

// nextWordGo returns the index of the first non-zero word, going round b from
// the given index, or RingWords if there is none. It is the twin of the assembly
// kernels.
func nextWordGo(b *core.Bitmap, from uint) uint {
	for i := from; i < from+core.RingWords; i++ {
		if b[i%core.RingWords] != 0 {
			return i % core.RingWords
		}
	}
	return core.RingWords
}
