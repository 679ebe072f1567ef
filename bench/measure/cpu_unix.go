//go:build unix

package measure

import (
	"syscall"
	"time"
)

// cpuTime returns the user and system time of all the process's threads.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
