package timerq

import (
	"sync/atomic"

	"github.com/verge/verge"
)

// An Entry is one timer. The zero Entry is stopped.
type Entry[T any] struct {
	state atomic.Uint64
	floor atomic.Int64 // while it is lazy, the earliest deadline that TryReset may set
	node  verge.ID     // its node in the wheel; once collected, the deadline that it had
	Value T
}

// A state is one of the constants below, or else a deadline:
//
//	63                          1      0
//	[ 2 + time since the origin ][ lazy ]
//
// An entry goes round these states, and Arm and Disarm take it out of any:
//
//	stopped -Arm-> deadline -Collect-> collected -Claim-> stopped
//	                                             -Run---> running -Arm-> deadline
//
// Only TryReset and Claim change a state without the queue's lock.
type state uint64

const (
	stopped   state = iota
	collected       // out of the wheel, and about to be called
	running         // in its callback, and to be armed afterwards

	lazy          state = 1 // the node may be due before the entry is, and TryReset may change the deadline
	firstDeadline state = 2 << 1
	lastOffset          = 1<<63 - 3 // stands for Never
)

func (s state) hasDeadline() bool { return s >= firstDeadline }
func (s state) isLazy() bool      { return s.hasDeadline() && s&lazy != 0 }

func (e *Entry[T]) load() state { return state(e.state.Load()) }

func (e *Entry[T]) change(from, to state) bool {
	return e.state.CompareAndSwap(uint64(from), uint64(to))
}

// Claim takes the right to fire a collected entry, and leaves it stopped. It reports
// false if somebody has armed or disarmed it since Collect. It needs no lock.
func (e *Entry[T]) Claim() bool { return e.change(collected, stopped) }

// Collected reports whether e is collected, and has not been claimed, armed or
// disarmed since.
func (e *Entry[T]) Collected() bool { return e.load() == collected }

// Run marks a collected entry as running, in which state it counts as armed.
func (e *Entry[T]) Run() { e.change(collected, running) }

// Running reports whether e has not been armed or disarmed since Run.
func (e *Entry[T]) Running() bool { return e.load() == running }

// stateFor returns the state for a deadline, without the lazy bit.
func stateFor(origin, at verge.Time) state {
	return firstDeadline + state(min(uint64(at-origin), lastOffset))<<1
}

func (q *Queue[T]) deadlineOf(s state) verge.Time {
	if offset := verge.Time((s - firstDeadline) >> 1); offset != lastOffset {
		return q.origin + offset
	}
	return Never
}
