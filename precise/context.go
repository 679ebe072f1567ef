package precise

import (
	"context"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/stdclock"
)

// WithTimeout is [context.WithTimeout], with a precise deadline.
func WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, d, nil)
}

// WithTimeoutCause is [context.WithTimeoutCause], with a precise deadline.
func WithTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	if stdclock.Coarse { // verge.At would round up to the end of the clock's tick
		ctx, cancel := context.WithTimeoutCause(parent, stdclock.Pad(d), cause)
		return ctx, withWakeUp(cancel, verge.Now(), d)
	}
	now := time.Now()
	ctx, cancel := context.WithDeadlineCause(parent, now.Add(d), cause)
	return ctx, withWakeUp(cancel, verge.At(now), d)
}

// WithDeadline is [context.WithDeadline], with a precise deadline.
func WithDeadline(parent context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	return WithDeadlineCause(parent, deadline, nil)
}

// WithDeadlineCause is [context.WithDeadlineCause], with a precise deadline.
func WithDeadlineCause(parent context.Context, deadline time.Time, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadlineCause(parent, deadline, cause)
	now := verge.Now()
	return ctx, withWakeUp(cancel, now, verge.At(deadline).Sub(now))
}

// withWakeUp adds a wake-up for a context that ends d after now, and returns a func
// that cancels both.
func withWakeUp(cancel context.CancelFunc, now verge.Time, d time.Duration) context.CancelFunc {
	s := chosenShard()
	ref := s.addWakeUp(now, d)
	if ref == (wakeUpRef{}) {
		return cancel
	}
	return func() {
		cancel()
		s.cancelWakeUp(ref)
	}
}
