package core

import (
	"math/rand/v2"
	"testing"
)

func TestFirstGoesRoundOneRing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var set slotSet
		for range rng.IntN(1 << rng.IntN(12)) {
			set.add(slot(rng.IntN(levels * ringLen)))
			set.remove(slot(rng.IntN(levels * ringLen)))
		}
		ring, from := slot(rng.IntN(levels)*ringLen), slot(rng.IntN(ringLen))
		want, wantOK := slot(0), false
		for d := slot(0); d < ringLen && !wantOK; d++ {
			if s := ring + (from+d)%ringLen; set.has(s) {
				want, wantOK = s, true
			}
		}
		if got, ok := set.first(ring+from, scanGo); got != want || ok != wantOK {
			t.Fatalf("first from %d = %d, %t; want %d, %t", ring+from, got, ok, want, wantOK)
		}
	}
}
