package verge_test

import (
	"fmt"
	"math"
	"reflect"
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

func TestZeroWheelIsEmptyAndSaysToCallNew(t *testing.T) {
	w := new(verge.Wheel[int])
	wantPanic(t, "made by New", func() { w.Schedule(0, 0) })
	wantPanic(t, "made by New", func() { w.Set(0, 0, 0) })
	wantPanic(t, "made by New", func() { w.Grow(1) })
	w.Shrink()
	w.Clear()
	wantStale(t, w, 1<<32|1<<12)
	wantPass(t, w, endOfTime)
	wantLen(t, w, 0)
	_, hasNext := w.Next()
	_, hasEarliest := w.Earliest()
	if _, _, hasFirst := w.Peek(); hasNext || hasEarliest || hasFirst {
		t.Errorf("Next is %t, Earliest %t and Peek %t", hasNext, hasEarliest, hasFirst)
	}
}

// The copy is made by reflection, because go vet refuses a plain one.
func TestWheelMovedIntoAStructWorks(t *testing.T) {
	for _, n := range append([]int{0}, sizes...) {
		var holder struct{ w verge.Wheel[int] }
		original, _ := lineUp(n)
		reflect.ValueOf(&holder.w).Elem().Set(reflect.ValueOf(original).Elem())
		holder.w.Schedule(sec, n)
		wantPass(t, &holder.w, sec, upTo(n+1)...)
	}
}
