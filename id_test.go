package verge_test

import (
	"math"
	"testing"

	"github.com/verge/verge"
)

func wantStale(t *testing.T, w *verge.Wheel[int], id verge.ID) {
	t.Helper()
	at, hasDeadline := w.Deadline(id)
	v, hasValue := w.Value(id)
	if at != 0 || v != 0 || hasDeadline || hasValue || w.Reset(id, 0) || w.Cancel(id) {
		t.Fatalf("ID %#x is taken for a pending timer", id)
	}
}

func TestStaleIDTouchesNothing(t *testing.T) {
	const n = 10_000
	for name, end := range map[string]func(*verge.Wheel[int], []verge.ID){
		"fired": func(w *verge.Wheel[int], _ []verge.ID) {
			for range w.Expired(sec) {
			}
		},
		"cancelled": func(w *verge.Wheel[int], ids []verge.ID) {
			for _, id := range ids {
				w.Cancel(id)
			}
		},
		"cleared": func(w *verge.Wheel[int], _ []verge.ID) { w.Clear() },
		"shrunk":  func(w *verge.Wheel[int], _ []verge.ID) { w.Clear(); w.Shrink() },
	} {
		t.Run(name, func(t *testing.T) {
			w, ids := lineUp(n)
			end(w, ids)
			for _, id := range ids {
				wantStale(t, w, id)
			}
			for i := range n { // in the same places
				w.Schedule(day, i)
			}
			for _, id := range ids {
				wantStale(t, w, id)
			}
			wantPass(t, w, day-1)
			wantPass(t, w, day, upTo(n)...)
		})
	}
}

func TestIDsStayNewWhenOnePlaceIsUsedAgainAndAgain(t *testing.T) {
	w := verge.New[int](0)
	w.Schedule(day, -1)
	id := w.Schedule(sec, 0)
	var stale []verge.ID
	for i := range 600 {
		w.Cancel(id)
		stale = append(stale, id)
		id = w.Schedule(sec, i)
		for _, old := range stale {
			wantStale(t, w, old)
		}
	}
	wantPass(t, w, day, 599, -1)
}

func TestMadeUpIDsAreStale(t *testing.T) {
	w, ids := lineUp(1)
	for _, id := range []verge.ID{0, 1, 1 << 32, math.MaxUint32, math.MaxUint64, ids[0] + 1} {
		wantStale(t, w, id)
	}
	for bit := range 64 {
		wantStale(t, w, ids[0]^1<<bit)
	}
	wantPass(t, w, sec, 0)
}

func TestForeignIDsCorruptNothing(t *testing.T) {
	_, foreign := lineUp(20_000)
	w, _ := lineUp(5000)
	left := w.Len()
	for i, id := range foreign {
		if w.Reset(id, day); i%2 == 0 && w.Cancel(id) {
			left--
		}
	}
	wantLen(t, w, left)
}
