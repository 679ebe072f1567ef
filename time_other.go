//go:build !windows

package verge

import "time"

func sinceOrigin() time.Duration { return time.Since(origin) }

// fromRuntime converts a real time from package time's monotonic clock to Now's.
// They are the same clock.
func fromRuntime(t Time) Time { return t }
