package loop

import (
	"sync"
	"time"

	"github.com/verge/verge"
)

// A timerState is one of the constants below, or else a deadline.
//
//	stopped -> deadline -> collected -> stopped, or for a repeat the next deadline
//	                                 -> running -> deadline, with FixedDelay
//
// Stop and Reset take a timer out of any state. Two changes are made without the
// lock: postponing a deadline, and collected -> stopped as a plain timer fires.
type timerState uint64

const (
	stopped   timerState = iota
	collected            // out of the wheel, and about to be called
	running              // in its callback, and to be armed afterwards
)

// stateFor keeps the order of times. The clock never reads the three earliest.
func stateFor(at verge.Time) timerState { return timerState(at) ^ 1<<63 }

func (s timerState) hasDeadline() bool    { return s > running }
func (s timerState) deadline() verge.Time { return verge.Time(s ^ 1<<63) }

// timers holds a loop's Timers. One with a deadline has a node in the wheel that,
// once the moves are made, is due no later.
type timers struct {
	mu sync.Mutex
	driver[*Timer]

	// Deadlines brought forward wait here and move together. One at a time, each
	// node's cache misses would have to finish before the lock could be released.
	moves []move

	_     [64]byte
	plain owner // read by every Reset

	_    [64]byte
	due  []firing // collected timers; for the loop's goroutine only
	done int      // how many of those have had their turn
}

type move struct {
	id verge.ID
	to verge.Time
}

type firing struct {
	timer    *Timer
	deadline verge.Time
}

func (ts *timers) init(l *Loop, now verge.Time) {
	ts.wheel = verge.New[*Timer](now)
	ts.moves = make([]move, 0, 64)
	ts.due = make([]firing, 0, shareCount)
	ts.plain.loop = l
}

// arm sets the deadline of t and reports whether it was armed. It needs the lock.
func (ts *timers) arm(t *Timer, at verge.Time) bool {
	o := t.owner
	if o.loop.closing.Load() || o.scope != nil && o.scope.closed.Load() {
		return ts.disarm(t)
	}
	old := timerState(t.state.Swap(uint64(stateFor(at))))
	if old.hasDeadline() {
		if ts.moves = append(ts.moves, move{t.id, at}); len(ts.moves) == cap(ts.moves) {
			ts.makeMoves()
		}
		return true
	}
	t.id = ts.wheel.Schedule(at, t)
	if old == stopped && o.scope != nil {
		o.scope.link(t)
	}
	return old != stopped
}

// disarm stops t and reports whether it was armed. It needs the lock.
func (ts *timers) disarm(t *Timer) bool {
	old := timerState(t.state.Swap(uint64(stopped)))
	if old.hasDeadline() {
		ts.noteSize()
		if ts.wheel.Cancel(t.id); ts.ebbed() {
			t.owner.loop.wantTrim()
		}
	}
	if old != stopped && t.owner.scope != nil {
		t.owner.scope.unlink(t)
	}
	return old != stopped
}

func (ts *timers) makeMoves() {
	for _, m := range ts.moves {
		ts.wheel.Reset(m.id, m.to)
	}
	ts.moves = ts.moves[:0]
}

// headStart is how long before the end of a long sleep the loop looks in. Timers
// armed meanwhile for just after that end wake nobody, and a crowd of them must
// be sorted ahead of time.
const headStart = 125 * time.Millisecond

// next returns when the loop must next attend to its Timers. It needs the lock.
//
// It first moves the nodes of postponed timers out of the near future, a share at
// a time, or the loop would wake for each old deadline.
func (ts *timers) next(now verge.Time) verge.Time {
	if ts.done < len(ts.due) {
		return soon
	}
	ts.makeMoves()
	for s := (share{}); ; {
		at := ts.driver.next()
		if at == never {
			return never
		}
		if at.Sub(now) > 2*headStart {
			return at.Add(-headStart)
		}
		id, t, ok := ts.wheel.Peek()
		if !ok {
			return at
		}
		deadline := timerState(t.state.Load()).deadline()
		if deadline <= at {
			return at
		}
		ts.wheel.Reset(id, deadline)
		if !s.spend() {
			return soon
		}
	}
}

// collect takes one share of the timers due by now out of the wheel.
func (ts *timers) collect(now verge.Time) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.due, ts.done = ts.due[:0], 0
	ts.makeMoves()
	ts.drive(now, func(at verge.Time, _ verge.ID, t *Timer) bool {
		for {
			state := timerState(t.state.Load())
			if state.deadline() > at {
				t.id = ts.wheel.Schedule(state.deadline(), t) // it was postponed
				return true
			}
			if t.state.CompareAndSwap(uint64(state), uint64(collected)) {
				ts.due = append(ts.due, firing{t, state.deadline()})
				return true
			}
		}
	})
	if ts.ebbed() {
		ts.plain.loop.wantTrim()
	}
}

// fireTimers calls one share of the timers that are due. A timer stays pending up
// to the moment of its call, so an earlier callback can still stop it.
func (l *Loop) fireTimers(now verge.Time) {
	ts := &l.timers
	if ts.done == len(ts.due) {
		ts.collect(now)
	}
	var s share
	for ts.done < len(ts.due) && !l.closing.Load() {
		t, late := ts.due[ts.done].timer, l.TurnStart().Sub(ts.due[ts.done].deadline)
		ts.due[ts.done].timer = nil
		ts.done++
		if t.owner != &ts.plain {
			l.fireOwned(t, late)
		} else if t.state.CompareAndSwap(uint64(collected), uint64(stopped)) {
			l.countFiring(late)
			l.call(t.f)
		}
		if !s.spend() {
			return
		}
	}
}

// fireOwned fires a repeat or a scope's timer, which takes the lock.
func (l *Loop) fireOwned(t *Timer, late time.Duration) {
	ts, o := &l.timers, t.owner
	ts.mu.Lock()
	if timerState(t.state.Load()) != collected {
		ts.mu.Unlock()
		return
	}
	switch {
	case !o.repeats:
		ts.disarm(t)
	case o.fixedDelay:
		t.state.Store(uint64(running))
	default:
		ts.arm(t, o.advance(verge.Now()))
	}
	ts.mu.Unlock()

	l.countFiring(late)
	l.call(t.f)

	if o.fixedDelay {
		ts.mu.Lock()
		if timerState(t.state.Load()) == running {
			ts.arm(t, after(o.period))
		}
		ts.mu.Unlock()
	}
}

// close stops every timer, and lets go of the wheel's nodes.
func (ts *timers) close() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, f := range ts.due[ts.done:] {
		ts.disarm(f.timer)
	}
	ts.due, ts.done = nil, 0
	for _, t := range ts.wheel.All() {
		ts.disarm(t)
	}
	ts.wheel.Shrink()
}
