//go:build !windows

package stdclock

import "time"

// Pad returns the delay to give a runtime timer so that it lasts at least d, which
// is d itself here.
func Pad(d time.Duration) time.Duration { return d }
