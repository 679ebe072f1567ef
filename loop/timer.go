package loop

import (
	"context"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/prefetch"
	"github.com/verge/verge/internal/timerq"
)

// A Timer calls a func on the loop, and behaves as one from time.AfterFunc does.
// Its methods are safe from any goroutine, return at once, and allocate nothing
// while the loop's wheel has room.
//
// It is never early, counted from the call that armed it. A delay ≤ 0 fires on
// the next turn, and the longest delay never fires. Each arming ends in exactly
// one of three ways: the func is called, Stop or Reset returns true, or the loop
// closes. If A was armed before B and is due no later, A runs first, except that
// a timer that was reset takes any place among its ties.
//
// Off the loop, the func may be called before AfterFunc has returned. If it uses
// its own Timer, make that with [Loop.NewTimer] and arm it afterwards.
type Timer struct{ entry entry }

type entry = timerq.Entry[action]

// An action is what the timer queue keeps for the loop in each entry.
type action struct {
	f     func()
	owner *owner
}

// An owner has the rest of a timer: its loop, and its scope and period if it has them.
// Plain timers share one for each loop, which keeps them small. A repeat or a scope's
// timer has one to itself.
type owner struct {
	loop *Loop

	scope      *Scope
	prev, next *entry // among the scope's armed timers

	repeats bool
	repeat
}

// AfterFunc calls f on the loop once d has passed.
func (l *Loop) AfterFunc(d time.Duration, f func()) *Timer { return l.NewTimer(f).after(d) }

// AtFunc calls f on the loop once t has come. It converts t at the call, by
// [verge.At], so later changes to the wall clock move nothing.
func (l *Loop) AtFunc(t time.Time, f func()) *Timer { return l.NewTimer(f).atTime(t) }

// NewTimer returns a timer for f that is not armed until [Timer.Reset].
func (l *Loop) NewTimer(f func()) *Timer { return new(Timer).init(l, f, &l.timers.plain) }

// newOwnedTimer makes a timer and its owner in one allocation.
func (l *Loop) newOwnedTimer(scope *Scope, f func()) *Timer {
	both := &struct {
		timer Timer
		owner owner
	}{owner: owner{loop: l, scope: scope}}
	return both.timer.init(l, f, &both.owner)
}

func (t *Timer) init(l *Loop, f func(), o *owner) *Timer {
	needFunc(f != nil)
	l.mustBeMade()
	t.entry.Value = action{f, o}
	return t
}

func (t *Timer) owner() *owner {
	o := t.entry.Value.owner
	if o == nil {
		panic("loop: a Timer must be made by NewTimer, AfterFunc, AtFunc or EveryFunc")
	}
	return o
}

// prefetch fetches both ends of t, which may be in different cache lines. Among a million
// timers, that nearly halves the time of a Reset.
func (t *Timer) prefetch() {
	if t != nil { // else the compiler checks for nil with a load, which waits for the miss
		prefetch.Line(t)
		prefetch.Line(&t.entry.Value.owner)
	}
}

func (t *Timer) after(d time.Duration) *Timer {
	now := t.owner().loop.readClock()
	t.arm(now, now.Add(max(d, 0)), 0)
	return t
}

func (t *Timer) atTime(when time.Time) *Timer {
	now := t.owner().loop.readClock()
	t.arm(now, max(verge.At(when), now), 0)
	return t
}

// arm gives t a deadline, and a period unless that is 0. It reports whether t was
// armed before.
func (t *Timer) arm(now, at verge.Time, period time.Duration) bool {
	wasArmed := t.setDeadline(now, at, period)
	t.entry.Value.owner.loop.wakeFor(now, at)
	return wasArmed
}

func (t *Timer) setDeadline(now, at verge.Time, period time.Duration) (wasArmed bool) {
	o := t.entry.Value.owner
	ts := &o.loop.timers
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if period != 0 {
		o.period, o.due = period, at
	}
	return ts.arm(&t.entry, now, at)
}

// Reset arms the timer to fire after d, whether it is pending, has fired or was
// stopped, and reports whether it was pending. For a repeat it sets the period to
// d, which must be positive, and restarts the grid.
func (t *Timer) Reset(d time.Duration) bool {
	t.prefetch()
	now, o := verge.Now(), t.owner()
	at, queue := now.Add(max(d, 0)), &o.loop.timers.queue
	switch {
	case now < queue.Origin():
		panic(outsideBubble)
	case o.repeats:
		return t.arm(now, at, checkPeriod(d))
	}
	return !queue.Closed() && t.entry.TryReset(queue.Origin(), at) || t.arm(now, at, 0)
}

// Stop disarms the timer. True means that it was pending and its func will not be
// called. False means that it was not armed, or that the call has begun; Stop does
// not wait for that to end. A repeat is pending until it is stopped, in its own
// callback too. The loop keeps nothing of a stopped timer, though if it has over
// 16,000 others it may take a second to let go.
func (t *Timer) Stop() bool {
	t.prefetch()
	ts := &t.owner().loop.timers
	ts.mu.Lock()
	wasArmed := ts.disarm(&t.entry)
	ts.mu.Unlock()
	return wasArmed
}

// Deadline returns the time at which the timer is due, and false unless it is
// armed. In its own callback a repeat gives the deadline of its next call; with
// [FixedDelay], the one that it would have if the callback returned now.
func (t *Timer) Deadline() (verge.Time, bool) {
	o := t.owner()
	ts := &o.loop.timers
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t.entry.Running() && !o.loop.closing.Load() {
		return verge.Now().Add(o.period), true
	}
	return ts.queue.Deadline(&t.entry)
}

// Sleep waits for d to pass, with the loop's precision. It returns early with the
// error of ctx, or [ErrClosed]. In a callback it returns [ErrInLoop].
func (l *Loop) Sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	fired := make(chan struct{})
	w, err := l.beginWait(ctx, fired, l.closed)
	if err != nil {
		return err
	}
	defer w.end()
	defer l.AfterFunc(d, func() { close(fired) }).Stop()
	return w.wait()
}
