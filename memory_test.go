package verge_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"weak"

	"github.com/verge/verge"
)

const (
	liveHeap      = "/gc/heap/live:bytes"
	scannedHeap   = "/gc/scan/heap:bytes"
	allocatedHeap = "/gc/heap/allocs:bytes"
)

// gauge returns a func that tells how much a metric has grown since the call.
func gauge(metric string) func() int64 {
	samples := []metrics.Sample{{Name: metric}}
	read := func() int64 {
		runtime.GC()
		runtime.GC() // for what pools kept through the first
		metrics.Read(samples)
		return int64(samples[0].Value.Uint64())
	}
	read() // the first reading allocates
	before := read()
	return func() int64 { return read() - before }
}

const million = 1_000_000

func wheelOfAMillion() *verge.Wheel[uint64] {
	w := verge.New[uint64](0)
	for i := range verge.Time(million) {
		w.Schedule(60*us*i, 0)
	}
	return w
}

func TestSmallWheelIsSmall(t *testing.T) {
	for timers, limit := range map[int]int64{0: 2 << 10, 1: 4 << 10, 100: 16 << 10, 1000: 64 << 10} {
		for _, burst := range []int{0, 20_000} {
			live := gauge(liveHeap)
			var wheels [32]*verge.Wheel[uint64]
			for i := range wheels {
				w := verge.New[uint64](0)
				w.Grow(burst)
				w.Shrink()
				for at := range verge.Time(timers) {
					w.Schedule(at*ms, 0)
				}
				wheels[i] = w
			}
			if each := live() / int64(len(wheels)); each > limit+int64(min(burst, 2<<10)) {
				t.Errorf("%d timers take %d B after a burst of %d, want at most %d", timers, each, burst, limit)
			}
			runtime.KeepAlive(&wheels)
		}
	}
}

func TestShrinkGivesBackABurstOnceItsSurvivorsAreReplaced(t *testing.T) {
	for name, replace := range map[string]func(*verge.Wheel[uint64], []verge.ID){
		"cancelled": func(w *verge.Wheel[uint64], ids []verge.ID) {
			for _, id := range ids {
				w.Cancel(id)
				w.Schedule(day, 0)
			}
		},
		"fired": func(w *verge.Wheel[uint64], _ []verge.ID) {
			for range w.Expired(day - 1) {
				w.Schedule(day, 0)
			}
		},
	} {
		live := gauge(liveHeap)
		w, rng := wheelOfAMillion(), seeded()
		var survivors []verge.ID
		for id := range w.All() {
			if rng.IntN(1000) == 0 {
				survivors = append(survivors, id)
			} else {
				w.Cancel(id)
			}
		}
		w.Shrink()
		replace(w, survivors)
		w.Shrink()
		if kept := live(); kept >= million {
			t.Errorf("%s: %d timers keep %d B, want under 1 MB", name, w.Len(), kept)
		}
		wantLen(t, w, len(survivors))
	}
}

func TestTimersAreSmallAndShrinkGivesThemBack(t *testing.T) {
	live := gauge(liveHeap)
	w := wheelOfAMillion()
	full := live()
	if full > 35*million {
		t.Errorf("a million timers take %d B, want at most 35 each", full)
	}
	for range w.Expired(endOfTime) {
	}
	w.Shrink()
	if kept := live(); kept >= full/100 {
		t.Errorf("%d B of %d are kept after Shrink, want under 1%%", kept, full)
	}
	wantLen(t, w, 0)
}

func TestCollectorScansNoPointerFreeTimer(t *testing.T) {
	scanned := gauge(scannedHeap)
	w := wheelOfAMillion()
	if got := scanned(); got >= million {
		t.Errorf("the collector scans %d B more for a million timers", got)
	}
	runtime.KeepAlive(w)
}

func TestGrowingCopiesNoTimer(t *testing.T) {
	allocated := gauge(allocatedHeap)
	wheelOfAMillion()
	if got := allocated(); got > 40*million {
		t.Errorf("growing to a million timers allocated %d B, much more than they take", got)
	}
}

func TestNothingAllocatesOnceThereIsRoom(t *testing.T) {
	const n = 10_000
	rng, ids, value := seeded(), make([]verge.ID, n), new(int)

	// Each run has a wheel of its own, so that none makes the room for the next.
	// AllocsPerRun counts for the whole process and rounds down, so it takes several
	// runs to hide what the runtime allocates now and then.
	const runs = 10
	wheels := make([]*verge.Wheel[*int], 1+runs) // one to warm up
	for i := range wheels {
		wheels[i] = verge.New[*int](0)
		wheels[i].Grow(n)
	}
	allocations := testing.AllocsPerRun(runs, func() {
		w := wheels[0]
		wheels = wheels[1:]
		for now := verge.Time(0); now < 50*sec; now += 5 * sec {
			for i := range ids {
				ids[i] = w.Schedule(now+anyDelay(rng, 32), value)
			}
			for i := 0; i < n; i += 4 {
				w.Reset(ids[i], now+anyDelay(rng, 32))
				w.Cancel(ids[i+1])
				w.Set(ids[i+1], now+ms, value)
			}
			w.Next()
			w.Earliest()
			for id, v := range w.Expired(now + sec) {
				w.Set(id, now+2*sec, v)
			}
			for range w.Expired(now + 5*sec) {
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}

func TestResetsInALargeWheelAllocateNothing(t *testing.T) {
	w, ids := spacedWheel(40_000)
	allocations := testing.AllocsPerRun(20, func() {
		for _, gap := range []verge.Time{sec, ms, 0} { // spread, crowded, and tied
			for i, id := range ids {
				w.Reset(id, ms+verge.Time(i)*gap)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}

func TestValueIsKeptOnlyWhilePending(t *testing.T) {
	type value = *[64]byte
	for name, end := range map[string]func(*verge.Wheel[value], verge.ID){
		"fired": func(w *verge.Wheel[value], _ verge.ID) {
			for range w.Expired(sec) {
				break
			}
		},
		"cancelled": func(w *verge.Wheel[value], id verge.ID) { w.Cancel(id) },
		"replaced":  func(w *verge.Wheel[value], id verge.ID) { w.Set(id, sec, nil) },
		"cleared":   func(w *verge.Wheel[value], _ verge.ID) { w.Clear() },
	} {
		t.Run(name, func(t *testing.T) {
			w, v := verge.New[value](0), new([64]byte)
			id, watched := w.Schedule(sec, v), weak.Make(v)
			if runtime.GC(); watched.Value() == nil {
				t.Fatal("the value of a pending timer was collected")
			}
			end(w, id)
			if runtime.GC(); watched.Value() != nil {
				t.Fatal("the wheel still holds the value")
			}
			runtime.KeepAlive(w)
		})
	}
}

func TestValuesOfAnySizeComeBackIntact(t *testing.T) {
	roundTrip(t, func(int) struct{} { return struct{}{} })
	roundTrip(t, func(i int) byte { return byte(i) })
	roundTrip(t, func(i int) [3]uint16 { return [3]uint16{uint16(i), 1, ^uint16(i)} })
	roundTrip(t, func(i int) [33]int { return [33]int{0: i, 32: -i} })
	roundTrip(t, func(i int) string { return string(rune(i)) })
}

func roundTrip[T comparable](t *testing.T, valueOf func(int) T) {
	t.Helper()
	w, want := verge.New[T](0), make([]T, 9000)
	for i := range want {
		w.Schedule(verge.Time(i)*us, valueOf(i))
	}
	runtime.GC()
	for i := range want {
		want[i] = valueOf(i)
	}
	wantPass(t, w, sec, want...)
}
