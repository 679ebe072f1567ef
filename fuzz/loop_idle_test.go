package fuzz

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

type modelIdle struct {
	*loop.Idle[*modelLease]
	timeout time.Duration
	slack   time.Duration // 0 for the default
	closed  bool
	live    int
}

type modelLease struct {
	*loop.Lease
	idle    *modelIdle
	onIdle  func()
	live    bool
	timeout time.Duration
	touched verge.Time
	stalled time.Duration // the total of stalls at that touch
}

// leaseTimeout is long enough for a sixteenth of it to be split into ticks.
func (r *loopRun) leaseTimeout() time.Duration { return 200 + r.positiveDelay() }

func (r *loopRun) newIdle() {
	if len(r.idles) == 3 {
		return
	}
	i := &modelIdle{timeout: r.leaseTimeout(), closed: r.done}
	var opts []loop.IdleOption
	if r.in.below(3) == 1 {
		i.slack = i.timeout >> 4 << r.in.below(7)
		opts = append(opts, loop.IdleSlack(i.slack))
	}
	i.Idle = loop.NewIdle(r.loop, i.timeout, func(e *modelLease) { e.onIdle() }, opts...)
	r.idles = append(r.idles, i)
}

// latest returns the last moment at which e may expire.
func (r *loopRun) latest(e *modelLease) verge.Time {
	slack := e.idle.slack
	if slack == 0 {
		slack = e.timeout / 16
	}
	return e.touched.Add(e.timeout + slack + r.stalls.total - e.stalled)
}

func (r *loopRun) touched(e *modelLease) { e.touched, e.stalled = verge.Now(), r.stalls.total }

func (e *modelLease) end() {
	if e.live {
		e.live = false
		e.idle.live--
	}
}

func (r *loopRun) addLease() {
	i := pick(r.in, r.idles)
	if i == nil {
		return
	}
	e := &modelLease{idle: i, timeout: i.timeout, live: !i.closed && !r.closed}
	e.onIdle = r.callback(func() func() {
		now := verge.Now()
		r.check(e.live && !r.closed, "%+v expired though it had ended; closed: %t", *e, r.closed)
		r.check(now.Sub(e.touched) >= e.timeout && now <= r.latest(e), "%+v expired at %d; stalls: %+v", *e, now, r.stalls)
		e.end()
		return nil
	})
	if e.live {
		i.live++
	}
	e.Lease = i.Add(e)
	r.touched(e)
	r.leases = append(r.leases, e)
}

func (r *loopRun) touchLease() {
	if e := pick(r.in, r.leases); e != nil {
		r.check(e.Touch() == e.live, "Touch = %t for %+v", !e.live, *e)
		r.touched(e)
	}
}

func (r *loopRun) resetLease() {
	e := pick(r.in, r.leases)
	if e == nil {
		return
	}
	if e.timeout = r.leaseTimeout(); e.idle.slack != 0 {
		e.timeout = min(e.timeout, 32*e.idle.slack) // which bounds the ticks
	}
	r.check(e.Reset(e.timeout) == e.live, "Reset = %t for %+v", !e.live, *e)
	r.touched(e)
}

func (r *loopRun) stopLease() {
	if e := pick(r.in, r.leases); e != nil {
		r.check(e.Stop() == e.live, "Stop = %t for %+v", !e.live, *e)
		e.end()
	}
}

func (r *loopRun) inspectIdle() {
	i := pick(r.in, r.idles)
	if i == nil {
		return
	}
	seen := map[*modelLease]bool{}
	for e := range i.All() {
		r.check(e.live && e.idle == i && !seen[e], "All yielded %+v", *e)
		seen[e] = true
	}
	r.check(len(seen) == i.live && i.Len() == i.live, "All yielded %d and Len is %d, want %d", len(seen), i.Len(), i.live)
}

func (r *loopRun) closeIdle() {
	i := pick(r.in, r.idles)
	if i == nil {
		return
	}
	r.check(i.Close() == nil, "Idle.Close failed")
	i.closed = true
	for _, e := range r.leases {
		if e.idle == i {
			e.end()
		}
	}
}

// settleLeases checks that no lease is overdue, and returns how many timers the
// Idles should have pending: one each, unless it is empty.
func (r *loopRun) settleLeases() (timers int) {
	now := verge.Now()
	for _, e := range r.leases {
		if r.closed {
			e.end()
		}
		if e.live && now >= r.latest(e) {
			r.check(false, "%+v has not expired by %d; stalls: %+v", *e, now, r.stalls)
		}
	}
	for _, i := range r.idles {
		timers += min(i.live, 1)
	}
	return timers
}
