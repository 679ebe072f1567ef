package poller_test

import (
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/pollertest"
)

// A wait that started over after each signal would never end here.
func TestSignalsNeitherFailNorProlongAWait(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		thread := unix.Gettid()
		go func() {
			for ; t.Context().Err() == nil; time.Sleep(100 * time.Microsecond) {
				_ = unix.Tgkill(unix.Getpid(), thread, unix.SIGURG) // the runtime's own, and harmless
			}
		}()
		sleep(t, open(t, b), 20*time.Millisecond)
	})
}
