package poller_test

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/poller"
)

func TestPinAndRestore(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cpus, err := poller.CPUs()
	must(t, err)
	var before, pinned, after unix.CPUSet
	must(t, unix.SchedGetaffinity(0, &before))

	last := cpus[len(cpus)-1]
	restore, err := poller.Pin(last)
	must(t, err)
	must(t, unix.SchedGetaffinity(0, &pinned))
	whilePinned, err := poller.CPUs()
	must(t, errors.Join(err, restore(), unix.SchedGetaffinity(0, &after)))

	if pinned.Count() != 1 || !pinned.IsSet(last) || after != before {
		t.Errorf("affinity went from %x to %x to %x", before, pinned, after)
	}
	if len(cpus) != before.Count() || !slices.Equal(whilePinned, cpus) {
		t.Errorf("CPUs returned %v, then %v on a pinned thread", cpus, whilePinned)
	}
}

func TestPinRefusesABadCPU(t *testing.T) {
	for _, cpu := range []int{-1, 8191, 1 << 30} {
		if _, err := poller.Pin(cpu); !errors.Is(err, unix.EINVAL) || !strings.Contains(err.Error(), "CPU "+strconv.Itoa(cpu)) {
			t.Errorf("Pin(%d) returned %v", cpu, err)
		}
	}
}
