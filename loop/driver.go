package loop

import "github.com/verge/verge"

// A driver runs a wheel's passes in slices, and watches its size.
type driver[T any] struct {
	wheel *verge.Wheel[T]
	tide  tide

	// A timer that keeps re-arming itself in the past is always due at the
	// wheel's clock, and would hold a caller that follows Next there for ever.
	// It shows as laps: going through the timers due at one time again and again.
	mayJump bool
	at      verge.Time // the time of the latest pass
	laps    int
	left    int // the most timers that can remain in this lap
}

const maxLaps = 4

// drive passes the timers due by now to fire, until fire returns false or one
// share is spent. It follows Next, so no pass makes a long pause, and each timer
// fires with the wheel's clock at its deadline, which fire is given.
func (d *driver[T]) drive(now verge.Time, fire func(verge.Time, verge.ID, T) bool) {
	d.noteSize()
	var s share
	for {
		at := min(d.next(), now)
		if d.mayJump && d.laps > maxLaps {
			at = now
		}
		if at > d.at {
			d.at, d.laps, d.left = at, 0, 0
		}
		for id, v := range d.wheel.Expired(at) {
			if d.left--; d.left < 0 {
				d.laps, d.left = d.laps+1, d.wheel.Len()
			}
			if !fire(at, id, v) || !s.spend() {
				return
			}
		}
		d.left = 0
		if at == now || !s.spend() {
			return
		}
	}
}

// next returns when the wheel needs its next pass.
func (d *driver[T]) next() verge.Time {
	if at, ok := d.wheel.Next(); ok {
		return at
	}
	return never
}

// noteSize is called before timers leave the wheel.
func (d *driver[T]) noteSize() { d.tide.note(d.wheel.Len()) }

// ebbed reports whether the wheel has memory worth giving back.
func (d *driver[T]) ebbed() bool { return d.tide.ebbed(d.wheel.Len()) }

// trim gives that memory back.
func (d *driver[T]) trim() {
	if d.ebbed() {
		d.wheel.Shrink()
		d.tide.settle(d.wheel.Len())
	}
}
