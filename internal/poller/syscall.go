//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"errors"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

var interceptor atomic.Pointer[func(name string) error]

// Intercept is for tests. Until restore is called, f sees the name of every
// system call that this package is about to make, on any goroutine. If f returns
// an error, the call is not made and fails with that error.
func Intercept(f func(name string) error) (restore func()) {
	previous := interceptor.Swap(&f)
	return func() { interceptor.Store(previous) }
}

func intercepted(name string) error {
	if f := interceptor.Load(); f != nil {
		return (*f)(name)
	}
	return nil
}

// call makes the system call f, again if it is interrupted, and puts its name
// in the error.
func call(name string, f func() error) error {
	for {
		err := intercepted(name)
		if err == nil {
			err = f()
		}
		if !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError(name, err)
		}
	}
}

// unopened stands in for a descriptor that is not open.
const unopened = -1

// release closes those of fds that are open and marks them unopened.
func release(fds ...*int) (err error) {
	for _, fd := range fds {
		if *fd != unopened {
			err = errors.Join(err, closed(unix.Close(*fd)))
			*fd = unopened
		}
	}
	return err
}

// closed turns the result of close into an error. Close frees the number
// whatever it returns, so it is neither retried nor skipped when intercepted.
func closed(err error) error {
	if err == nil {
		err = intercepted("close")
	}
	if errors.Is(err, unix.EINTR) {
		return nil
	}
	return os.NewSyscallError("close", err)
}

// unlessInterrupted hides EINTR from call, for a wait that may end early.
func unlessInterrupted(err error) error {
	if errors.Is(err, unix.EINTR) {
		return nil
	}
	return err
}

// transfer writes or drains a wake-up. EAGAIN is no error: the descriptor is then already
// ready, or already empty.
func transfer(name string, op func(int, []byte) (int, error), fd int, buf []byte) error {
	return call(name, func() error {
		if _, err := op(fd, buf); !errors.Is(err, unix.EAGAIN) {
			return err
		}
		return nil
	})
}

func setFlag(fd, cmd, flag int) error {
	return call("fcntl", func() error {
		_, err := unix.FcntlInt(uintptr(fd), cmd, flag)
		return err
	})
}
