package verge_test

import (
	"slices"
	"testing"

	"github.com/verge/verge"
)

// A postponed timer stays in its slot, and a large wheel notes resets in a journal
// and applies them later. No call may show either.

func TestPostponedTiesCanBeBroughtForwardOnceLowered(t *testing.T) {
	const at = verge.Time(1 << 30) // the start of a slot of 17 ms
	w, ids := verge.New[string](0), make([]verge.ID, 1000)
	w.Schedule(at-ms, "first") // the earliest timer is moved, not postponed
	for i := range ids {
		ids[i] = w.Schedule(at, "tie")
		w.Reset(ids[i], at+8*ms)
	}
	for next, _ := w.Next(); next < at-50*ms; next, _ = w.Next() {
		wantPass(t, w, next)
	}
	for _, id := range ids {
		w.Reset(id, at+4*ms)
	}
	wantPass(t, w, at+4*ms-1, "first")
	wantPass(t, w, at+4*ms, slices.Repeat([]string{"tie"}, len(ids))...)
}

// largeWheel returns a wheel that journals every reset. Its timers have the values
// from 0 up and are due in that order, a second apart, from a day on.
func largeWheel() (*verge.Wheel[int], []verge.ID) {
	w, ids := verge.New[int](0), make([]verge.ID, verge.Cached+100)
	for i := range ids {
		ids[i] = w.Schedule(year, i)
	}
	for i, id := range ids { // a timer's first reset earns it a tag
		w.Reset(id, day+verge.Time(i)*sec)
	}
	for range w.Expired(0) { // so that the wheel knows when it next has work
	}
	return w, ids
}

func TestEveryCallSeesAJournalledReset(t *testing.T) {
	const i = 7
	for name, check := range map[string]func(*testing.T, *verge.Wheel[int], verge.ID){
		"Deadline": func(t *testing.T, w *verge.Wheel[int], id verge.ID) { wantDeadline(t, w, id, ms) },
		"Next":     func(t *testing.T, w *verge.Wheel[int], _ verge.ID) { wantEarliest(t, w, ms) },
		"Earliest": func(t *testing.T, w *verge.Wheel[int], _ verge.ID) {
			if got, _ := w.Earliest(); got != ms {
				t.Fatalf("Earliest = %d, want %d", got, ms)
			}
		},
		"Expired": func(t *testing.T, w *verge.Wheel[int], _ verge.ID) { wantPass(t, w, sec, i) },
	} {
		t.Run(name, func(t *testing.T) {
			w, ids := largeWheel()
			w.Reset(ids[i], ms)
			if !verge.Journalled(w) {
				t.Fatal("the reset did not go through the journal")
			}
			check(t, w, ids[i])
		})
	}
}

func TestJournalledResetInAPassTakesEffectAtOnce(t *testing.T) {
	w, ids := largeWheel()
	wantBusyPass(t, w, day+sec, func(verge.ID, int) { w.Reset(ids[1], year) }, 0)
	wantDeadline(t, w, ids[1], year)
}

func TestJournalledResetInAPassWaitsForTheNext(t *testing.T) {
	w, ids := largeWheel()
	for range w.Expired(day) {
		w.Reset(ids[7], 0)
		break
	}
	wantPass(t, w, day, 7)
}

func TestLastOfManyJournalledResetsWins(t *testing.T) {
	rng := seeded()
	w, ids := largeWheel()
	for resets := range 200 {
		for range resets {
			w.Reset(ids[7], anyDelay(rng, 55))
		}
		at := anyDelay(rng, 55)
		w.Reset(ids[7], at)
		wantDeadline(t, w, ids[7], at)
	}
	wantLen(t, w, len(ids))
}

func TestLastResetWinsWhenTheWheelBecomesSmall(t *testing.T) {
	w, ids := largeWheel()
	w.Reset(ids[0], ms)
	for _, id := range ids[1:] {
		w.Cancel(id)
	}
	w.Reset(ids[0], sec)
	wantPass(t, w, sec-1)
	wantPass(t, w, sec, 0)
}

func TestJournalledResetEndsWithItsTimer(t *testing.T) {
	for name, end := range map[string]func(*verge.Wheel[int], verge.ID){
		"cancelled": func(w *verge.Wheel[int], id verge.ID) { w.Cancel(id) },
		"shrunk":    func(w *verge.Wheel[int], _ verge.ID) { w.Clear(); w.Shrink() },
	} {
		t.Run(name, func(t *testing.T) {
			w, ids := largeWheel()
			w.Reset(ids[0], ms)
			end(w, ids[0])
			heir := w.Schedule(year, -1) // in the same node
			wantDeadline(t, w, heir, year)
			wantStale(t, w, ids[0])
			wantPass(t, w, sec)
		})
	}
}
