package verge

import (
	"math/rand/v2"
	"testing"

	"github.com/verge/verge/core"
)

func TestKernelMatchesTwinOnEveryBit(t *testing.T) {
	var b core.Bitmap
	check := func(want uint) {
		t.Helper()
		for from := range uint(core.RingWords) {
			if kernel, twin := nextWord(&b, from), nextWordGo(&b, from); kernel != want || twin != want {
				t.Fatalf("from word %d of %x: kernel %d, twin %d, want %d", from, b, kernel, twin, want)
			}
		}
	}
	check(core.RingWords)
	for bit := range uint(core.RingLen) {
		b[bit/64] = 1 << (bit % 64)
		check(bit / 64)
		b[bit/64] = 0
	}
}

func TestScanFindsFirstSlotRoundTheRing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var b core.Bitmaps
		ring := core.Slot(rng.IntN(core.Levels)) * core.RingLen
		for range rng.IntN(1 << rng.IntN(10)) {
			b.Set(ring + core.Slot(rng.IntN(core.RingLen)))
		}
		from := core.Slot(rng.IntN(core.RingLen))
		want, wantOK := core.Slot(0), false
		for d := core.Slot(0); d < core.RingLen && !wantOK; d++ {
			if s := ring + (from+d)%core.RingLen; b.Has(s) {
				want, wantOK = s, true
			}
		}
		if got, ok := scan(&b, ring+from); got != want || ok != wantOK {
			t.Fatalf("scan from %d = %d, %t; want %d, %t", ring+from, got, ok, want, wantOK)
		}
	}
}
