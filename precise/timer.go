package precise

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/prefetch"
	"github.com/verge/verge/internal/stdclock"
	"github.com/verge/verge/internal/timerq"
)

// A Timer is a single event, as a [time.Timer] is. Make one with [NewTimer] or
// [AfterFunc].
type Timer struct {
	// AfterFunc arms an entry that it borrows from the shard, so the shard has no pointer to
	// the Timer, which can stay on its caller's stack. The first Stop or Reset returns that
	// entry. Reset arms the Timer's own, which takes one cache miss less to reach.
	own      funcEntry
	borrowed *funcEntry // nil once returned; guarded by the shard's lock
	shard    *shard

	C <-chan time.Time // receives the time of the event; nil for AfterFunc

	std    *time.Timer     // for NewTimer, and for AfterFunc in a bubble
	wakeUp sharedWakeUpRef // for std
}

type funcEntry = timerq.Entry[func()]

// Sleep pauses the calling goroutine for at least d, as [time.Sleep] does.
func Sleep(d time.Duration) {
	if stdclock.Coarse && d > 0 { // a runtime timer could end early
		done := make(chan struct{})
		AfterFunc(d, func() { close(done) })
		<-done
		return
	}
	if needsWakeUp(d) {
		now := verge.Now()
		chosenShard().addWakeUp(now, d)
		d -= verge.Now().Sub(now) // else the runtime's timer would be due only after its wake-up
	}
	time.Sleep(d)
}

// After is NewTimer(d).C, as [time.After] is. Where most waits end some other way,
// a [Timer] that is stopped or reset costs less.
func After(d time.Duration) <-chan time.Time { return NewTimer(d).C }

// NewTimer returns a timer that sends the time on its channel once d has passed, as
// [time.NewTimer] does.
func NewTimer(d time.Duration) *Timer {
	t := new(Timer) // NewTimer is inlined, so this can be on the caller's stack
	t.startChannel(d)
	return t
}

func (t *Timer) startChannel(d time.Duration) {
	t.std = time.NewTimer(stdclock.Pad(d))
	if t.C, t.shard = t.std.C, chosenShard(); needsWakeUp(d) {
		t.wakeUp.store(t.shard.addWakeUp(verge.Now(), d))
	}
}

// AfterFunc calls f on a goroutine of its own once d has passed, as [time.AfterFunc]
// does.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := new(Timer) // AfterFunc is inlined, so this can be on the caller's stack
	t.startFunc(d, f)
	return t
}

func (t *Timer) startFunc(d time.Duration, f func()) {
	now, s := verge.Now(), chosenShard()
	s.lockToAdd()
	defer s.mu.Unlock()
	if t.shard = s; !s.onRealClock(now) {
		t.std = time.AfterFunc(d, f)
		return
	}
	e := s.spare
	if s.spare = nil; e == nil {
		e = new(funcEntry)
	}
	e.Value, t.own.Value, t.borrowed = f, f, e
	at := now.Add(max(d, 0))
	s.funcs.Arm(e, now, at)
	s.wakeForFunc(now, at)
	if s.funcs.Len()%spreadEvery == 0 {
		chooseAnother()
	}
}

// returnBorrowed stops the borrowed entry, makes it the shard's spare, and reports whether
// it was armed. It needs the lock.
func (t *Timer) returnBorrowed() (wasArmed bool) {
	e := t.borrowed
	wasArmed = t.shard.disarm(e)
	e.Value, t.borrowed, t.shard.spare = nil, nil, e
	return wasArmed
}

// Stop keeps the timer from firing, and reports whether it was pending, as
// [time.Timer.Stop] does. No stale value is received from C afterwards. Stop does not
// wait for a func that has started.
func (t *Timer) Stop() bool {
	switch {
	case t.std != nil:
		t.shard.cancelWakeUp(t.wakeUp.load())
		return t.std.Stop()
	case t.shard == nil:
		return new(time.Timer).Stop() // for its panic
	}
	t.shard.mu.Lock()
	var wasArmed bool
	if t.borrowed != nil {
		wasArmed = t.returnBorrowed()
	} else {
		wasArmed = t.shard.disarm(&t.own)
	}
	t.shard.mu.Unlock()
	return wasArmed
}

// Reset makes the timer fire once d has passed, and reports whether it was pending,
// as [time.Timer.Reset] does. No stale value is received from C afterwards.
func (t *Timer) Reset(d time.Duration) bool {
	prefetch.Line(t) // overlaps a cache miss with reading the clock
	now := verge.Now()
	at := now.Add(max(d, 0))
	if t.own.TryReset(origin, at) {
		return true
	}
	s := t.shard
	switch {
	case t.std != nil:
		return t.resetStd(now, d)
	case s == nil:
		return new(time.Timer).Reset(d) // for its panic
	case now < origin: // a real timer that is reset in a bubble never fires, like time.Timer on most systems
		now, at = origin, never
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var wasArmed bool
	if t.borrowed != nil {
		wasArmed = t.returnBorrowed()
		s.funcs.ArmLazy(&t.own, now, at)
	} else {
		wasArmed = s.funcs.Arm(&t.own, now, at)
	}
	s.wakeForFunc(now, at)
	return wasArmed
}

func (t *Timer) resetStd(now verge.Time, d time.Duration) bool {
	wasArmed := t.std.Reset(stdclock.Pad(d))
	t.shard.cancelWakeUp(t.wakeUp.load())
	t.wakeUp.store(t.shard.addWakeUp(now, d))
	return wasArmed
}
