//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package pollertest

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// An FD is a non-blocking descriptor, closed by the end of its test. Its methods
// may be called in callbacks: they report failure without stopping the test.
type FD struct {
	N      int
	t      *testing.T
	closed bool
}

// Own makes the result of a system call that returns a descriptor into an FD.
func Own(t *testing.T, n int, err error) *FD {
	t.Helper()
	fd := &FD{N: n, t: t, closed: err != nil}
	t.Cleanup(fd.Close)
	fd.check(err)
	fd.check(unix.SetNonblock(n, true))
	return fd
}

// Pipe returns the two ends of a pipe.
func Pipe(t *testing.T) (r, w *FD) {
	t.Helper()
	var ends [2]int
	err := unix.Pipe(ends[:])
	return Own(t, ends[0], err), Own(t, ends[1], err)
}

// FIFO makes a named pipe, and returns it opened once for each of the given access
// modes. Opening it for writing alone needs an earlier reader.
func FIFO(t *testing.T, modes ...int) (path string, ends []*FD) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "fifo")
	if err := unix.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, mode := range modes {
		n, err := unix.Open(path, mode|unix.O_NONBLOCK, 0)
		ends = append(ends, Own(t, n, err))
	}
	return path, ends
}

// Sockets returns two connected stream sockets.
func Sockets(t *testing.T) (a, b *FD) {
	t.Helper()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	return Own(t, ends[0], err), Own(t, ends[1], err)
}

// Dup returns a second descriptor for the same file.
func (fd *FD) Dup() *FD {
	fd.t.Helper()
	n, err := unix.Dup(fd.N)
	return Own(fd.t, n, err)
}

// Become closes fd's file and gives its number to other's file.
func (fd *FD) Become(other *FD) {
	fd.t.Helper()
	fd.check(unix.Dup2(other.N, fd.N))
}

// Send writes one byte.
func (fd *FD) Send() {
	fd.t.Helper()
	_, err := unix.Write(fd.N, []byte{0})
	fd.check(err)
}

// Fill writes until no more fits.
func (fd *FD) Fill() {
	fd.t.Helper()
	fd.repeat(unix.Write)
}

// Drain reads all that has arrived, and returns its length.
func (fd *FD) Drain() int {
	fd.t.Helper()
	return fd.repeat(unix.Read)
}

func (fd *FD) repeat(op func(int, []byte) (int, error)) (total int) {
	fd.t.Helper()
	buf := make([]byte, 4096)
	for {
		n, err := op(fd.N, buf)
		if n <= 0 {
			if !errors.Is(err, unix.EAGAIN) {
				fd.check(err)
			}
			return total
		}
		total += n
	}
}

// CloseWrite shuts down a socket's sending side.
func (fd *FD) CloseWrite() {
	fd.t.Helper()
	fd.check(unix.Shutdown(fd.N, unix.SHUT_WR))
}

// Close closes the descriptor, unless that has been done.
func (fd *FD) Close() {
	fd.t.Helper()
	if !fd.closed {
		fd.closed = true
		fd.check(unix.Close(fd.N))
	}
}

func (fd *FD) check(err error) {
	fd.t.Helper()
	if err != nil {
		fd.t.Errorf("descriptor %d: %v", fd.N, err)
	}
}

// OpenFDs returns the low-numbered descriptors that are open in this process.
// New descriptors take the lowest free numbers, so a leak shows among them. It leaves
// out regular files: Verge opens none, and glibc briefly does on a new thread.
func OpenFDs() (open []int) {
	time.AfterFunc(time.Hour, nil).Stop() // the runtime opens its own for the first timer
	for fd := range 128 {
		var stat unix.Stat_t
		if err := unix.Fstat(fd, &stat); !errors.Is(err, unix.EBADF) && stat.Mode&unix.S_IFMT != unix.S_IFREG {
			open = append(open, fd)
		}
	}
	return open
}

// ForbidFDLeaks fails the test if it leaves other descriptors open than it found.
func ForbidFDLeaks(t *testing.T) {
	t.Helper()
	before := OpenFDs()
	t.Cleanup(func() {
		if after := OpenFDs(); !slices.Equal(before, after) {
			t.Errorf("open descriptors were %v and are now %v", before, after)
		}
	})
}
