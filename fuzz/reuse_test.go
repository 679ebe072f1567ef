package fuzz

import (
	"flag"
	"testing"

	"github.com/verge/verge"
	"github.com/verge/verge/alloc"
)

var soak = flag.Duration("soak", 0, "run the long tests, with TestSoak under load for this long")

func needSoakFlag(t *testing.T) {
	t.Helper()
	if *soak <= 0 {
		t.Skip("a long test: run it with, for example, -soak=10m -timeout=20m")
	}
}

// A lone timer always gets the same place, until its block has had every generation.
func TestPlaceReusedPastItsLastGeneration(t *testing.T) {
	needSoakFlag(t)
	w := verge.New[uint64](0)
	first := w.Schedule(1, 0)
	id, usesOfFirst := first, uint64(0)
	for i := range uint64(1<<32 + 1000) {
		if alloc.ID(id).Index() == alloc.ID(first).Index() {
			usesOfFirst++
		}
		if !w.Cancel(id) {
			t.Fatalf("use %d, with ID %#x, is not pending", i, id)
		}
		if id = w.Schedule(1, i); id == 0 || w.Cancel(first) {
			t.Fatalf("use %d has ID %#x, and the stale %#x cancelled it", i+1, id, first)
		}
	}
	if usesOfFirst != alloc.LastWindow/2 {
		t.Errorf("the first place was used %d times, want once for each odd generation before the last window", usesOfFirst)
	}
	if err := w.Verify(); err != nil {
		t.Error(err)
	}
}
