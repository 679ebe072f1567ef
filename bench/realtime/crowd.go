package realtime

import (
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

// A crowd is n timers that are due within a short time.
type crowd struct {
	n      int
	within measure.Spread
	random measure.Random
	due    verge.Time // no timer is due before this
	left   atomic.Int64
	done   chan struct{} // closed by the last to fire
}

// newCrowd leaves time for the timers to be armed before they are due.
func newCrowd(n int, within time.Duration) *crowd {
	lead := min(10*time.Millisecond+time.Duration(n)*1500*time.Nanosecond, 700*time.Millisecond)
	c := &crowd{n: n, within: measure.Spread{Width: within}, due: verge.Now().Add(lead), done: make(chan struct{})}
	c.left.Store(int64(n))
	return c
}

func (c *crowd) deadline() verge.Time { return c.due.Add(c.random.Delay(c.within)) }
func (c *crowd) delay() time.Duration { return c.deadline().Sub(verge.Now()) }

func (c *crowd) fire() {
	if c.left.Add(-1) == 0 {
		close(c.done)
	}
}

// These arm a crowd, each through one interface.

func armTimers(c *crowd, l *loop.Loop) {
	fire := c.fire
	for range c.n {
		l.AfterFunc(c.delay(), fire)
	}
}

func armAttached(c *crowd, l *loop.Loop) {
	do(l, func() {
		w := loop.Attach(l, func(verge.ID, uint64) { c.fire() })
		for key := range uint64(c.n) {
			w.Schedule(c.deadline(), key)
		}
	})
}

// armLeases allows so much slack that the leases, though added one by one, expire together.
func armLeases(c *crowd, l *loop.Loop) {
	const timeout = 10 * time.Millisecond
	idle := loop.NewIdle(l, timeout, func(uint64) { c.fire() }, loop.IdleSlack(c.due.Sub(verge.Now())*5/2))
	for key := range uint64(c.n) {
		idle.Add(key)
	}
}

func armStd(c *crowd) {
	fire := c.fire
	for range c.n {
		time.AfterFunc(c.delay(), fire)
	}
}

// Firing is the suite that counts the CPU time from when a crowd has been armed
// until its last callback.
func Firing() measure.Suite {
	s := measure.Suite{
		Name:    "Fire",
		Title:   "Firing timers that are due within 1 ms, or 20 µs apart",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  5,
	}
	add := func(work string, n int, within time.Duration, arm func(*crowd, *loop.Loop)) {
		fire := func(arm func(*crowd)) measure.Figures {
			c := newCrowd(n, within)
			arm(c)
			watch := measure.StartWatch()
			<-c.done
			return measure.Figures{measure.CPU: watch.Per(n)[measure.CPU]}
		}
		s.Cases = append(s.Cases, measure.Case{Work: work, N: n, Contenders: []measure.Contender{
			{Name: loopName, Start: func() measure.Trial {
				l := startLoop()
				return measure.Trial{
					Probe: func() measure.Figures { return fire(func(c *crowd) { arm(c, l) }) },
					Close: func() { closeAndWait(l) },
				}
			}},
			{Name: stdName, Start: measure.Probe(func() measure.Figures { return fire(armStd) })},
		}})
	}
	add("together", 2e3, time.Millisecond, armTimers)
	add("together", 1e5, time.Millisecond, armTimers)
	add("together-attached", 1e5, time.Millisecond, armAttached)
	add("apart", 2e3, 40*time.Millisecond, armTimers)
	return s
}
