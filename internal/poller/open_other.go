//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package poller

// Open returns the portable back end, for want of epoll and kqueue.
func Open() (Poller, error) { return OpenPortable() }
