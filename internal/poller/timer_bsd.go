//go:build dragonfly || netbsd || openbsd

package poller

// A timer counts in milliseconds. These systems sleep in whole clock ticks anyway.
const (
	timerFlags = 0
	timerUnit  = 1e6
)
