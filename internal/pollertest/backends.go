// Package pollertest supplies what the tests of the poller and of the loop
// share: the back ends, descriptors to watch, and system calls that fail.
package pollertest

import (
	"testing"

	"github.com/verge/verge/internal/poller"
)

// A Backend is one way to open a poller.
type Backend struct {
	Name string
	GOOS string // the system whose kernel it uses or imitates, if any
	Open func() (poller.Poller, error)
}

// Portable is the back end that every system has.
var Portable = Backend{Name: "portable", Open: poller.OpenPortable}

// Each runs test as a subtest for every back end that this system can run. It is for
// tests that watch no descriptor, so one imitated kernel stands for all five.
func Each(t *testing.T, test func(*testing.T, Backend)) {
	t.Helper()
	for _, b := range kernelBackends[:min(2, len(kernelBackends))] {
		b.run(t, test)
	}
	Portable.run(t, test)
}

// EachKernel runs test for this system's kernel, and for each that it can imitate.
func EachKernel(t *testing.T, test func(*testing.T, Backend)) {
	t.Helper()
	for _, b := range kernelBackends {
		b.run(t, test)
	}
}

func (b Backend) run(t *testing.T, test func(*testing.T, Backend)) {
	t.Run(b.Name, func(t *testing.T) { test(t, b) })
}
