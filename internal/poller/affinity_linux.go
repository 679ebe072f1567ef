package poller

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// maxCPUs is the most that a kernel can be built for.
const maxCPUs = 8192

// Pin confines the calling thread to one CPU, until restore is called on that
// thread. The caller must be locked to the thread meanwhile.
func Pin(cpu int) (restore func() error, err error) {
	if cpu < 0 || cpu >= maxCPUs {
		return nil, fmt.Errorf("there is no CPU %d: %w", cpu, unix.EINVAL)
	}
	before, err := affinity()
	if err != nil {
		return nil, err
	}
	only := unix.NewCPUSet(maxCPUs)
	only.Set(cpu)
	if err := setAffinity(only); errors.Is(err, unix.EINVAL) {
		return nil, fmt.Errorf("CPU %d does not exist, is offline or is denied to this process: %w", cpu, err)
	} else if err != nil {
		return nil, err
	}
	return func() error { return setAffinity(before) }, nil
}

// CPUs returns the CPUs that the process may use, in ascending order.
func CPUs() (cpus []int, err error) {
	// Affinity belongs to threads, and the caller's or the main one may be
	// pinned. A new goroutine runs on neither if so, as a pinned thread is locked.
	var set unix.CPUSetDynamic
	done := make(chan struct{})
	go func() {
		defer close(done)
		set, err = affinity()
	}()
	<-done
	if err != nil {
		return nil, err
	}
	for cpu := range maxCPUs {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

func affinity() (unix.CPUSetDynamic, error) {
	set := unix.NewCPUSet(maxCPUs)
	return set, call("sched_getaffinity", func() error { return unix.SchedGetaffinityDynamic(0, set) })
}

func setAffinity(set unix.CPUSetDynamic) error {
	return call("sched_setaffinity", func() error { return unix.SchedSetaffinityDynamic(0, set) })
}
