//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package pollertest

import "testing"

var kernelBackends []Backend

// ForbidFDLeaks does nothing, as the only back end here opens no descriptor.
func ForbidFDLeaks(*testing.T) {}
