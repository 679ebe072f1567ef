package stdclock

import (
	"time"

	"golang.org/x/sys/windows"
)

// Read returns time.Now, and how long ago the clock took that value.
func Read() (now time.Time, lag time.Duration) {
	for now = time.Now(); HasMonotonic(now); {
		var exact windows.Filetime
		windows.GetSystemTimePreciseAsFileTime(&exact)
		before := now
		if now = time.Now(); now == before { //nolint:staticcheck // neither the wall clock nor the monotonic one may have moved
			return now, max(time.Duration(exact.Nanoseconds()-now.UnixNano()), 0)
		}
	}
	return now, 0
}

// Pad returns the delay to give a runtime timer so that it lasts at least d.
func Pad(d time.Duration) time.Duration {
	if d <= 0 {
		return d
	}
	_, lag := Read()
	return max(d+lag, d) // the sum can overflow
}
