package loop

import (
	"fmt"
	"slices"
	"time"

	"github.com/verge/verge/internal/poller"
)

// An Option configures a loop. Any goroutine may make and use one.
type Option func(*config)

type config struct {
	open      func() (poller.Poller, error)
	spin      time.Duration
	slack     time.Duration
	postLimit int
	onPanic   func(any)
	pinned    bool
	cpus      []int
}

// WithSpin makes the loop poll through the last d before a deadline, and not
// sleep. That trades CPU time for the time the system takes to wake a thread.
// By default the loop spins only for what that usually takes, at most 100 µs,
// or 1 ms on Windows. A positive d also turns off the default slack for dense
// deadlines, which [WithSlack] describes.
//
// With or without it, a loop with watchers polls between events or posts that come
// less than 50 µs apart, while a processor is idle and unless it has [WithSlack].
func WithSpin(d time.Duration) Option { return func(c *config) { c.spin = d } }

// WithSlack lets timers fire up to d late, so that near deadlines share a wake-up.
// That saves CPU time where there are many timers and none needs precision. A
// repeat with a shorter period than d skips calls, and the leases of an [Idle] may
// be up to 2d later than they would be.
//
// The default is none, except that a long run of deadlines under 20 µs apart gets 50 µs.
func WithSlack(d time.Duration) Option { return func(c *config) { c.slack = d } }

// WithPanicHandler has f called, on the loop, with the value of any panic in a
// callback; debug.Stack there shows the callback. The loop then goes on, and no
// other timer, event or post is lost.
func WithPanicHandler(f func(any)) Option { return func(c *config) { c.onPanic = f } }

// WithPostLimit sets how many posts may wait to run before [Loop.Post] returns
// [ErrFull]. It must be positive, and the default is 1<<20.
func WithPostLimit(n int) Option { return func(c *config) { c.postLimit = n } }

// WithoutPoller makes a loop that opens no descriptor and waits only as package
// time does, which is how it works anyway where there is neither epoll nor kqueue.
// Its [Loop.Watch] returns errors.ErrUnsupported.
func WithoutPoller() Option { return func(c *config) { c.open = poller.OpenPortable } }

// WithPinning keeps the loop's thread on one CPU while it runs. A lone loop takes
// the first of cpus, and the loops of a [Group] take them in rotation. With none
// given they are the CPUs that the process may use. If pinning fails the loop
// does not start; off Linux the error is errors.ErrUnsupported.
//
// A child process that a callback starts inherits the pin. To avoid that, start it
// from another goroutine.
func WithPinning(cpus ...int) Option {
	cpus = slices.Clone(cpus)
	return func(c *config) { c.pinned, c.cpus = true, cpus }
}

func configure(opts []Option) (config, error) {
	c := config{open: poller.Open, postLimit: 1 << 20}
	for _, opt := range opts {
		opt(&c)
	}
	var err error
	switch {
	case c.spin < 0:
		err = fmt.Errorf("WithSpin(%v): the duration is negative", c.spin)
	case c.slack < 0:
		err = fmt.Errorf("WithSlack(%v): the duration is negative", c.slack)
	case c.postLimit <= 0:
		err = fmt.Errorf("WithPostLimit(%d): the limit is not positive", c.postLimit)
	case c.pinned && len(c.cpus) == 0:
		c.cpus, err = poller.CPUs()
	}
	return c, wrap(err)
}
