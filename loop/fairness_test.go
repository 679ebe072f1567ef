package loop_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// crowds are ways to have a loop call a func n times, as soon as it can. Each is
// called on the loop.
var crowds = map[string]func(l *loop.Loop, n int, each func()){
	"timers": func(l *loop.Loop, n int, each func()) {
		for range n {
			l.AfterFunc(0, each)
		}
	},
	"attached timers": func(l *loop.Loop, n int, each func()) {
		w := loop.Attach(l, func(verge.ID, int) { each() })
		for i := range n {
			w.Schedule(l.TurnStart(), i)
		}
	},
	"leases": func(l *loop.Loop, n int, each func()) {
		idle := loop.NewIdle(l, ms, func(int) { each() })
		for i := range n {
			idle.Add(i)
		}
	},
	"posts": func(l *loop.Loop, n int, each func()) {
		for range n {
			_ = l.Post(each) // a refusal shows in the count
		}
	},
}

func TestATurnEndsAtItsBudget(t *testing.T) {
	for name, crowd := range crowds {
		for cost, most := range map[time.Duration]int{0: 256, 50 * us: 4, ms: 1} {
			t.Run(fmt.Sprint(name, " of ", cost), func(t *testing.T) {
				onFakeClock(t, func(t *testing.T, l *loop.Loop) {
					const n = 1000
					perTurn, calls := map[uint64]int{}, 0
					do(t, l, func() {
						crowd(l, n, func() {
							perTurn[l.Stats().Turns]++
							calls++
							time.Sleep(cost)
						})
					})
					pass(time.Minute)
					wantEqual(t, "the number of calls", calls, n)
					for turn, calls := range perTurn {
						// An Idle sweeps once for its timer, and once for what it had left over.
						if calls > most && (name != "leases" || calls > 2*most) {
							t.Fatalf("%d calls in turn %d", calls, turn)
						}
					}
				})
			})
		}
	}
}

func TestADueTimerWaitsForOneSlowPost(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		l.AfterFunc(10*ms+us, j.note("timer"))
		for range 100 {
			must(t, l.Post(func() { time.Sleep(ms) }))
		}
		pass(time.Second)
		j.want(t, "timer@11ms")
	})
}

func TestLatenessCountsToTheStartOfEachCallback(t *testing.T) {
	for _, name := range []string{"timers", "attached timers"} {
		onFakeClock(t, func(t *testing.T, l *loop.Loop) {
			var want loop.Histogram
			for i := range time.Duration(10) {
				want.Add(i * 50 * ms)
			}
			do(t, l, func() { crowds[name](l, 10, func() { time.Sleep(50 * ms) }) })
			pass(time.Second)
			wantEqual(t, "the lateness of "+name, l.Stats().Lateness, want)
		})
	}
}

func TestAWaitForALockDelaysNoDeadline(t *testing.T) {
	l := start(t)
	const delay = 200 * ms
	order := make(chan string, 2)
	l.AfterFunc(delay, func() { order <- "timer" })
	var release func()
	do(t, l, func() { release = l.HoldTimers() })
	time.Sleep(delay)
	release()
	time.AfterFunc(delay-10*ms, func() { order <- "a timer armed after the wait" })
	wantEqual(t, "the first to run", receive(t, order), "timer")
}

// Each lease that the loop looks at between the quiet one's deadline and its expiry
// would make that later. Turns measure the work, as each does a bounded amount.
func TestACrowdOfTouchedLeasesDelaysNoQuietOne(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		var turnsAtExpiry uint64
		idle := loop.NewIdle(l, time.Second, func(quiet bool) {
			if quiet {
				turnsAtExpiry = l.Stats().Turns
			}
		}, loop.IdleSlack(5*ms))
		leases := make([]*loop.Lease, scaled(1_000_000))
		for i := range leases {
			leases[i] = idle.Add(i == len(leases)/2)
		}
		pass(500 * ms)
		for i, lease := range leases {
			if i != len(leases)/2 {
				lease.Touch()
			}
		}
		pass(499 * ms)
		before := l.Stats().Turns
		pass(6 * ms)
		if turnsAtExpiry == 0 || turnsAtExpiry > before+10 {
			t.Errorf("the quiet lease was due after turn %d, and expired in turn %d", before, turnsAtExpiry)
		}
	})
}

func TestACrowdOfPostponedTimersDelaysNoTimerBehindIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		timers := make([]*loop.Timer, scaled(1_000_000))
		for i := range timers {
			timers[i] = l.AfterFunc(time.Second, forbidden(t, "a postponed timer"))
		}
		var turnsAtFiring uint64
		l.AfterFunc(2*time.Second+us, func() { turnsAtFiring = l.Stats().Turns })
		for _, d := range []time.Duration{2 * time.Second, time.Hour} {
			for _, timer := range timers {
				timer.Reset(d)
			}
		}
		pass(2*time.Second - ms)
		before := l.Stats().Turns
		pass(2 * ms)
		if turnsAtFiring == 0 || turnsAtFiring > before+10 {
			t.Errorf("the timer was due after turn %d, and fired in turn %d", before, turnsAtFiring)
		}
	})
}

// While a long job goes on, another goroutine must get the lock and see it half done.
func TestNoLockIsHeldForAWholeCollection(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("one goroutine runs at a time here")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const n = 100_000
	l := start(t)
	idle := loop.NewIdle(l, day, func(int) {})
	for i := range n {
		idle.Add(i)
	}
	midway := func(job func(), progress func() int) (seen bool) {
		done := newSignal()
		go func() {
			defer done.raise()
			job()
		}()
		for !isClosed(done.c) {
			left := progress()
			seen = seen || 0 < left && left < n
		}
		return seen
	}
	eventually(t, "Scope.Close has let go of the lock", func() bool {
		scope := l.NewScope()
		for range n {
			scope.AfterFunc(day, nop)
		}
		return midway(func() { check(t, scope.Close()) }, func() int { return l.Stats().Pending - 1 })
	})
	eventually(t, "Idle.All has let go of the lock", func() bool {
		return midway(func() { wantEqual(t, "the number yielded", len(slices.Collect(idle.All())), n) }, idle.Copied)
	})
}
