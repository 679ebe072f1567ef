package wait

import (
	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
)

// maxAlarmMoves bounds how often WakeBy sets the alarm during one park, and so the system
// calls that a series of ever earlier deadlines costs.
const maxAlarmMoves = 8

// Wake ends the current Wait, or else the next.
func (w *Waiter) Wake() {
	switch {
	case w.woken.Swap(true):
	case w.blocking.Load():
		w.mu.Lock()
		defer w.mu.Unlock()
		w.unblock()
	default:
		w.unpark()
	}
}

// WakeBy brings forward the deadline of the current Wait, or else of the next.
//
// It sets the alarm of a parked goroutine, and leaves it parked. If it were woken to
// do that itself, it could still be in a run queue when the deadline came.
func (w *Waiter) WakeBy(deadline verge.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if int64(deadline) < w.wakeBy.Load() {
		w.wakeBy.Store(int64(deadline))
	}
	switch until := w.wakeTime(deadline.Add(w.Slack), w.parkLead); {
	case w.blocking.Load():
		w.unblock()
	case until >= w.parkedUntil:
	case w.alarmMoves < maxAlarmMoves && w.realTime != alarm.FakeClock(): // a caller in a bubble has the wrong clock
		w.alarmMoves++
		w.parkedUntil = until
		w.alarm.Set(until)
		w.alarm.BackUp(until)
	default:
		w.unpark()
	}
}

// mustWakeBefore reports whether WakeBy has asked for a time before the given one.
func (w *Waiter) mustWakeBefore(deadline verge.Time) bool {
	return verge.Time(w.wakeBy.Load()) < deadline
}

// unblock ends the current block, or else the next. It needs the lock.
func (w *Waiter) unblock() {
	if w.blocker != nil {
		w.blocker.Wake()
	}
}

// unpark ends the current park, or else the next.
func (w *Waiter) unpark() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
}
