// Package budget limits how much work of one kind is done at a stretch, so that
// other kinds, or other holders of a lock, get their turn.
package budget

import (
	"time"

	"github.com/verge/verge"
)

// A budget is spent after this many units of work or this much time.
const (
	Units = 256
	Time  = 200 * time.Microsecond
)

// A Budget is the allowance for one stretch of work. Make one with [Start].
type Budget struct {
	left int
	ends verge.Time

	now      verge.Time // the latest reading of the clock
	cycles   uint64     // the cycle counter just before it
	realTime bool
}

// Start returns a full budget. On a fake clock, realTime must be false.
func Start(realTime bool) Budget {
	b := Budget{left: Units, realTime: realTime}
	b.read()
	b.ends = b.now.Add(Time)
	return b
}

// Spend counts a unit that may have taken any time, such as a callback, and
// reports whether there is room for another.
func (b *Budget) Spend() bool {
	b.left--
	b.refresh()
	return b.Lasts()
}

// Step is Spend for a unit that is known to be short. It looks at the clock only
// now and then.
func (b *Budget) Step() bool {
	if b.left--; b.left%16 == 0 {
		b.refresh()
	}
	return b.Lasts()
}

// Lasts reports whether there is room for another unit.
func (b *Budget) Lasts() bool { return b.left > 0 && b.now < b.ends }

// Now returns the time of the latest Start or Spend, to within about a microsecond.
func (b *Budget) Now() verge.Time { return b.now }

// refresh reads the clock, unless the cycle counter shows that it has hardly moved.
// Reading the counter costs less than half as much, and so saves about a third of the
// time of running an empty post. No deadline depends on the counter.
func (b *Budget) refresh() {
	const microsecond = 2048 // cycles, roughly
	if !hasCounter || !b.realTime || cycles()-b.cycles > microsecond {
		b.read()
	}
}

func (b *Budget) read() { b.cycles, b.now = cycles(), verge.Now() }
