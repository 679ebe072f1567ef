package poller

import "golang.org/x/sys/unix"

// A timer counts in nanoseconds.
const (
	timerFlags = unix.NOTE_NSECONDS
	timerUnit  = 1
)
