package verge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/verge/verge"
)

// The other test files each take one of the wheel's promises. This one has what
// they share, and the plain accessors.

const (
	us   = verge.Time(time.Microsecond)
	ms   = verge.Time(time.Millisecond)
	sec  = verge.Time(time.Second)
	day  = verge.Time(24 * time.Hour)
	year = 365 * day

	endOfTime = verge.Time(math.MaxInt64)
)

// origins are clocks to start from: round, odd, about to cross zero, and extreme.
var origins = []verge.Time{0, 1<<56 - 1, 1_234_567_890_123, -300, math.MinInt64}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// anyDelay returns a delay below 2^bits, with each magnitude as likely as another.
func anyDelay(rng *rand.Rand, bits int) verge.Time {
	return verge.Time(rng.Int64N(1 << rng.IntN(bits+1)))
}

// upTo returns the numbers from 0 to n-1.
func upTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}

// wantPass runs a pass, which must yield exactly the given values.
func wantPass[T comparable](t *testing.T, w *verge.Wheel[T], now verge.Time, want ...T) {
	t.Helper()
	wantBusyPass(t, w, now, func(verge.ID, T) {}, want...)
}

// wantBusyPass is wantPass with a body.
func wantBusyPass[T comparable](t *testing.T, w *verge.Wheel[T], now verge.Time, body func(verge.ID, T), want ...T) {
	t.Helper()
	var got []T
	for id, v := range w.Expired(now) {
		if got = append(got, v); len(got) > len(want) {
			break
		}
		body(id, v)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the pass at %d yielded %v, want %v", now, got, want)
	}
}

func wantDeadline[T any](t *testing.T, w *verge.Wheel[T], id verge.ID, want verge.Time) {
	t.Helper()
	if got, ok := w.Deadline(id); got != want || !ok {
		t.Fatalf("Deadline = %d, %t; want %d", got, ok, want)
	}
}

func wantEarliest[T any](t *testing.T, w *verge.Wheel[T], want verge.Time) {
	t.Helper()
	if next, ok := w.Next(); next > want || !ok {
		t.Fatalf("Next = %d, %t; want at most %d", next, ok, want)
	}
	if got, ok := w.Earliest(); got != want || !ok {
		t.Fatalf("Earliest = %d, %t; want %d", got, ok, want)
	}
}

// wantLen also checks the wheel's structure.
func wantLen[T any](t *testing.T, w *verge.Wheel[T], want int) {
	t.Helper()
	if got := w.Len(); got != want {
		t.Fatalf("Len = %d, want %d", got, want)
	}
	if err := w.Verify(); err != nil {
		t.Fatal(err)
	}
}

func wantPanic(t *testing.T, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if p := recover(); !strings.Contains(fmt.Sprint(p), text) {
			t.Fatalf("recovered %v, want a panic with %q", p, text)
		}
	}()
	f()
}

func TestResetKeepsIDAndValue(t *testing.T) {
	w := verge.New[string](0)
	id := w.Schedule(sec, "a")
	for _, at := range []verge.Time{year, 5, ms} {
		if !w.Reset(id, at) {
			t.Fatalf("Reset to %d = false", at)
		}
		wantDeadline(t, w, id, at)
	}
	wantPass(t, w, ms-1)
	wantBusyPass(t, w, ms, func(got verge.ID, _ string) {
		if got != id {
			t.Errorf("yielded ID %#x, want %#x", got, id)
		}
	}, "a")
}

func TestSetArmsWhetherPendingOrNot(t *testing.T) {
	w := verge.New[string](0)
	id := w.Set(0, sec, "a")
	if again := w.Set(id, ms, "b"); again != id {
		t.Fatalf("Set changed a pending timer's ID from %#x to %#x", id, again)
	}
	if v, ok := w.Value(id); v != "b" || !ok {
		t.Fatalf("Value = %q, %t", v, ok)
	}
	wantPass(t, w, ms, "b")
	if again := w.Set(id, 2*sec, "c"); again == id {
		t.Fatal("Set revived a stale ID")
	}
	wantPass(t, w, year, "c")
}

func TestAllYieldsWhatIsPending(t *testing.T) {
	const n = 10_000
	w := verge.New[int](0)
	ids := make([]verge.ID, n)
	for i := range ids {
		ids[i] = w.Schedule(verge.Time(i)*ms, i)
	}
	seen := 0
	for id, i := range w.All() {
		if id != ids[i] || !w.Cancel(id) || !w.Cancel(ids[n-1-i]) {
			t.Fatalf("All yielded timer %d with ID %#x, which is not pending", i, id)
		}
		seen++
		w.Shrink()
	}
	if seen != n/2 {
		t.Fatalf("All yielded %d timers, want one of each of %d pairs", seen, n/2)
	}
}

func TestClearKeepsTheClock(t *testing.T) {
	w := verge.New[int](0)
	w.Schedule(day, 1)
	wantPass(t, w, sec)
	w.Clear()
	wantLen(t, w, 0)
	wantDeadline(t, w, w.Schedule(0, 2), sec)
	wantPass(t, w, endOfTime, 2)
}
