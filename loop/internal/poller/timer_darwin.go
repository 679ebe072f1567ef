package poller

import "golang.org/x/sys/unix"

// criticalTimer asks for a timer in nanoseconds that macOS does not coalesce.
const criticalTimer = unix.NOTE_NSECONDS | unix.NOTE_CRITICAL
