package realtime

import (
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

const idleTimeout = 5 * time.Minute

// idleTimeouts are n timeouts with an 8-byte value each, kept in one way.
type idleTimeouts struct {
	touch func(lo, hi int)
	close func()
}

func leases(opts ...loop.IdleOption) func(int) idleTimeouts {
	return func(n int) idleTimeouts {
		l := startLoop()
		idle := loop.NewIdle(l, idleTimeout, func(uint64) {}, opts...)
		leases := shuffled(n, func(key int) *loop.Lease { return idle.Add(uint64(key)) })
		touch := func(lo, hi int) {
			for _, lease := range leases[lo:hi] {
				lease.Touch()
			}
		}
		return idleTimeouts{touch, func() { closeAndWait(l) }}
	}
}

// stdTimeouts is spared the closure that would hold each value.
func stdTimeouts(n int) idleTimeouts {
	timers := stdPool(shuffled(n, func(int) *time.Timer { return time.AfterFunc(idleTimeout, nothing) }))
	touch := func(lo, hi int) {
		for _, t := range timers[lo:hi] {
			t.Reset(idleTimeout)
		}
	}
	return idleTimeouts{touch, timers.close}
}

func connDeadlines(n int) idleTimeouts {
	conns := connect(n / 2)
	touch := func(lo, hi int) {
		for _, c := range conns[lo:hi] {
			measure.Check(c.SetDeadline(time.Now().Add(idleTimeout)))
		}
	}
	return idleTimeouts{touch, func() { disconnect(conns) }}
}

// Leases is the suite of idle timeouts. SetDeadline needs a real socket for each,
// so it is measured only at the small size.
//
// A Touch writes only if its lease has not been touched in the last part of the
// slack. In touch-stale the slack is so small that nearly every Touch does.
func Leases() measure.Suite {
	touch := func(name string, n int, open func(int) idleTimeouts) measure.Contender {
		return measure.Contender{Name: name, Start: func() measure.Trial {
			timeouts, keys := open(n), sweep{hi: n}
			keys.take(n, timeouts.touch)
			return measure.Trial{Step: func() int { return keys.take(1<<14, timeouts.touch) }, Close: timeouts.close}
		}}
	}
	weigh := func(name string, n int, open func(int) idleTimeouts) measure.Contender {
		return measure.Contender{Name: name, Once: true, Start: measure.Probe(func() measure.Figures {
			const handle = 8 // the caller's pointer
			before := measure.LiveBytes()
			timeouts := open(n)
			defer timeouts.close()
			return measure.Figures{measure.Bytes: (measure.LiveBytes()-before)/float64(n) - handle}
		})}
	}
	return measure.Suite{
		Name:    "Lease",
		Title:   "Idle timeouts: Touch beside time.Timer.Reset and net.Conn.SetDeadline",
		Metrics: []measure.Metric{measure.CPU, measure.Bytes},
		Rounds:  5,
		Window:  20 * time.Millisecond,
		Cases: []measure.Case{
			{Work: "touch", N: 2e3, Contenders: []measure.Contender{
				touch(loopName, 2e3, leases()), touch(stdName, 2e3, stdTimeouts), touch("net.Conn", 2e3, connDeadlines),
			}},
			{Work: "touch", N: 1e6, Contenders: []measure.Contender{
				touch(loopName, 1e6, leases()), touch(stdName, 1e6, stdTimeouts),
			}},
			{Work: "touch-stale", N: 1e6, Contenders: []measure.Contender{
				touch(loopName, 1e6, leases(loop.IdleSlack(10*time.Millisecond))), touch(stdName, 1e6, stdTimeouts),
			}},
			{Work: "memory", N: 1e6, Contenders: []measure.Contender{
				weigh(loopName, 1e6, leases()), weigh(stdName, 1e6, stdTimeouts),
			}},
		},
	}
}
