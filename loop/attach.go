package loop

import (
	"slices"

	"github.com/verge/verge"
)

// Attach returns a wheel that the loop drives, calling fire for each timer that
// expires. Its timers cost no lock, closure or allocation. Its deadlines are on
// the axis of [Loop.Now], and no order holds between different wheels.
//
// Use one wheel for each purpose, not for each connection. Attach, use and detach
// it only in the loop's callbacks or before Run. The loop runs its passes, and
// shrinks it after a burst. A timer that keeps scheduling itself in the past
// starves nobody, but its wheel's passes can then no longer be kept short.
func Attach[T any](l *Loop, fire func(verge.ID, T)) *verge.Wheel[T] {
	needFunc(fire != nil)
	now := verge.Now()
	a := &attached[T]{driver: driver[T]{wheel: verge.New[T](now), mayJump: true, at: now}, fire: fire}
	l.attached = append(l.attached, a)
	return a.wheel
}

// Detach makes the loop forget w, at once even in w's own callback. The wheel
// keeps its timers. Detach does nothing if w is not attached to l. Call it only
// in the loop's callbacks or before Run.
func Detach[T any](l *Loop, w *verge.Wheel[T]) {
	for i, a := range l.attached {
		if a, ok := a.(*attached[T]); ok && a.wheel == w {
			a.fire = nil
			l.attached = slices.Concat(l.attached[:i], l.attached[i+1:]) // a turn may be ranging over the old slice
			return
		}
	}
}

// An attachment is an attached wheel, whatever its type of value.
type attachment interface {
	run(l *Loop, now verge.Time)
	next() verge.Time
	pending() int
	noteSize()
	ebbed() bool
	trim()
}

type attached[T any] struct {
	driver[T]
	fire func(verge.ID, T) // nil once detached
}

func (a *attached[T]) pending() int { return a.wheel.Len() }

func (a *attached[T]) run(l *Loop, now verge.Time) {
	live := func() bool { return a.fire != nil && !l.closing.Load() }
	if !live() {
		return
	}
	a.drive(now, func(at verge.Time, id verge.ID, v T) bool {
		l.countFiring(l.TurnStart().Sub(at))
		l.call(func() { a.fire(id, v) })
		return live()
	})
}

func (l *Loop) fireAttached(now verge.Time) {
	for _, a := range l.attached {
		a.run(l, now)
	}
}

// nextAttached returns when the attached wheels need their next pass.
func (l *Loop) nextAttached() verge.Time {
	at := never
	for _, a := range l.attached {
		at = min(at, a.next())
		if a.noteSize(); a.ebbed() {
			l.wantTrim()
		}
	}
	return at
}
