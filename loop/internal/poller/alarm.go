//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"time"

	"github.com/verge/verge"
)

// longestWait is about eleven days. It fits a 32-bit timespec, and macOS, which
// refuses much more, accepts it.
const longestWait = 1e6 * time.Second

// timeUntil returns how long to ask the kernel to wait for a later deadline.
func timeUntil(now, deadline verge.Time) time.Duration {
	return min(deadline.Sub(now), longestWait)
}

// An alarm tracks a one-shot kernel timer. Setting one costs more than a wait
// that ends too soon, so it is left alone while it will ring in time.
type alarm struct {
	armed bool
	at    verge.Time
}

// ensure makes the timer ring by a deadline later than now, through set if it
// would not already.
func (a *alarm) ensure(now, deadline verge.Time, set func(time.Duration) error) error {
	if deadline == Forever || a.armed && now < a.at && a.at <= deadline {
		return nil
	}
	d := timeUntil(now, deadline)
	err := set(d)
	a.armed, a.at = err == nil, now.Add(d)
	return err
}

// rang records that the timer's event has been collected.
func (a *alarm) rang() { a.armed = false }
