//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// A wakePipe carries the kqueue back end's wake-ups, because not every system
// has EVFILT_USER.
type wakePipe struct {
	r, w int
	buf  [256]byte // for drain
}

func (p *wakePipe) open() error {
	// macOS has no pipe2, so hold off forks until the flags are set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if err := call("pipe", func() error { return unix.Pipe(fds[:]) }); err != nil {
		return err
	}
	p.r, p.w = fds[0], fds[1]
	return errors.Join(
		setFlag(p.r, unix.F_SETFD, unix.FD_CLOEXEC), setFlag(p.r, unix.F_SETFL, unix.O_NONBLOCK),
		setFlag(p.w, unix.F_SETFD, unix.FD_CLOEXEC), setFlag(p.w, unix.F_SETFL, unix.O_NONBLOCK),
	)
}

// send makes the read end ready.
func (p *wakePipe) send() { _ = transfer("write", unix.Write, p.w, wakeByte) }

var wakeByte = []byte{0}

// drain consumes the wake-ups sent.
func (p *wakePipe) drain() error { return transfer("read", unix.Read, p.r, p.buf[:]) }
