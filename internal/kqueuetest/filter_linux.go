package kqueuetest

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/poller"
)

// A filter holds the entries of EVFILT_READ or EVFILT_WRITE, with an epoll
// instance to tell when they trigger.
//
// Closing a descriptor removes its entries, even while a duplicate lives. Epoll
// would go on reporting, so a level-triggered entry is one-shot there, and is
// re-armed only if its descriptor is still open.
type filter struct {
	kernel  Kernel
	epoll   int
	mask    uint32
	entries map[int32]entry
	added   int32 // counts entries, to tell them from earlier ones for the same number
	raw     [64]unix.EpollEvent
}

type entry struct {
	kevent poller.Kevent
	kind   kind
	epoll  unix.EpollEvent
}

func openFilter(k Kernel, mask uint32) (*filter, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return &filter{kernel: k, epoll: fd, mask: mask, entries: make(map[int32]entry)}, nil
}

func (f *filter) close() error { return unix.Close(f.epoll) }

func (f *filter) change(c poller.Kevent) error {
	if _, err := unix.FcntlInt(uintptr(c.Ident), unix.F_GETFD, 0); err != nil {
		return err
	}
	e, exists := f.lookup(c.Ident)
	switch adding := c.Flags&poller.FlagAdd != 0; {
	case adding && exists: // FlagClear stays as it was
		e.kevent.Udata = c.Udata
		f.entries[c.Ident] = e
		return f.control(unix.EPOLL_CTL_MOD, e)
	case adding:
		return f.add(c)
	case !exists:
		return unix.ENOENT
	case c.Flags&poller.FlagDelete != 0:
		delete(f.entries, c.Ident)
		return f.control(unix.EPOLL_CTL_DEL, e)
	}
	return nil
}

func (f *filter) add(c poller.Kevent) error {
	kind := kindOf(int(c.Ident))
	if errno := f.refusal(c, kind); errno != 0 {
		return errno
	}
	f.added++
	e := entry{c, kind, unix.EpollEvent{Events: f.mask | unix.EPOLLONESHOT, Fd: c.Ident, Pad: f.added}}
	if c.Flags&poller.FlagClear != 0 {
		e.epoll.Events = f.mask | unix.EPOLLET
	}
	err := f.control(unix.EPOLL_CTL_ADD, e)
	if errors.Is(err, unix.EEXIST) { // the same file, back under a number that was closed
		err = f.control(unix.EPOLL_CTL_MOD, e)
	}
	if err == nil {
		f.entries[c.Ident] = e
	}
	return err
}

// refusal returns the error, if any, with which the kernel refuses a new entry.
func (f *filter) refusal(c poller.Kevent, kind kind) unix.Errno {
	switch kind {
	case device:
		return f.kernel.deviceErr
	case pipe:
		if c.Filter == poller.FilterWrite && isBroken(int(c.Ident)) {
			return f.kernel.brokenPipeErr
		}
	case fifo: // the kernels disagree about a filter for a direction that is not open
		wrong := [...]int{poller.FilterRead: unix.O_WRONLY, poller.FilterWrite: unix.O_RDONLY}[c.Filter]
		if flags, _ := f.kernel.OpenFlags(int(c.Ident)); flags&unix.O_ACCMODE == wrong {
			return unix.EINVAL
		}
	}
	return 0
}

// lookup returns the entry for fd, unless fd has been closed since it was added.
func (f *filter) lookup(fd int32) (entry, bool) {
	e, ok := f.entries[fd]
	if !ok {
		return entry{}, false
	}
	err := f.control(unix.EPOLL_CTL_ADD, e)
	if errors.Is(err, unix.EEXIST) {
		return e, true
	} else if err == nil { // the number names another file
		_ = f.control(unix.EPOLL_CTL_DEL, e)
	}
	delete(f.entries, fd)
	return entry{}, false
}

func (f *filter) control(op int, e entry) error {
	return unix.EpollCtl(f.epoll, op, int(e.epoll.Fd), &e.epoll)
}

// retrieve stores as many triggered entries as fit, and returns their number.
func (f *filter) retrieve(events []poller.Kevent) (n int, err error) {
	for n < len(events) {
		batch := f.raw[:min(len(f.raw), len(events)-n)]
		m, err := unix.EpollWait(f.epoll, batch, 0)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return 0, err
		}
		for _, raw := range batch[:m] {
			if e, ok := f.lookup(raw.Fd); ok && e.epoll.Pad == raw.Pad {
				if events[n], ok = f.report(e, raw.Events); ok {
					n++
				}
			}
		}
		if m < len(batch) {
			break
		}
	}
	for _, event := range events[:n] {
		if event.Flags&(poller.FlagClear|poller.FlagOneShot) == 0 {
			_ = f.control(unix.EPOLL_CTL_MOD, f.entries[event.Ident]) // fails only if just closed
		}
	}
	return n, nil
}

// report returns the event for a triggered entry, unless the kernel would give none.
func (f *filter) report(e entry, mask uint32) (event poller.Kevent, ok bool) {
	event = describe(e.kevent, mask)
	switch {
	case event.Flags&poller.FlagEOF == 0:
	case e.kind == fifo && f.kernel.noFIFOEOF:
		event.Flags &^= poller.FlagEOF
		return event, mask&f.mask != 0
	case e.kind != pipe || event.Filter != poller.FilterWrite:
	case f.kernel.brokenPipe == staySilent:
		return event, false
	case f.kernel.brokenPipe == reportEOFAndVanish:
		event.Flags |= poller.FlagOneShot
		delete(f.entries, event.Ident)
		_ = f.control(unix.EPOLL_CTL_DEL, e) // fails only if just closed
	}
	return event, true
}

// describe adds end of file, the socket's error and the unread bytes to a triggered entry.
func describe(k poller.Kevent, mask uint32) poller.Kevent {
	kind, err := unix.GetsockoptInt(int(k.Ident), unix.SOL_SOCKET, unix.SO_TYPE)
	socket, failed := err == nil, mask&unix.EPOLLERR != 0
	eof := mask&(unix.EPOLLHUP|unix.EPOLLRDHUP) != 0
	switch {
	case !socket:
		eof = eof || failed // a pipe whose reader has gone
	case eof && failed:
		k.Fflags = uint32(unix.ECONNRESET) // asking Linux which error it is would clear it
	case !eof && !failed && k.Filter == poller.FilterWrite && kind == unix.SOCK_STREAM:
		// The filter also reports a sending side that its owner has shut down.
		eof = errors.Is(unix.Send(int(k.Ident), nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT), unix.EPIPE)
	}
	if eof {
		k.Flags |= poller.FlagEOF
	}
	if mask&unix.EPOLLIN != 0 {
		unread, _ := unix.IoctlGetUint32(int(k.Ident), unix.TIOCINQ) // a listener has none
		k.Data = int64(unread)
	}
	return k
}
