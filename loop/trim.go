package loop

import (
	"time"

	"github.com/verge/verge"
)

const (
	// burst is the size beyond which a wheel or queue is worth shrinking later.
	burst = 4096

	// trimDelay keeps the memory of a load that comes and goes quickly.
	trimDelay = time.Second
)

// A tide follows a size, to tell when it has fallen to a quarter after a burst,
// and then to a quarter of that, down to nothing.
type tide struct{ mark int }

func (t *tide) note(size int) {
	if size > burst {
		t.mark = max(t.mark, size/4)
	}
}

func (t *tide) ebbed(size int) bool { return size < t.mark }

// settle records that memory was given back at this size.
func (t *tide) settle(size int) { t.mark = (size + 3) / 4 }

// wantTrim asks the loop to give memory back before long.
func (l *Loop) wantTrim() {
	if !l.trimWanted.Load() {
		l.trimWanted.Store(true)
		l.wake()
	}
}

// trim plans to give memory back if that is wanted, and does so when it is time.
func (l *Loop) trim(now verge.Time) {
	switch {
	case !l.trimWanted.Load():
	case l.trimAt == never:
		l.trimAt = now.Add(trimDelay)
	case l.trimAt <= now:
		l.trimAt = never
		l.trimWanted.Store(false)
		l.timers.mu.Lock()
		l.timers.trim()
		l.timers.mu.Unlock()
		l.posts.trim()
		for _, a := range l.attached {
			a.trim()
		}
	}
}
