package loop

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/prefetch"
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
type Timer struct {
	state atomic.Uint64 // a timerState
	id    verge.ID      // its node while it has a deadline; guarded by timers.mu
	f     func()
	owner *owner
}

// An owner has what a timer belongs to. Plain timers share their loop's, which
// keeps them to 32 bytes. A repeat or a scope's timer has one to itself.
type owner struct {
	loop *Loop

	scope      *Scope
	prev, next *Timer // among the scope's armed timers

	repeats bool
	repeat
}

// AfterFunc calls f on the loop once d has passed.
func (l *Loop) AfterFunc(d time.Duration, f func()) *Timer { return l.NewTimer(f).start(after(d)) }

// AtFunc calls f on the loop once t has come. It converts t at the call, by
// [verge.At], so later changes to the wall clock move nothing.
func (l *Loop) AtFunc(t time.Time, f func()) *Timer { return l.NewTimer(f).start(notBefore(t)) }

// NewTimer returns a timer for f that is not armed until [Timer.Reset].
func (l *Loop) NewTimer(f func()) *Timer {
	needFunc(f != nil)
	return &Timer{f: f, owner: &l.timers.plain}
}

// newOwnedTimer makes a timer and its owner in one allocation.
func (l *Loop) newOwnedTimer(scope *Scope, f func()) *Timer {
	needFunc(f != nil)
	both := &struct {
		timer Timer
		owner owner
	}{timer: Timer{f: f}, owner: owner{loop: l, scope: scope}}
	both.timer.owner = &both.owner
	return &both.timer
}

func after(d time.Duration) verge.Time { return verge.Now().Add(max(d, 0)) }

func notBefore(t time.Time) verge.Time { return max(verge.At(t), verge.Now()) }

func (t *Timer) start(at verge.Time) *Timer {
	t.arm(at, 0)
	return t
}

// arm gives t a deadline, and a period unless that is 0. It reports whether t was
// armed before.
func (t *Timer) arm(at verge.Time, period time.Duration) bool {
	l := t.owner.loop
	l.timers.mu.Lock()
	if period != 0 {
		t.owner.period, t.owner.due = period, at
	}
	wasArmed := l.timers.arm(t, at)
	l.timers.mu.Unlock()
	l.wakeBy(at)
	return wasArmed
}

// Reset arms the timer to fire after d, whether it is pending, has fired or was
// stopped, and reports whether it was pending. For a repeat it sets the period to
// d, which must be positive, and restarts the grid.
func (t *Timer) Reset(d time.Duration) bool {
	prefetch.Line(t) // among a million timers, this nearly halves the time
	at := after(d)
	if t.owner.repeats {
		return t.arm(at, checkPeriod(d))
	}

	// Postponing touches the timer alone. Its node stays where it is, and is moved
	// as the old deadline draws near.
	old, next := timerState(t.state.Load()), stateFor(at)
	if old.hasDeadline() && next >= old && t.state.CompareAndSwap(uint64(old), uint64(next)) {
		return true
	}
	return t.arm(at, 0)
}

// Stop disarms the timer. True means that it was pending and its func will not be
// called. False means that it was not armed, or that the call has begun; Stop does
// not wait for that to end. A repeat is pending until it is stopped, in its own
// callback too. The loop keeps nothing of a stopped timer.
func (t *Timer) Stop() bool {
	ts := &t.owner.loop.timers
	ts.mu.Lock()
	wasArmed := ts.disarm(t)
	ts.mu.Unlock()
	return wasArmed
}

// Sleep waits for d to pass, with the loop's precision. It returns early with the
// error of ctx, or [ErrClosed]. It is for other goroutines: in a callback it would
// wait for itself.
func (l *Loop) Sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	fired := make(chan struct{})
	defer l.AfterFunc(d, func() { close(fired) }).Stop()
	select {
	case <-fired:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-l.closed:
		if isClosed(fired) {
			return nil
		}
		return ErrClosed
	}
}
