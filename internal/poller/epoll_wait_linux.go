package poller

import (
	"encoding/binary"
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
)

// The system calls that poll or block here are raw: the scheduler is not told, so
// it cannot give the caller's processor away. The signal with which the runtime
// stops a goroutine still interrupts them.

func epollPoll(instance int, events []unix.EpollEvent) (n int, err error) {
	err = call("epoll_wait", func() error {
		r, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(instance), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
		n = int(r)
		return errnoErr(errno)
	})
	return n, err
}

// readable waits for fd to be readable, without limit if timeout is nil.
func readable(fd int, timeout *unix.Timespec) (ok bool, err error) {
	fds := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	err = call("ppoll", func() error {
		_, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&fds)), 1, uintptr(unsafe.Pointer(timeout)), 0, 0, 0)
		return unlessInterrupted(errnoErr(errno))
	})
	return fds.Revents != 0, err
}

func errnoErr(errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func (p *epoll) Block(now, deadline verge.Time) error {
	err := p.timer.ensure(now, deadline, func(d time.Duration) error {
		return call("timerfd_settime", func() error { return alarm.SetTimerfd(p.timerFD, d) })
	})
	if err == nil {
		_, err = readable(p.fd, nil)
	}
	return err
}

var eventfdOne = binary.NativeEndian.AppendUint64(nil, 1)

func (p *epoll) Wake() { _ = transfer("write", unix.Write, p.wakeFD, eventfdOne) }

func (p *epoll) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	ok, err := readable(p.fd, new(unix.Timespec))
	return ok || err != nil
}

func (*epoll) AwaitParks() bool { return true }

func (p *epoll) Await() (err error) {
	armed := false
	// Read fails only once the gate is closed.
	_ = p.gate.conn.Read(func(uintptr) (done bool) {
		if !armed {
			p.mu.Lock()
			armed, err = true, p.gate.arm(unix.EPOLL_CTL_MOD, p.fd)
			p.mu.Unlock()
		}
		if err == nil {
			done, err = p.gate.fired()
		}
		return done || err != nil
	})
	return err
}

// A gate is a second epoll instance, which holds only the first and is itself in
// the runtime's poller. Each time that it is armed, it reports once that the first is
// ready. If the first were in the runtime's poller, every event would wake a thread there.
type gate struct {
	fd   int
	file *os.File
	conn syscall.RawConn
}

func (g *gate) open() error {
	if err := createEpoll(&g.fd); err != nil {
		return err
	}
	err := setFlag(g.fd, unix.F_SETFL, unix.O_NONBLOCK) // NewFile polls only such descriptors
	g.file = os.NewFile(uintptr(g.fd), "epoll")
	if err == nil {
		err = g.file.SetReadDeadline(time.Time{}) // fails if the runtime's poller refused it
	}
	if err == nil {
		g.conn, err = g.file.SyscallConn()
	}
	return err
}

func (g *gate) arm(op, instance int) error {
	e := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT}
	return call("epoll_ctl", func() error { return unix.EpollCtl(g.fd, op, instance, &e) })
}

func (g *gate) fired() (bool, error) {
	var events [1]unix.EpollEvent
	n, err := epollPoll(g.fd, events[:])
	return n > 0, err
}

// close ends an Await, and waits until that has stopped using the descriptors.
func (g *gate) close() error {
	if g.file == nil {
		return nil
	}
	return closed(errors.Unwrap(g.file.Close()))
}
