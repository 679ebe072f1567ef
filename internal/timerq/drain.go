package timerq

import (
	"math"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/budget"
)

// The two ends of time, as deadlines.
const (
	ASAP  = verge.Time(math.MinInt64) // has always passed
	Never = verge.Time(math.MaxInt64)
)

// NextPass returns when w needs its next pass, or Never.
func NextPass[T any](w *verge.Wheel[T]) verge.Time {
	if at, ok := w.Next(); ok {
		return at
	}
	return Never
}

// Drain calls fire for the timers of w that are due by now, until fire returns false
// or the budget is spent. It makes a pass at each time that Next gives, so no pass makes
// a long pause. It gives fire the time of the current pass, and returns that of the last.
func Drain[T any](w *verge.Wheel[T], now verge.Time, b *budget.Budget, fire func(verge.Time, verge.ID, T) bool) verge.Time {
	for {
		at, fired := min(NextPass(w), now), false
		for id, v := range w.Expired(at) {
			if fired = true; !fire(at, id, v) || !b.Step() {
				return at
			}
		}
		if at == now || !fired && !b.Spend() {
			return at
		}
	}
}
