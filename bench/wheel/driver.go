package wheel

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

const (
	batch = 256              // operations between ticks
	tick  = time.Millisecond // how far the clock then moves
)

// A driver runs batches of operations on one implementation. It knows timers
// by their keys, which count from zero.
type driver interface {
	// start schedules the timer keys[i] after delays[i], for every i.
	start(keys []uint32, delays []time.Duration)
	// replace cancels the timers from lo up to hi and schedules new ones.
	replace(lo, hi int)
	// reset moves the timers from lo up to hi.
	reset(lo, hi int)
	// tick moves the clock one tick, and arms again the timers that fire.
	tick()
	// hold ticks until at least n timers have fired, and returns how many did.
	// Nothing is cancelled afterwards, so it need not keep the new handles.
	hold(n int) int
}

// An exactDriver's implementation can say when it is next due.
type exactDriver interface {
	driver
	// next asks that.
	next()
	// follow is hold with the clock moving to each such time.
	follow(n int) int
	// replaceOldest is replace with rising deadlines, and next after each.
	replaceOldest(lo, hi int)
}

// stop ends whatever a driver has running in the background.
func stop(d driver) {
	if s, ok := d.(interface{ stop() }); ok {
		s.stop()
	}
}

// A world is the part of a driver's state that all have in common.
type world struct {
	now     verge.Time
	random  measure.Random
	moves   [2]measure.Spread // for replacing or resetting even and odd keys
	rearms  measure.Spread    // for timers that fired
	holding bool              // timers will only fire, and never be moved

	asked  verge.Time // the latest answer to next, kept so that it is computed
	digest uint64     // of which timers fired when, in whatever order
}

// after returns the time d from now.
func (w *world) after(d time.Duration) verge.Time { return w.now + verge.Time(d) }

// moveDelay draws the delay with which a timer is replaced or reset.
func (w *world) moveDelay(key int) time.Duration { return w.random.Delay(w.moves[key&1]) }

// moved is moveDelay as a deadline.
func (w *world) moved(key int) verge.Time { return w.after(w.moveDelay(key)) }

// latest returns a deadline after all that it returned before, for the i-th
// operation of a batch.
func (w *world) latest(i int) verge.Time {
	return w.after(time.Minute + time.Duration(i)*(tick/batch))
}

// fire notes that a timer fired.
func (w *world) fire(key uint64) { w.digest += (key + 1) * uint64(w.now) }

// refire notes that a timer fired, and returns its next deadline.
func (w *world) refire(key uint64) verge.Time {
	w.fire(key)
	return w.after(w.random.Delay(w.rearms))
}
