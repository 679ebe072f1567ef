//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package pollertest

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/verge/verge/internal/poller"
)

// CountCalls counts the pollers' system calls with one of the given names, or
// all if none is given, until the test ends.
func CountCalls(t *testing.T, names ...string) *atomic.Int64 {
	var n atomic.Int64
	t.Cleanup(poller.Intercept(func(name string) error {
		if len(names) == 0 || slices.Contains(names, name) {
			n.Add(1)
		}
		return nil
	}))
	return &n
}

// FailCalls makes the pollers' system calls of one name fail until the test ends.
func FailCalls(t *testing.T, name string, err error) {
	t.Cleanup(poller.Intercept(func(called string) error {
		if called == name {
			return err
		}
		return nil
	}))
}
