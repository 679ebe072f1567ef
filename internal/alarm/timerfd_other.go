//go:build !linux

package alarm

import "time"

// Only Linux has a kernel timer that the runtime's poller accepts.
type kernelTimer struct{}

func openKernelTimer() (*kernelTimer, error) { return nil, nil }
func (*kernelTimer) set(time.Duration)       {}
func (*kernelTimer) close() error            { return nil }
