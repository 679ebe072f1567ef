//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/highwater"
)

const directions = Readable | Writable

// A registration is what a back end has asked the kernel about one descriptor.
type registration struct {
	serial   uint32
	interest Events
	file     file // kqueue only
}

// A registry is a back end's own record of its registrations. The kernel's can
// differ, once a descriptor has been closed without being removed.
type registry struct {
	highwater.Map[int32, registration]
}

func (r *registry) get(k Key) (registration, bool) {
	reg := r.Get(k.FD)
	return reg, r.Has(k.FD) && reg.serial == k.Serial
}

// take deletes and returns a registration.
func (r *registry) take(k Key) (registration, bool) {
	reg, ok := r.get(k)
	if ok {
		r.Delete(k.FD)
	}
	return reg, ok
}

// explain adds the cause to an error from Add or Modify. Both back ends use
// epoll's error numbers.
func explain(err error) error {
	switch {
	case errors.Is(err, unix.EBADF):
		return fmt.Errorf("the descriptor is closed or was never open: %w", err)
	case errors.Is(err, unix.ENOENT):
		return fmt.Errorf("the descriptor was closed while it was watched: %w", err)
	case errors.Is(err, unix.EPERM):
		return fmt.Errorf("a regular file, or anything else that is always ready, cannot be watched: %w", err)
	case errors.Is(err, unix.EEXIST):
		return fmt.Errorf("the loop already uses the descriptor: %w", err)
	}
	return err
}

// isGone reports whether a change to a registration failed because its
// descriptor has been closed. The number may belong to another file by now.
func isGone(err error) bool {
	return errors.Is(err, unix.EBADF) || errors.Is(err, unix.ENOENT) ||
		errors.Is(err, unix.EPERM) || errors.Is(err, unix.EINVAL)
}

func unlessGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}
