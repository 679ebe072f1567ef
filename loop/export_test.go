package loop

import "github.com/verge/verge/internal/poller"

// WithBackend makes a loop use the poller that open returns.
func WithBackend(open func() (poller.Poller, error)) Option {
	return func(c *config) { c.open = open }
}

// HoldTimers takes a lock that the loop needs between looking for posts and
// saying that it sleeps.
func (l *Loop) HoldTimers() (release func()) {
	l.timers.mu.Lock()
	return l.timers.mu.Unlock
}

// History returns how many ends of epochs the Idle remembers.
func (i *Idle[T]) History() (n int) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, c := range i.classes {
		n += len(c.past)
	}
	return n
}

// Copied returns how many leases a call of All that is under way has copied.
func (i *Idle[T]) Copied() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return len(i.snapshot.leases)
}
