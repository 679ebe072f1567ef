//go:build !linux

package poller

import (
	"errors"
	"fmt"
)

var errNoPinning = fmt.Errorf("threads can be pinned to CPUs only on Linux: %w", errors.ErrUnsupported)

// Pin fails, because only Linux supports it.
func Pin(int) (restore func() error, err error) { return nil, errNoPinning }

// CPUs fails, because only Linux supports it.
func CPUs() ([]int, error) { return nil, errNoPinning }
