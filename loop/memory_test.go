package loop_test

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

func liveBytes() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// wantMemoryBack checks that end frees most of the memory that burst took.
func wantMemoryBack(t *testing.T, burst, end func()) {
	t.Helper()
	before := liveBytes()
	burst()
	taken := liveBytes() - before
	end()
	if kept := liveBytes() - before; kept > taken*15/100+emptyWheelBytes {
		t.Errorf("%d bytes are kept of the %d taken", kept, taken)
	}
}

// emptyWheelBytes is what a wheel may keep however little it holds.
const emptyWheelBytes = 64 << 10

// holding returns a callback, and a function that reports whether it is reachable.
func holding() (f func(), reachable func() bool) {
	value := new([64]byte)
	ref := weak.Make(value)
	return func() { value[0]++ }, func() bool { return ref.Value() != nil }
}

func TestAllocations(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		fired := make(chan struct{}, 1)
		report := func() { fired <- struct{}{} }
		timer, repeat := l.NewTimer(report), l.EveryFunc(time.Hour, nop)
		lease := loop.NewIdle(l, time.Hour, func(int) {}).Add(0)
		var w *verge.Wheel[int]
		do(t, l, func() { w = loop.Attach(l, func(verge.ID, int) { report() }) })
		schedule := func() { w.Schedule(l.TurnStart(), 0) }
		for _, c := range []struct {
			what string
			most float64
			f    func()
		}{
			{"AfterFunc and Stop", 1, func() { l.AfterFunc(time.Hour, nop).Stop() }},
			{"AtFunc and Stop", 1, func() { l.AtFunc(time.Now().Add(time.Hour), nop).Stop() }},
			{"EveryFunc and Stop", 1, func() { l.EveryFunc(time.Hour, nop).Stop() }},
			{"Reset and Stop", 0, func() { timer.Reset(time.Hour); timer.Reset(day); timer.Reset(time.Minute); timer.Stop() }},
			{"a repeat's Reset", 0, func() { repeat.Reset(time.Hour) }},
			{"firing", 0, func() { timer.Reset(0); <-fired }},
			{"Post", 0, func() { _ = l.Post(report); <-fired }},
			{"an attached timer", 0, func() { _ = l.Post(schedule); <-fired }},
			{"Touch", 0, func() { lease.Touch() }},
			{"Stats", 0, func() { l.Stats() }},
		} {
			if n := testing.AllocsPerRun(20, c.f); n > c.most {
				t.Errorf("%s: %v allocations, want at most %v", c.what, n, c.most)
			}
		}
	})
}

func TestWhatHasEndedKeepsNoCallbackAlive(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		scope, closedScope := l.NewScope(), l.NewScope()
		idle := loop.NewIdle(l, ms, func(func()) {})
		patient := loop.NewIdle(l, time.Hour, func(func()) {})
		probes := map[string]func() bool{}
		for what, end := range map[string]func(func()){
			"a stopped timer":          func(f func()) { l.AfterFunc(time.Hour, f).Stop() },
			"a stopped repeat":         func(f func()) { l.EveryFunc(time.Hour, f).Stop() },
			"a fired timer":            func(f func()) { l.AfterFunc(ms, f) },
			"a post":                   func(f func()) { must(t, l.Post(f)) },
			"a stopped OnClose func":   func(f func()) { l.OnClose(f)() },
			"a scope's stopped timer":  func(f func()) { scope.AfterFunc(time.Hour, f).Stop() },
			"a scope's fired timer":    func(f func()) { scope.AfterFunc(ms, f) },
			"a scope's unarmed timer":  func(f func()) { scope.NewTimer(f) },
			"a closed scope's timer":   func(f func()) { closedScope.AfterFunc(time.Hour, f) },
			"an expired lease's value": func(f func()) { idle.Add(f) },
			"a stopped lease's value":  func(f func()) { patient.Add(f).Stop() },
		} {
			var f func()
			f, probes[what] = holding()
			end(f)
		}
		must(t, closedScope.Close())
		pass(10 * ms)
		runtime.GC()
		for what, reachable := range probes {
			if reachable() {
				t.Errorf("%s is still reachable", what)
			}
		}
		runtime.KeepAlive([]any{scope, closedScope, idle, patient})
	})
}

func TestStoppedTimersDoNotPileUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		scope := l.NewScope()
		l.AfterFunc(time.Minute, nop) // the loop sleeps throughout
		pass(0)
		wantMemoryBack(t, nop, func() {
			for range scaled(500_000) {
				l.AfterFunc(time.Hour, nop).Stop()
				scope.AfterFunc(time.Hour, nop).Stop()
			}
		})
		runtime.KeepAlive(scope)
	})
}

func TestMemoryReturnsAfterClose(t *testing.T) {
	l := start(t)
	wantMemoryBack(t, func() {
		for range scaled(1_000_000) {
			l.AfterFunc(time.Hour, nop)
		}
	}, func() { shut(t, l) })
}

func TestMemoryReturnsAfterABurst(t *testing.T) {
	n := scaled(1_000_000)
	for name, burst := range map[string]func(*testing.T, *loop.Loop) (end func()){
		"timers that fire": func(_ *testing.T, l *loop.Loop) func() {
			for range n {
				l.AfterFunc(time.Second, nop)
			}
			return nop
		},
		"timers stopped while the loop sleeps": func(_ *testing.T, l *loop.Loop) func() {
			timers := make([]*loop.Timer, n)
			for i := range timers {
				timers[i] = l.AfterFunc(day, nop)
			}
			return func() {
				pass(time.Minute)
				for _, timer := range timers {
					timer.Stop()
				}
				timers = nil
			}
		},
		"attached timers": func(t *testing.T, l *loop.Loop) func() {
			do(t, l, func() {
				w := loop.Attach(l, func(verge.ID, [8]int64) {})
				for range n {
					w.Schedule(l.TurnStart().Add(time.Second), [8]int64{})
				}
			})
			return nop
		},
		"leases": func(_ *testing.T, l *loop.Loop) func() {
			idle := loop.NewIdle(l, time.Second, func(int) {})
			for i := range n {
				idle.Add(i)
			}
			l.OnClose(func() { idle.Len() }) // keeps it reachable
			return nop
		},
		"posts": func(t *testing.T, l *loop.Loop) func() {
			resume := stall(t, l)
			for range max(n, 60_000) {
				if err := l.Post(nop); err != nil {
					t.Fatal(err)
				}
			}
			return resume
		},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, l *loop.Loop) {
				var end func()
				wantMemoryBack(t, func() { end = burst(t, l) }, func() {
					end()
					pass(10 * time.Second)
				})
				wantAsleep(t, l)
			})
		})
	}
}

func TestScatteredSurvivorsKeepLittleMemory(t *testing.T) {
	const n, survivors = 1 << 19, 500
	type add func() (stop func())
	for name, c := range map[string]struct {
		moves bool // the survivors are moved out of the way
		open  func(*loop.Loop) add
	}{
		"timers": {true, func(l *loop.Loop) add {
			return func() func() { timer := l.AfterFunc(day, nop); return func() { timer.Stop() } }
		}},
		"leases": {true, func(l *loop.Loop) add {
			idle := loop.NewIdle(l, day, func(int) {})
			return func() func() { lease := idle.Add(0); return func() { lease.Stop() } }
		}},
		"attached timers": {false, func(l *loop.Loop) add {
			w := loop.Attach(l, func(verge.ID, int) {})
			return func() func() { id := w.Schedule(l.Now().Add(day), 0); return func() { w.Cancel(id) } }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, l *loop.Loop) {
				var add add
				var stops []func()
				before := liveBytes()
				do(t, l, func() {
					for add = c.open(l); len(stops) < n; {
						stops = append(stops, add())
					}
				})
				taken := liveBytes() - before
				do(t, l, func() {
					var kept []func()
					for i, stop := range stops {
						if i%(n/survivors) == 0 {
							kept = append(kept, stop)
						} else {
							stop()
						}
					}
					stops = kept
				})
				pass(10 * time.Second)
				wantAsleep(t, l)
				if kept := liveBytes() - before; c.moves && kept > taken/50 {
					t.Errorf("the survivors keep %d bytes of %d", kept, taken)
				}

				for i := range stops {
					do(t, l, func() { stops[i](); stops[i] = add() })
					pass(10 * ms)
				}
				pass(10 * time.Second)
				wantAsleep(t, l)
				if kept := liveBytes() - before; kept > 1<<19 {
					t.Errorf("their replacements keep %d bytes of %d", kept, taken)
				}
				runtime.KeepAlive(stops)
			})
		})
	}
}

func TestAnIdleWithOneLeaseIsSmall(t *testing.T) {
	const n = 100
	l, before := start(t), liveBytes()
	for range n {
		loop.NewIdle(l, time.Hour, func(int) {}).Add(0)
	}
	if each := (liveBytes() - before) / n; each > 8<<10 {
		t.Errorf("%d bytes each", each)
	}
}

func TestALeaseTakesAtMost80Bytes(t *testing.T) {
	if quick() {
		t.Skip("needs a million leases")
	}
	const n = 1_000_000
	idle := loop.NewIdle(start(t), time.Hour, func(uint64) {})
	before := liveBytes()
	for i := range uint64(n) {
		idle.Add(i)
	}
	if each := (liveBytes() - before) / n; each > 80 {
		t.Errorf("%d bytes each", each)
	}
	wantEqual(t, "Len", idle.Len(), n)
}
