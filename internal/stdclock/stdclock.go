// Package stdclock knows how package time's clock differs from the real time.
//
// On Windows it moves only at each clock interrupt, so a reading lags by up to a
// tick. A runtime timer counts from such a reading, and can end that much early.
package stdclock

import (
	"runtime"
	"time"
)

// Coarse reports whether the clock moves in ticks.
const Coarse = runtime.GOOS == "windows"

// HasMonotonic reports whether t has a monotonic reading. The clock of a
// testing/synctest bubble gives none.
func HasMonotonic(t time.Time) bool {
	return t != t.Round(0) // only == and != see the monotonic reading
}
