package loop

import "github.com/verge/verge/internal/highwater"

// wantShrink asks the loop to give memory back before long.
func (l *Loop) wantShrink() {
	if !l.shrinkWanted.Load() {
		l.shrinkWanted.Store(true)
		l.wake()
	}
}

// shrink plans to give memory back if that is wanted, and does so when it is time.
func (l *Loop) shrink() {
	switch {
	case !l.shrinkWanted.Load():
	case l.shrinkAt == never:
		l.shrinkAt = l.TurnStart().Add(highwater.Delay)
	case l.shrinkAt <= l.TurnStart():
		l.shrinkAt, l.callsAtShrink = never, l.stats.calls
		l.shrinkWanted.Store(false)
		l.timers.mu.Lock()
		l.timers.queue.Shrink()
		l.timers.mu.Unlock()
		l.posts.shrink()
		for _, a := range l.attached {
			a.shrink()
		}
	}
}
