package core

import "testing"

func TestEachSlotHasABitOfItsOwn(t *testing.T) {
	var b Bitmaps
	for s := range Slot(Levels * RingLen) {
		var want Bitmaps
		want.Ring(s.Level())[s%RingLen/64] = 1 << (s % 64)
		if b.Set(s); b != want || !b.Has(s) || b.Has(s^1) || *b.Word(s) != 1<<(s%64) {
			t.Fatalf("Set(%d) did not set that bit alone", s)
		}
		b.Set(s ^ 1)
		if b.Clear(s); b.Has(s) || !b.Has(s^1) {
			t.Fatalf("Clear(%d) did not clear that bit alone", s)
		}
		b.Clear(s ^ 1)
	}
}
