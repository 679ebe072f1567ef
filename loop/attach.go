package loop

import (
	"slices"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/highwater"
	"github.com/verge/verge/internal/timerq"
)

// Attach returns a wheel that the loop drives, calling fire for each timer that
// expires. Its timers cost no lock, closure or allocation. Its deadlines are on
// the axis of [Loop.Now], and no order holds between different wheels.
//
// Use one wheel for each purpose, not for each connection. Attach, use and detach
// it only in the loop's callbacks or before Run; after [Start], go through
// [Loop.Do]. Attach and Detach panic elsewhere. The loop runs the wheel's passes,
// and shrinks it after a burst. A timer that keeps scheduling itself in the past
// starves nobody, but its wheel's passes can then no longer be kept short.
func Attach[T any](l *Loop, fire func(verge.ID, T)) *verge.Wheel[T] {
	needFunc(fire != nil)
	l.mustOwnWheels("Attach")
	now := l.readClock()
	a := &attached[T]{wheel: verge.New[T](now), at: now, fire: fire}
	l.attached = append(l.attached, a)
	return a.wheel
}

// Detach makes the loop forget w, at once even in w's own callback. The wheel
// keeps its timers. Detach does nothing if w is not attached to l. Call it only
// in the loop's callbacks or before Run.
func Detach[T any](l *Loop, w *verge.Wheel[T]) {
	l.mustOwnWheels("Detach")
	for i, a := range l.attached {
		if a, ok := a.(*attached[T]); ok && a.wheel == w {
			a.fire = nil
			l.attached = slices.Concat(l.attached[:i], l.attached[i+1:]) // a turn may be ranging over the old slice
			return
		}
	}
}

// mustOwnWheels panics if the loop is running and the caller is not in a callback.
func (l *Loop) mustOwnWheels(caller string) {
	l.mustBeMade()
	if l.InLoop() || isClosed(l.done) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.claimed && !l.closing.Load() {
		panic("loop: " + caller + " on a running loop must be called in one of its callbacks, such as a func given to Do or Post")
	}
}

// An attachment is an attached wheel, whatever its type of value.
type attachment interface {
	run(l *Loop)
	next() verge.Time
	len() int
	oversized() bool
	shrink()
}

type attached[T any] struct {
	wheel *verge.Wheel[T]
	fire  func(verge.ID, T) // nil once detached
	size  highwater.Mark

	// A timer that keeps scheduling itself in the past is always due at the wheel's
	// clock, so a caller that follows Next would never get past that time. To notice
	// this, run counts laps: a lap is as many firings at one time as the wheel had
	// timers. After maxLaps it makes one pass straight to the present.
	at   verge.Time // the time of the latest pass that fired a timer
	laps int
	left int // the firings that remain in this lap
}

const (
	maxLaps  = 4
	chunkLen = 4096 // see Wheel.Shrink
)

func (a *attached[T]) len() int         { return a.wheel.Len() }
func (a *attached[T]) next() verge.Time { return timerq.NextPass(a.wheel) }

// run fires one budget of the timers that are due.
func (a *attached[T]) run(l *Loop) {
	if a.fire == nil || l.closing.Load() {
		return
	}
	a.size.Note(a.len())
	b, now := l.newBudget(), l.TurnStart()
	fire := func(at verge.Time, id verge.ID, v T) bool {
		a.countLaps(at)
		l.countFiring(b.Now().Sub(at))
		l.call(func() { a.fire(id, v) })
		return b.Spend() && a.fire != nil && !l.closing.Load() && a.laps <= maxLaps
	}
	if a.laps <= maxLaps {
		timerq.Drain(a.wheel, now, &b, fire)
		return
	}
	a.laps = 0
	for id, v := range a.wheel.Expired(now) {
		if !fire(now, id, v) {
			return
		}
	}
}

func (a *attached[T]) countLaps(at verge.Time) {
	if at > a.at {
		a.at, a.laps, a.left = at, 0, 0
	}
	if a.left--; a.left < 0 {
		a.laps, a.left = a.laps+1, a.len()
	}
}

func (a *attached[T]) oversized() bool {
	a.size.Note(a.len())
	return a.size.Fallen(a.len())
}

func (a *attached[T]) shrink() {
	if a.oversized() {
		a.wheel.Shrink()
		// Scattered survivors can pin most of the slab. Taking the capacity as the peak keeps
		// the wheel oversized then, so it is shrunk again as they go. One chunk is not counted,
		// as even a few timers need that.
		a.size.Reset(a.wheel.Cap() - chunkLen)
	}
}

func (l *Loop) fireAttached() {
	for _, a := range l.attached {
		a.run(l)
	}
}

func (l *Loop) attachedLen() (n int) {
	for _, a := range l.attached {
		n += a.len()
	}
	return n
}

// nextAttached returns when the attached wheels need their next pass.
func (l *Loop) nextAttached() verge.Time {
	at := never
	for _, a := range l.attached {
		at = min(at, a.next())
		if l.stats.calls != l.callsAtShrink && a.oversized() { // only a callback changes a wheel
			l.wantShrink()
		}
	}
	return at
}
