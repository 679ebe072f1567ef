package verge

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/verge/verge/core"
)

// FuzzScan compares the assembly kernel with its Go twin. It is here and not with
// the other targets in package fuzz, because neither is exported.
//
// The bitmap's words repeat the pattern, and only those in the mask are kept. The
// rings on either side are full, so a kernel that reads past its own is caught.
func FuzzScan(f *testing.F) {
	f.Add(uint8(0), uint64(0), []byte{})
	f.Add(uint8(63), uint64(1), []byte{0x80})
	f.Add(uint8(9), uint64(1<<8|1<<40), []byte{0, 0, 0, 0, 0, 0, 0, 1})
	f.Add(uint8(33), uint64(math.MaxUint64), append(make([]byte, 100), 0xff))
	f.Fuzz(func(t *testing.T, start uint8, mask uint64, pattern []byte) {
		var raw [core.RingWords * 8]byte
		for i := 0; i < len(raw) && len(pattern) > 0; i += len(pattern) {
			copy(raw[i:], pattern)
		}
		var rings [3]core.Bitmap
		for i := range core.RingWords {
			rings[0][i], rings[2][i] = math.MaxUint64, math.MaxUint64
			rings[1][i] = binary.LittleEndian.Uint64(raw[8*i:]) * (mask >> i & 1)
		}
		b, from := &rings[1], uint(start)%core.RingWords
		if kernel, twin := nextWord(b, from), nextWordGo(b, from); kernel != twin {
			t.Fatalf("from word %d of %x: kernel %d, twin %d", from, *b, kernel, twin)
		}
	})
}
