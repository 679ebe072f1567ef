package precise_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// inNewProcess reports true in a process that runs only the calling test. In any other
// it starts that process, and fails if that does.
func inNewProcess(t *testing.T) bool {
	t.Helper()
	if os.Getenv("PRECISE_TEST") == t.Name() {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "PRECISE_TEST="+t.Name())
	if out, err := child.CombinedOutput(); err != nil {
		if child.ProcessState == nil {
			t.Skipf("an emulator cannot start the test binary: %v", err)
		}
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

func timerfds(t *testing.T) (n int) {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range entries {
		if target, _ := os.Readlink("/proc/self/fd/" + e.Name()); strings.Contains(target, "timerfd") {
			n++
		}
	}
	return n
}

func TestTimersWorkWhenDescriptorsAreRefused(t *testing.T) {
	if !inNewProcess(t) {
		return
	}
	time.Sleep(ms) // the runtime opens its own poller
	if n := timerfds(t) + ownGoroutines(); n != 0 {
		t.Fatalf("importing the package cost %d descriptors and goroutines", n)
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	for _, files := range []uint64{3, limit.Cur} {
		if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: files, Max: limit.Max}); err != nil {
			t.Fatal(err)
		}
		for _, wait := range waits {
			wait(300 * us)
		}
	}
	if timerfds(t) == 0 {
		t.Error("no timerfd was opened once the limit was lifted")
	}
}
