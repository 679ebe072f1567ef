package loop_test

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// threadCPUs returns the CPUs that the calling thread may use.
func threadCPUs(t *testing.T) (cpus []int) {
	var set unix.CPUSet
	check(t, unix.SchedGetaffinity(0, &set))
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func TestCallbacksStayOnTheLoopsThread(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		threads := map[int]bool{}
		for range 5 {
			do(t, l, func() {
				time.Sleep(us) // an unlocked goroutine could resume anywhere
				threads[unix.Gettid()] = true
			})
			delete(threads, unix.Gettid()) // nobody else may run there
		}
		wantEqual(t, "the number of threads", len(threads), 1)
	})
}

func TestRunPinsItsThreadAndLeavesItAsItWas(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		allowed, thread := threadCPUs(t), unix.Gettid()
		last := allowed[len(allowed)-1]
		l := create(t, backend, loop.WithPinning(last, allowed[0]))
		must(t, l.Post(func() {
			wantEqual(t, "the loop's thread", unix.Gettid(), thread)
			wantSlice(t, "its CPUs", threadCPUs(t), last)
			check(t, l.Close())
		}))
		must(t, l.Run(t.Context()))
		time.Sleep(us)
		wantEqual(t, "the thread, still locked,", unix.Gettid(), thread)
		wantSlice(t, "its CPUs afterwards", threadCPUs(t), allowed...)
	})
}

func TestAGroupTakesTheCPUsInTurn(t *testing.T) {
	allowed := threadCPUs(t)
	given := []int{allowed[len(allowed)-1], allowed[0]}
	for _, c := range []struct{ given, want []int }{{nil, allowed}, {given, given}} {
		for i, l := range startGroup(t, 3, loop.WithPinning(c.given...)).Loops() {
			do(t, l, func() { wantSlice(t, "a loop's CPUs", threadCPUs(t), c.want[i%len(c.want)]) })
		}
	}
}

func TestPinningToAMissingCPUFailsClearly(t *testing.T) {
	pollertest.ForbidFDLeaks(t)
	const missing = 8191
	_, startErr := loop.Start(loop.WithPinning(missing))
	_, groupErr := loop.StartGroup(2, loop.WithPinning(threadCPUs(t)[0], missing))
	l, runErr := loop.New(loop.WithPinning(missing))
	if runErr == nil {
		runErr = l.Run(t.Context())
		wantClosed(t, l)
	}
	for _, err := range []error{startErr, groupErr, runErr} {
		if err == nil || !strings.Contains(err.Error(), "CPU 8191") {
			t.Errorf("got %v, want an error that names the CPU", err)
		}
	}
}
