//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Open returns the kqueue back end.
func Open() (Poller, error) { return OpenKqueue(openKernelQueue) }

// This fails to compile unless the flags have the system's values.
var _ [0]struct{} = [(FlagAdd ^ unix.EV_ADD) | (FlagDelete ^ unix.EV_DELETE) | (FlagOneShot ^ unix.EV_ONESHOT) |
	(FlagClear ^ unix.EV_CLEAR) | (FlagEOF ^ unix.EV_EOF)]struct{}{}

var kernelFilters = []int{FilterRead: unix.EVFILT_READ, FilterWrite: unix.EVFILT_WRITE, FilterTimer: unix.EVFILT_TIMER}

// kernelQueue translates between Kevent and the system's own structure.
type kernelQueue struct {
	fd              int
	changes, events keventBuffer
}

func openKernelQueue() (Queue, error) {
	fd, err := unix.Kqueue()
	if err != nil {
		return nil, err
	}
	unix.CloseOnExec(fd) // no race with fork, which does not pass on a queue
	return &kernelQueue{fd: fd}, nil
}

func (q *kernelQueue) Change(changes []Kevent) error {
	raw := q.changes.resize(len(changes))
	for i, c := range changes {
		k := &raw[i]
		unix.SetKevent(k, int(c.Ident), kernelFilters[c.Filter], int(c.Flags))
		k.Fflags, k.Data, *udata(k) = 0, c.Data, uintptr(c.Udata)
		if c.Filter == FilterTimer {
			k.Fflags, k.Data = timerFlags, (c.Data+timerUnit-1)/timerUnit
		}
	}
	_, err := unix.Kevent(q.fd, raw, nil, nil)
	return err
}

func (q *kernelQueue) Collect(events []Kevent) (int, error) {
	raw := q.events.resize(len(events))
	n, err := unix.Kevent(q.fd, nil, raw, new(unix.Timespec))
	if errors.Is(err, unix.ETIMEDOUT) { // undocumented, but macOS has been seen to return it
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for i := range n {
		k := &raw[i]
		events[i] = Kevent{
			Ident:  int32(k.Ident),
			Filter: Filter(slices.Index(kernelFilters, int(k.Filter))),
			Flags:  Flags(k.Flags),
			Fflags: k.Fflags,
			Udata:  uint32(*udata(k)),
			Data:   k.Data,
		}
	}
	return n, nil
}

func (q *kernelQueue) Pending(block bool) (bool, error) {
	timeout := 0
	if block {
		timeout = -1
	}
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(q.fd), Events: unix.POLLIN}}, timeout)
	return n > 0, err
}

func (*kernelQueue) Stat(fd int, stat *unix.Stat_t) error { return unix.Fstat(fd, stat) }

func (*kernelQueue) OpenFlags(fd int) (int, error) {
	return unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
}

func (*kernelQueue) ReportsFIFOEOF() bool { return runtime.GOOS != "darwin" && runtime.GOOS != "ios" }

func (q *kernelQueue) Close() error { return unix.Close(q.fd) }

// A keventBuffer holds the system's structures. Their udata field is mostly
// declared as a pointer but holds a serial number here, which the runtime must
// never see as one. So the memory is allocated as integers, the field is reached
// only through udata, and the structures are never copied.
type keventBuffer []uint64

func (b *keventBuffer) resize(n int) []unix.Kevent_t {
	const wordsEach = int(unsafe.Sizeof(unix.Kevent_t{})+7) / 8
	*b = fit(*b, n*wordsEach)
	return unsafe.Slice((*unix.Kevent_t)(unsafe.Pointer(unsafe.SliceData(*b))), n)
}

func udata(k *unix.Kevent_t) *uintptr { return (*uintptr)(unsafe.Pointer(&k.Udata)) }
