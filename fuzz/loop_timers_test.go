package fuzz

import (
	"math"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// An arming is the latest deadline of a Timer, or of a timer on an attached wheel.
type arming struct {
	pending bool
	due     verge.Time
	since   verge.Time // when it was armed
	seq     int
	reset   bool // its place among its ties is unspecified
}

// unscheduled is the deadline of a FixedDelay repeat during its call.
const unscheduled = verge.Time(math.MaxInt64)

func (r *loopRun) arming(due verge.Time, reset bool) arming {
	r.seq++
	return arming{pending: true, due: due, since: verge.Now(), seq: r.seq, reset: reset}
}

// precedes reports whether a must fire before b. A repeat that catches up is armed
// for a past deadline, which like any other need count only from its arming.
func (a *arming) precedes(b *arming) bool {
	due := max(a.due, a.since)
	return a.pending && a.seq < b.seq && (due < b.due || due == b.due && !a.reset && !b.reset)
}

// fire checks that a is pending and due. The clock is fake, so only a stall can
// excuse it for being late by even a nanosecond.
func (r *loopRun) fire(a *arming) {
	now, due := verge.Now(), max(a.due, a.since)
	excused := due < now && r.stalls.from <= due && r.stalls.until == now
	r.check(a.pending && !r.closed, "%+v fired though it is not pending; closed: %t", *a, r.closed)
	r.check(now == due || excused, "%+v fired at %d; stalls: %+v", *a, now, r.stalls)
	a.pending = false
}

// settleTimers checks that no timer is overdue, and returns how many are pending.
func (r *loopRun) settleTimers() (pending int) {
	now := verge.Now()
	count := func(a *arming) {
		if a.pending = a.pending && !r.closed; !a.pending {
			return
		}
		if pending++; a.due <= now {
			r.check(false, "%+v has not fired by %d", *a, now)
		}
	}
	for _, t := range r.timers {
		count(&t.arming)
	}
	for _, w := range r.wheels {
		for _, t := range w.timers {
			if w.attached {
				count(&t.arming)
			}
		}
	}
	return pending
}

type modelTimer struct {
	*loop.Timer
	arming
	scope *modelScope

	period     time.Duration // 0 unless it repeats
	fixedDelay bool
	catchUp    int
	callsLeft  int // a repeat stops itself, so that the run ends
}

// addTimer returns a timer that is yet to be made, what makes it, and its func.
func (r *loopRun) addTimer() (*modelTimer, maker, func()) {
	t := &modelTimer{scope: r.scope()}
	r.timers = append(r.timers, t)
	return t, r.maker(t.scope), r.callback(func() func() {
		r.fire(&t.arming)
		for _, u := range r.timers {
			if u.precedes(&t.arming) {
				r.check(false, "%+v fired before %+v", t.arming, u.arming)
			}
		}
		if t.period == 0 {
			return nil
		}
		return r.repeat(t)
	})
}

// repeat arms t again as its call begins, and returns what to do as the call ends.
func (r *loopRun) repeat(t *modelTimer) (end func()) {
	missed, next := 0, unscheduled
	if !t.fixedDelay {
		overdue := verge.Now().Sub(t.due) / t.period
		skipped := overdue - min(overdue, time.Duration(t.catchUp))
		missed, next = int(min(skipped, math.MaxInt)), t.due.Add((skipped+1)*t.period)
	}
	r.check(t.Missed() == missed, "Missed = %d, want %d", t.Missed(), missed)
	t.arming = r.arming(next, true)
	if t.callsLeft--; t.callsLeft < 0 {
		r.stop(t)
	}
	return func() {
		if t.pending && t.due == unscheduled {
			r.arm(t, t.period, true)
		}
	}
}

func (r *loopRun) arm(t *modelTimer, d time.Duration, reset bool) {
	t.arming = r.arming(verge.Now().Add(max(d, 0)), reset)
	t.pending = !r.closed && !t.scope.isClosed()
}

// timerDelay is delay, or now and then the longest.
func (r *loopRun) timerDelay() time.Duration {
	if r.in.below(32) == 1 {
		return math.MaxInt64
	}
	return r.delay()
}

func (r *loopRun) afterFunc() {
	d := r.timerDelay()
	t, m, f := r.addTimer()
	t.Timer = m.AfterFunc(d, f)
	r.arm(t, d, false)
}

func (r *loopRun) atFunc() {
	d := r.delay()
	t, m, f := r.addTimer()
	t.Timer = m.AtFunc(time.Now().Add(d), f)
	r.arm(t, d, false)
}

func (r *loopRun) newTimer() {
	t, m, f := r.addTimer()
	t.Timer = m.NewTimer(f)
}

func (r *loopRun) everyFunc() {
	t, m, f := r.addTimer()
	t.period, t.callsLeft = r.positiveDelay(), r.in.below(12)
	first, opts := t.period, []loop.RepeatOption(nil)
	if r.in.below(3) == 1 {
		first = r.delay()
		opts = append(opts, loop.FirstAfter(first))
	}
	if t.fixedDelay = r.in.below(3) == 1; t.fixedDelay {
		opts = append(opts, loop.FixedDelay())
	}
	if r.in.below(3) == 1 {
		t.catchUp = r.in.below(5)
		opts = append(opts, loop.CatchUp(t.catchUp))
	}
	t.Timer = m.EveryFunc(t.period, f, opts...)
	r.arm(t, first, false)
}

// wantPending checks what Stop or Reset returned. A loop that is closing drops its
// timers at a moment of its own choosing.
func (r *loopRun) wantPending(t *modelTimer, method string, got bool) {
	r.check(got == t.pending || r.closed && !r.done, "%s = %t for %+v", method, got, t.arming)
}

func (r *loopRun) resetTimer() {
	t := pick(r.in, r.timers)
	if t == nil {
		return
	}
	d := r.timerDelay()
	if t.period != 0 {
		d = max(d, 1)
		t.period = d
	}
	r.wantPending(t, "Reset", t.Reset(d))
	r.arm(t, d, t.pending)
}

func (r *loopRun) stopTimer() {
	if t := pick(r.in, r.timers); t != nil {
		r.stop(t)
	}
}

func (r *loopRun) stop(t *modelTimer) {
	r.wantPending(t, "Stop", t.Stop())
	t.pending = false
}

type modelWheel struct {
	*verge.Wheel[func()]
	attached bool
	timers   []*wheelTimer
}

type wheelTimer struct {
	arming
	id verge.ID
}

func (r *loopRun) attach() {
	r.onLoop(func() {
		if len(r.wheels) < 3 {
			w := loop.Attach(r.loop, func(_ verge.ID, f func()) { f() })
			r.wheels = append(r.wheels, &modelWheel{Wheel: w, attached: true})
		}
	})
}

// withWheel runs op on the loop with one of the wheels, if there is any.
func (r *loopRun) withWheel(op func(*modelWheel)) {
	r.onLoop(func() {
		if w := pick(r.in, r.wheels); w != nil {
			op(w)
		}
	})
}

func (r *loopRun) detach(w *modelWheel) {
	loop.Detach(r.loop, w.Wheel)
	w.attached = false
}

// scheduleAttached sets a new timer, or an old one that may be pending.
func (r *loopRun) scheduleAttached() {
	r.withWheel(func(w *modelWheel) {
		t := pick(r.in, w.timers)
		if t == nil || r.in.below(3) != 1 {
			t = new(wheelTimer)
			w.timers = append(w.timers, t)
		}
		at, detaches := verge.Now().Add(r.timerDelay()), r.in.below(64) == 1
		id := w.Set(t.id, at, r.callback(func() func() {
			r.check(w.attached, "a detached wheel fired")
			r.fire(&t.arming)
			for _, u := range w.timers {
				if u.precedes(&t.arming) {
					r.check(false, "%+v fired before %+v", *u, *t)
				}
			}
			if detaches {
				r.detach(w)
			}
			return nil
		}))
		due, _ := w.Deadline(id) // the wheel's clock may lag behind the loop's
		r.check(at <= due && due <= max(at, verge.Now()), "the deadline %d was stored as %d", at, due)
		r.check((id == t.id) == t.pending, "Set gave ID %#x for %+v", id, *t)
		t.id, t.arming = id, r.arming(due, t.pending)
	})
}

func (r *loopRun) cancelAttached() {
	r.withWheel(func(w *modelWheel) {
		if t := pick(r.in, w.timers); t != nil {
			r.check(w.Cancel(t.id) == t.pending, "Cancel = %t for %+v", !t.pending, *t)
			t.pending = false
		}
	})
}
