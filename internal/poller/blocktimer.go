//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"time"

	"github.com/verge/verge"
)

// A blockTimer tracks the one-shot kernel timer that ends a Block. Setting one
// costs more than a wait that ends too soon, so it is left alone while it will
// ring in time.
type blockTimer struct {
	armed bool
	at    verge.Time
}

// ensure makes the timer ring by a deadline later than now, through set if it
// would not already.
func (t *blockTimer) ensure(now, deadline verge.Time, set func(time.Duration) error) error {
	if t.armed && now < t.at && t.at <= deadline {
		return nil
	}
	err := set(deadline.Sub(now))
	t.armed, t.at = err == nil, deadline
	return err
}

// rang records that the timer's event has been collected.
func (t *blockTimer) rang() { t.armed = false }
