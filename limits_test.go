package verge_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/verge/verge"
)

func TestFullWheelRefusesAndCarriesOn(t *testing.T) {
	const limit = 5000
	w := verge.NewLimited[int](0, limit)
	var last verge.ID
	for i := range limit {
		last = w.Schedule(sec, i)
	}
	wantPanic(t, "at most 5000", func() { w.Schedule(0, -1) })
	wantPanic(t, "at most 5000", func() { w.Set(0, 0, -1) })
	wantLen(t, w, limit)

	w.Cancel(w.Set(last, day, -1))
	w.Schedule(sec, limit-1)
	wantPass(t, w, day, upTo(limit)...)
}

func TestGrowRefusesImpossibleCounts(t *testing.T) {
	w, _ := lineUp(1)
	wantPanic(t, "negative", func() { w.Grow(-1) })
	for _, n := range []int{verge.MaxTimers, math.MaxInt} {
		wantPanic(t, fmt.Sprint("at most ", verge.MaxTimers), func() { w.Grow(n) })
	}
	w.Grow(0)
	wantPass(t, w, sec, 0)
}

func TestZeroWheelSaysToCallNew(t *testing.T) {
	wantPanic(t, "made by New", func() { new(verge.Wheel[int]).Schedule(0, 0) })
}
