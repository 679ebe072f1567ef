//go:build dragonfly || freebsd || netbsd || openbsd

package poller

// criticalTimer is zero where kevent's own timeout is as precise as any timer.
const criticalTimer = 0
