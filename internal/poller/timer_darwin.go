package poller

import "golang.org/x/sys/unix"

// A timer counts in nanoseconds, and asks macOS not to coalesce it with others.
const (
	timerFlags = unix.NOTE_NSECONDS | unix.NOTE_CRITICAL
	timerUnit  = 1
)
