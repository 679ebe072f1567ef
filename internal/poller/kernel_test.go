//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller_test

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
)

type report = map[poller.Key]poller.Events

// add registers fd under a serial number that uses all 32 bits.
func add(t *testing.T, p poller.Poller, fd *pollertest.FD, ev poller.Events) poller.Key {
	t.Helper()
	lastSerial--
	k := poller.Key{FD: int32(fd.N), Serial: lastSerial}
	must(t, p.Add(k, ev))
	return k
}

var lastSerial uint32

// expect checks what Poll reports.
func expect(t *testing.T, p poller.Poller, want report) {
	t.Helper()
	events, err := p.Poll(len(want))
	must(t, err)
	got := report{}
	for _, e := range events {
		got[e.Key] = e.Events
	}
	if len(events) != len(want) || !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", events, want)
	}
}

func TestEveryReadyDescriptorIsReportedOnce(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p, want := open(t, b), report{}
		expect(t, p, nil)
		for range 100 {
			near, far := pollertest.Sockets(t)
			far.Send()
			want[add(t, p, near, poller.Readable|poller.Writable)] = poller.Readable | poller.Writable
		}
		wake(p)
		expect(t, p, want)
		if n := testing.AllocsPerRun(2, func() { _, _ = p.Poll(len(want)) }); n != 0 {
			t.Errorf("%v allocations in a wait", n)
		}
		for k := range want {
			must(t, p.Remove(k))
			delete(want, k)
			if len(want)%20 == 0 {
				expect(t, p, want)
			}
		}
	})
}

func TestEventBufferShrinks(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		large, err := p.Poll(10_000)
		must(t, err)
		small, err := p.Poll(1)
		must(t, err)
		if cap(large) < 10_000 || cap(small) > 100 {
			t.Errorf("room for %d events, then for %d", cap(large), cap(small))
		}
	})
}

func TestInterruptedPollStillReportsDescriptors(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		r, w := pollertest.Pipe(t)
		k := add(t, p, r, poller.Readable)
		w.Send()
		calls := 0
		defer poller.Intercept(func(string) error {
			if calls++; calls <= 3 {
				return unix.EINTR
			}
			return nil
		})()
		expect(t, p, report{k: poller.Readable})
	})
}

func TestDescriptorsAreClosedOnExec(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		before := pollertest.OpenFDs()
		open(t, b)
		for _, fd := range pollertest.OpenFDs() {
			flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
			must(t, err)
			if !slices.Contains(before, fd) && flags&unix.FD_CLOEXEC == 0 {
				t.Errorf("a child would inherit descriptor %d", fd)
			}
		}
	})
}

func TestAddNamesTheCause(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		file, err := os.CreateTemp(t.TempDir(), "")
		must(t, err)
		defer func() { must(t, file.Close()) }()
		r, _ := pollertest.Pipe(t)
		add(t, p, r, poller.Readable)
		closed := r.Dup()
		closed.Close()
		for _, c := range []struct {
			fd    int
			errno error
			cause string
		}{
			{-1, unix.EBADF, "closed"},
			{closed.N, unix.EBADF, "closed"},
			{int(file.Fd()), unix.EPERM, "regular file"},
			{r.N, unix.EEXIST, "already"},
		} {
			if err := p.Add(poller.Key{FD: int32(c.fd)}, poller.Readable); !errors.Is(err, c.errno) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %v, want %q and %q", err, c.cause, c.errno)
			}
		}
		expect(t, p, nil)
	})
}

func TestOrphansDoNotSpin(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		pollertest.ForbidFDLeaks(t)
		p := open(t, b)
		liveR, liveW := pollertest.Pipe(t)
		live := add(t, p, liveR, poller.Readable)

		// This number comes to name a ready file that nobody asked about.
		replaced, _ := pollertest.Pipe(t)
		stranger, strangerW := pollertest.Pipe(t)
		add(t, p, replaced, poller.Readable)
		replaced.Become(stranger)
		strangerW.Send()

		for range 3 {
			r, w := pollertest.Pipe(t)
			k := add(t, p, r, poller.Readable)
			r.Dup()
			w.Send()
			r.Close()
			must(t, p.Remove(k))
		}
		if waits := sleep(t, p, 5*time.Millisecond); waits > 8 {
			t.Errorf("%d waits", waits)
		}
		liveW.Send()
		expect(t, p, report{live: poller.Readable})
	})
}

func TestAFileCanReturnUnderItsOldNumber(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		r, w := pollertest.Pipe(t)
		other, _ := pollertest.Pipe(t)
		k, saved := add(t, p, r, poller.Readable), r.Dup()
		r.Become(other)
		if err := p.Modify(k, poller.Readable); !errors.Is(err, unix.ENOENT) {
			t.Errorf("Modify returned %v for a number that names another file", err)
		}
		must(t, p.Remove(k))
		r.Become(saved)
		w.Send()
		expect(t, p, report{add(t, p, r, poller.Readable): poller.Readable})
	})
}
