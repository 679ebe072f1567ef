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
	r, w    int
	failure wakeFailure
	buf     [256]byte // for drain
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

// send makes the read end ready: by a byte, or failing that by end of file.
func (p *wakePipe) send() {
	if p.w == unopened {
		return
	}
	if err := transfer("write", unix.Write, p.w, wakeByte); err != nil {
		p.failure.set(err)
		_ = release(&p.w) // the pipe is closed even if this fails
	}
}

var wakeByte = []byte{0}

// drain consumes the wake-ups sent, or reports one that could not be.
func (p *wakePipe) drain() error {
	if err := p.failure.err(); err != nil {
		return err
	}
	return transfer("read", unix.Read, p.r, p.buf[:])
}

func (p *wakePipe) close() error { return release(&p.r, &p.w) }

// transfer reads or writes. A pipe that is empty or full is already as wanted.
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
