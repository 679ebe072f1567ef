package loop_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// A connection checks that its lease expires once, within its window.
type connection struct {
	lease   *loop.Lease
	touched time.Time
	timeout time.Duration
	expired bool
}

func (c *connection) expire(t *testing.T, slack time.Duration) {
	if silence := time.Since(c.touched); c.expired || silence < c.timeout || silence > c.timeout+slack {
		t.Errorf("a lease of %v expired after %v (again: %v)", c.timeout, silence, c.expired)
	}
	c.expired = true
}

func TestLeasesExpireOnceWithinTheirWindow(t *testing.T) {
	const timeout = 16 * time.Second
	for name, c := range map[string]struct {
		slack time.Duration
		opts  []loop.IdleOption
	}{
		"default slack": {timeout / 16, nil},
		"little slack":  {300 * ms, []loop.IdleOption{loop.IdleSlack(300 * ms)}},
		"much slack":    {2 * timeout, []loop.IdleOption{loop.IdleSlack(2 * timeout)}},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, l *loop.Loop) {
				rng := rand.New(rand.NewPCG(6, 6))
				idle := loop.NewIdle(l, timeout, func(conn *connection) { conn.expire(t, c.slack) }, c.opts...)
				var conns []*connection
				act := func() {
					if len(conns) == 0 || rng.IntN(4) == 0 {
						conn := &connection{touched: time.Now(), timeout: timeout}
						conn.lease = idle.Add(conn)
						conns = append(conns, conn)
						return
					}
					conn := conns[len(conns)-1-rng.IntN(min(len(conns), 8))]
					conn.touched = time.Now()
					if rng.IntN(4) == 0 {
						conn.timeout = timeout/2 + time.Duration(rng.Int64N(int64(timeout)))
						wantEqual(t, "Reset", conn.lease.Reset(conn.timeout), !conn.expired)
					} else {
						wantEqual(t, "Touch", conn.lease.Touch(), !conn.expired)
					}
				}
				for i := range rounds(400) {
					do(t, l, act)
					if pass(time.Duration(rng.Int64N(int64(time.Second)))); i%40 == 39 {
						pass(10 * timeout) // long enough to empty
					}
				}
				pass(10 * timeout)
				wantEqual(t, "whether any is left", slices.ContainsFunc(conns, func(c *connection) bool { return !c.expired }), false)
				wantEqual(t, "Len", idle.Len(), 0)
			})
		})
	}
}

func TestATouchDuringAStallCountsFromItsOwnTime(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		const timeout, stalled = time.Second, 10 * time.Second
		idle := loop.NewIdle(l, timeout, func(c *connection) { c.expire(t, timeout/16+stalled) })
		old, added := &connection{timeout: timeout}, &connection{timeout: timeout}
		old.lease = idle.Add(old)
		resume := stall(t, l)
		pass(stalled)
		old.touched, added.touched = time.Now(), time.Now()
		wantEqual(t, "Touch", old.lease.Touch(), true)
		idle.Add(added)
		resume()
		pass(2 * timeout)
		wantEqual(t, "whether both expired", old.expired && added.expired, true)
	})
}

func TestTouchAndStopRaceWithExpiry(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		const timeout, n = 500 * us, 50
		type state struct {
			lease            *loop.Lease
			touched, expired verge.Time
			outcomes         atomic.Int32
		}
		idle := loop.NewIdle(l, timeout, func(s *state) {
			s.expired = l.Now()
			s.outcomes.Add(1)
		})
		var all [3][n]state
		together(len(all), func(g int) {
			rng, states := rand.New(rand.NewPCG(7, uint64(g))), &all[g]
			for i := range states {
				states[i].touched = l.Now()
				states[i].lease = idle.Add(&states[i])
			}
			for range 10 {
				for range n / 2 {
					s, now := &states[rng.IntN(n)], l.Now()
					if rng.IntN(10) == 0 && s.lease.Stop() {
						s.outcomes.Add(1)
					} else if s.lease.Touch() {
						s.touched = now
					}
				}
				time.Sleep(timeout / 3)
			}
		})
		eventually(t, "every lease has ended", func() bool { return idle.Len() == 0 })
		settle(t, l)
		for g := range all {
			for i := range all[g] {
				s := &all[g][i]
				wantEqual(t, "the number of outcomes", s.outcomes.Load(), 1)
				if silence := s.expired.Sub(s.touched); s.expired != 0 && silence < timeout {
					t.Errorf("a lease expired %v after a Touch that returned true", silence)
				}
			}
		}
	})
}

// wantEnded checks how a lease that has expired or been stopped answers.
func wantEnded(t *testing.T, e *loop.Lease) {
	t.Helper()
	wantSlice(t, "Touch, Reset and Stop of an ended lease", []bool{e.Touch(), e.Reset(time.Second), e.Stop()}, false, false, false)
}

func TestAnEndedLeaseStaysEnded(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		var got []string
		idle := loop.NewIdle(l, time.Second, func(name string) { got = append(got, name) })
		expired, stopped := idle.Add("expired"), idle.Add("stopped")
		wantEqual(t, "Stop", stopped.Stop(), true)
		pass(2 * time.Second)
		idle.Add("successor")
		idle.Add("for ever").Reset(math.MaxInt64)
		wantEnded(t, expired)
		wantEnded(t, stopped)
		pass(time.Minute)
		wantSlice(t, "what expired", got, "expired", "successor")
		wantEqual(t, "Len", idle.Len(), 1)
	})
}

func TestOnIdleMayChangeLeasesDueWithIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		var got []int
		var leases []*loop.Lease
		var idle *loop.Idle[int]
		do(t, l, func() {
			idle = loop.NewIdle(l, time.Second, func(i int) {
				if got = append(got, i); len(got) == 1 {
					wantEnded(t, leases[i])
					wantEqual(t, "Stop", leases[(i+1)%3].Stop(), true)
					wantEqual(t, "Touch", leases[(i+2)%3].Touch(), true)
					idle.Add(3)
				}
			})
			leases = append(leases, idle.Add(0), idle.Add(1), idle.Add(2))
		})
		pass(1500 * ms)
		do(t, l, func() { wantEqual(t, "the number expired at first", len(got), 1) })
		pass(time.Second)
		wantSlice(t, "what expired later", slices.Sorted(slices.Values(got[1:])), (got[0]+2)%3, 3)
	})
}

func TestIdleAllAndClose(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		idle := loop.NewIdle(l, time.Second, func(v int) { t.Errorf("lease %d expired", v) })
		var leases []*loop.Lease
		for i := range 10 {
			leases = append(leases, idle.Add(i))
		}
		for v := range idle.All() {
			if v >= 5 {
				leases[v].Stop()
			}
		}
		for range idle.All() {
			break
		}
		wantSlice(t, "All", slices.Sorted(idle.All()), upTo(5)...)
		wantEqual(t, "Len", idle.Len(), 5)

		must(t, idle.Close())
		must(t, idle.Close())
		wantEnded(t, leases[0])
		wantEnded(t, idle.Add(10))
		wantEqual(t, "Len after Close", idle.Len(), 0)
		wantSlice(t, "All after Close", slices.Collect(idle.All()))
		pass(time.Minute)
		wantEqual(t, "Pending", l.Stats().Pending, 0)
	})
}

func TestClosingALargeIdleEndsEveryLease(t *testing.T) {
	idle := loop.NewIdle(create(t), time.Hour, func(int) {})
	leases := make([]*loop.Lease, scaled(500_000))
	for i := range leases {
		leases[i] = idle.Add(i)
	}
	must(t, idle.Close())
	wantEqual(t, "the first lease still alive", slices.IndexFunc(leases, (*loop.Lease).Touch), -1)
	wantEqual(t, "Len", idle.Len(), 0)
}

func TestIdleAllWorksWhileTheLoopCloses(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		idle := loop.NewIdle(l, time.Second, func(v int) { t.Errorf("lease %d expired", v) })
		lease := idle.Add(7)
		var got []int
		l.OnClose(func() { got = slices.Collect(idle.All()) })
		shut(t, l)
		wantSlice(t, "All", got, 7)
		wantEnded(t, lease)
	})
}

func TestIdleWakesTheLoopABoundedNumberOfTimes(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		wakeups := func(during func()) uint64 {
			pass(0)
			before := l.Stats().Wakeups
			during()
			return l.Stats().Wakeups - before
		}
		idle := loop.NewIdle(l, time.Minute, func(int) {})
		wantEqual(t, "Wakeups while empty", wakeups(func() { pass(day) }), 0)

		if n := wakeups(func() {
			for i := range 1000 {
				idle.Add(i).Touch()
				time.Sleep(60 * ms)
			}
			pass(time.Minute)
		}); n > 400 {
			t.Errorf("%d wake-ups in two timeouts", n)
		}
		pass(time.Minute)
		wantEqual(t, "Wakeups once all have expired", wakeups(func() { pass(day) }), 0)

		idle.Add(0).Stop()
		pass(time.Minute)
		wantEqual(t, "Wakeups once all are stopped", wakeups(func() { pass(day) }), 0)
	})
}

func TestMisuseOfIdlePanicsAtTheCall(t *testing.T) {
	l := create(t)
	wantPanic(t, "a nil func", func() { loop.NewIdle[int](l, time.Second, nil) })
	wantPanic(t, "a zero slack", func() { loop.IdleSlack(0) })
	wantPanic(t, "a zero timeout", func() { loop.NewIdle(l, 0, func(int) {}) })
}

func TestIdleGetsAShareOfEveryTurn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		const leases, backlog = 4000, 20_000
		expired, fired, firedByTheLast := 0, 0, 0
		idle := loop.NewIdle(l, time.Second, func(int) {
			if expired++; expired == 1 {
				for range backlog {
					l.AfterFunc(0, func() { fired++ })
				}
			}
			firedByTheLast = fired
		})
		for i := range leases {
			idle.Add(i)
		}
		pass(2 * time.Second)
		wantEqual(t, "the number expired", expired, leases)
		if firedByTheLast > backlog/2 {
			t.Errorf("the leases waited for %d of %d timers", firedByTheLast, backlog)
		}
	})
}

func TestEndlessLeaseDoesNotMakeIdleRememberEveryEpoch(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		idle := loop.NewIdle(l, 100*ms, func(int) { t.Error("a lease expired") }, loop.IdleSlack(10*ms))
		idle.Add(0).Reset(1<<63 - 1)
		live := idle.Add(1)
		for range 200 {
			pass(50 * ms)
			live.Touch()
		}
		if n := idle.History(); n > 100 {
			t.Errorf("%d epochs are remembered", n)
		}
	})
}

func TestLeaseThatWasDueBeforeAStallExpiresAsItEnds(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		l.AfterFunc(41*ms, func() { time.Sleep(time.Second) }) // in the turn that would expire it
		loop.NewIdle(l, 40*ms, j.add).Add("idle")
		pass(2 * time.Second)
		j.want(t, "idle@1.041s")
	})
}
