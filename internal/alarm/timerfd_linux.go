package alarm

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CreateTimerfd returns a timer on the monotonic clock that has no slack.
func CreateTimerfd() (fd int, err error) {
	return unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
}

// SetTimerfd makes fd readable after d, which must be positive, and not until then.
//
// The call cannot block, so it does not tell the scheduler. That would wake the
// runtime's monitor thread, which might then give the caller's processor away.
func SetTimerfd(fd int, d time.Duration) error {
	const longest = 1e6 * time.Second // fits a 32-bit timespec
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(min(d, longest).Nanoseconds())}
	if _, _, errno := unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(fd), 0, uintptr(unsafe.Pointer(&spec)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// A kernelTimer is a timerfd in the runtime's poller. The poller is edge-triggered,
// so nobody has to read it.
type kernelTimer struct {
	fd   int
	file *os.File
}

func openKernelTimer() (*kernelTimer, error) {
	fd, err := CreateTimerfd()
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	return &kernelTimer{fd, os.NewFile(uintptr(fd), "timerfd")}, nil
}

func (k *kernelTimer) set(d time.Duration) {
	_ = SetTimerfd(k.fd, d) // the runtime's timer fires anyway
}

func (k *kernelTimer) close() error { return k.file.Close() }
