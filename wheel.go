package verge

import (
	"fmt"
	"iter"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// MaxTimers is the most timers that one wheel holds at a time.
const MaxTimers = 1 << 30

// An ID names a timer on the wheel that issued it. Zero is no timer.
//
// A wheel never issues an ID twice, so a stale one is harmless: once its timer
// has fired or been cancelled, every method reports false and touches nothing.
// On another wheel an ID may name some other timer, but corrupts nothing.
type ID uint64

// A Wheel holds timers, each a deadline and a value. Make one with [New], and do
// not copy it. The zero Wheel is empty, and panics if asked to hold a timer.
//
// Its clock only goes forward, and only [Wheel.Expired] moves it. A deadline
// before the clock is stored as the clock; moving the clock changes no stored
// deadline. The same calls always give the same results.
//
// Scheduling, resetting, cancelling and firing take constant time and allocate
// nothing once there is room, and growing copies no timer. If T has no pointers
// the collector scans no timer. A timer that has fired or been cancelled keeps
// neither its place nor its value.
//
// Like a map, a Wheel belongs to one goroutine at a time. That holds for every
// method, [Wheel.Next] and [Wheel.Earliest] included.
type Wheel[T any] struct {
	_ noCopy
	q core.Queue
}

// A package that uses a Wheel compiles its methods, and can inline core's functions
// into them only if this package has done so too. That is a tenth of firing a timer.
var _ Wheel[struct{}]

// noCopy makes go vet report a copy of the struct that holds it.
type noCopy struct{}

func (*noCopy) Lock()   {}
func (*noCopy) Unlock() {}

// New returns an empty wheel whose clock reads now. Any goroutine may call it.
func New[T any](now Time) *Wheel[T] {
	w := new(Wheel[T])
	core.Init[T](&w.q, now.key(), MaxTimers, kernels())
	return w
}

// Schedule adds a timer that yields v at the given time. It panics, changing
// nothing, if the wheel holds [MaxTimers].
func (w *Wheel[T]) Schedule(at Time, v T) ID {
	id, value := w.q.Add(at.key())
	*(*T)(value) = v
	return ID(id)
}

// Reset moves a pending timer to a new deadline; its ID stays the same. It
// reports false, and does nothing, if the timer has fired or been cancelled.
func (w *Wheel[T]) Reset(id ID, at Time) bool {
	return w.q.Reset(alloc.ID(id), at.key())
}

// Set makes v due at the given time, whether or not id is pending, and returns
// the ID to keep: id if it was pending, otherwise a new one.
func (w *Wheel[T]) Set(id ID, at Time, v T) ID {
	if !w.Reset(id, at) {
		return w.Schedule(at, v)
	}
	*(*T)(w.q.Value(alloc.ID(id))) = v
	return id
}

// Cancel removes a timer and reports whether it was pending.
func (w *Wheel[T]) Cancel(id ID) bool {
	return w.q.Cancel(alloc.ID(id))
}

// Deadline returns the stored deadline of a pending timer.
func (w *Wheel[T]) Deadline(id ID) (Time, bool) {
	if at, ok := w.q.Deadline(alloc.ID(id)); ok {
		return timeOf(at), true
	}
	return 0, false
}

// Value returns the value of a pending timer.
func (w *Wheel[T]) Value(id ID) (v T, ok bool) {
	if value := w.q.Value(alloc.ID(id)); value != nil {
		return *(*T)(value), true
	}
	return v, false
}

// Expired returns the timers that are due. Ranging over it is a pass, which
// raises the clock to now and then yields precisely the timers due by the clock,
// in deadline order. Equal deadlines come in the order scheduled, except that a
// timer that was reset takes an unspecified place among its ties.
//
// A timer is removed just before it is yielded, and the body may call any
// method. A timer that it cancels is not yielded, and one that it schedules or
// resets waits for the next pass. A break or a panic leaves the rest pending, in
// order. A pass inside a pass panics.
//
// A pass at no later than [Wheel.Next] does bounded work between yields, so a
// caller that has fallen behind can catch up in slices with
// Expired(min(now, next)). A longer jump may pause by the number of timers that
// it passes or lands among, never by its length; a postponed timer may still be
// met, once, at a deadline that it had before.
func (w *Wheel[T]) Expired(now Time) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		if w.q.BeginPass(now.key()) {
			w.pass(yield)
		}
	}
}

func (w *Wheel[T]) pass(yield func(ID, T) bool) {
	defer w.q.EndPass()
	for w.q.Due() {
		id, cell := w.q.Pop()
		if cell == nil {
			return
		}
		v := *(*T)(cell.Value())
		*(*T)(cell.Value()) = *new(T)
		if !yield(ID(id), v) {
			return
		}
	}
}

// All returns the pending timers, in no order. The body may change the wheel: a
// timer removed before its turn is not yielded, and a new one may be.
func (w *Wheel[T]) All() iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		for id, cell := range w.q.All() {
			if !yield(ID(id), *(*T)(cell.Value())) {
				return
			}
		}
	}
}

// Next returns when to call [Wheel.Expired] next, and false only if the wheel is
// empty. It takes constant time and is never later than the earliest deadline.
// It is earlier, as early as the clock, while the wheel has housekeeping to do:
// sorting a crowd of timers ahead of time, a few in each pass, so that the crowd
// makes nobody late. It is before the clock only until a pass has run to its end.
// For up to 256 timers it is exact.
func (w *Wheel[T]) Next() (Time, bool) {
	if w.q.Len() == 0 {
		return 0, false
	}
	return timeOf(w.q.Next()), true
}

// Peek returns the timer that is due at [Wheel.Next] and would be yielded first,
// and leaves it pending. It takes constant time, and reports false if the wheel is
// empty or Next is a time for housekeeping.
func (w *Wheel[T]) Peek() (id ID, v T, ok bool) {
	if first, value := w.q.Peek(); value != nil {
		return ID(first), *(*T)(value), true
	}
	return 0, v, false
}

// Earliest returns the earliest deadline, and false if the wheel is empty. It
// may walk all the timers near that deadline, and once those postponed from before
// it; to drive a wheel, use [Wheel.Next].
func (w *Wheel[T]) Earliest() (Time, bool) {
	if w.Len() == 0 {
		return 0, false
	}
	return timeOf(w.q.Earliest()), true
}

// Len returns the number of pending timers.
func (w *Wheel[T]) Len() int { return w.q.Len() }

// Cap returns how many timers the wheel can hold without allocating.
func (w *Wheel[T]) Cap() int { return w.q.Cap() }

// Grow makes room for n more timers, so that scheduling them allocates nothing.
// It panics, changing nothing, if n is negative or would exceed [MaxTimers].
func (w *Wheel[T]) Grow(n int) {
	if n < 0 {
		panic("verge: Grow with a negative count")
	}
	w.q.Grow(n)
}

// Shrink gives back the parts of the slab, up to 4,096 timers each, that are wholly
// unused. It moves no timer. New timers fill the first parts, so the others come
// free as the survivors of a burst end.
func (w *Wheel[T]) Shrink() { w.q.Shrink() }

// Clear cancels every timer. The clock and the room stay as they are.
func (w *Wheel[T]) Clear() {
	for id := range w.All() {
		w.Cancel(id)
	}
}

// Verify checks the wheel's structure and describes the first fault it finds.
// It visits every slot and timer, and is meant for tests and fuzzing: only a
// data race or a bug in this package makes it fail.
func (w *Wheel[T]) Verify() error {
	if err := w.q.Verify(); err != nil {
		return fmt.Errorf("verge: %w", err)
	}
	return nil
}
