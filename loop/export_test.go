package loop

import "github.com/verge/verge/loop/internal/poller"

// WithBackend makes a loop use the poller that open returns.
func WithBackend(open func() (poller.Poller, error)) Option {
	return func(c *config) { c.open = open }
}
