// Package alarm makes a runtime timer punctual.
//
// A runtime timer is the only way for a sleeping goroutine to get to the head of a
// run queue, so it is punctual in a busy process. In an idle one it is up to a
// millisecond late on Linux, where the runtime sleeps in whole milliseconds. An
// [Alarm] ends that sleep on time, and a [Lead] hides the time that waking takes.
// On FreeBSD and macOS the kernel prolongs the sleep by a share of its length, so an
// Alarm approaches its time in ever shorter steps.
package alarm

import (
	"runtime"
	"time"

	"github.com/verge/verge"
)

// backupDelay is how long after an alarm's runtime timer its backup fires.
const backupDelay = 250 * time.Microsecond

// An Alarm calls a func on a new goroutine at a set time. It may call it twice, or
// after Stop, so the func must be harmless when there is nothing to do. It may also
// call it early, and must then be set again. Make one with [New]. It is for one
// goroutine at a time.
//
// It has up to three timers:
//
//   - A runtime timer starts the goroutine.
//   - A kernel timer is set for the same moment. It wakes no goroutine: it only makes
//     an idle runtime look at its own timers.
//   - A backup, set by [Alarm.BackUp], fires a little later. When two runtime timers fire
//     together, the first one's goroutine goes to the back of the run queue, where it can
//     wait for 10 ms or more.
type Alarm struct {
	timer, backup *time.Timer
	kernel        *kernelTimer // nil until Open
	leeway        leeway
}

// New returns a stopped alarm for ring.
func New(ring func()) *Alarm {
	a := &Alarm{timer: time.AfterFunc(time.Hour, ring), backup: time.AfterFunc(time.Hour, ring), leeway: leewayOf(runtime.GOOS)}
	a.Stop()
	return a
}

// Open adds the kernel timer, if this system has one and it is not open yet. An
// alarm without it still works, and is as late as package time.
func (a *Alarm) Open() (err error) {
	if a.kernel == nil {
		a.kernel, err = openKernelTimer()
	}
	return err
}

// Set makes the alarm ring at the given time, and not at any that was set before. It
// leaves the backup as it is.
func (a *Alarm) Set(at verge.Time) {
	if d := a.setRuntimeTimer(at); a.kernel != nil && d > 0 {
		a.kernel.set(d) // second, so that the runtime's timer is due when this one rings
	}
}

// SetBusy is Set for a process whose runtime will not be idle. It makes no system call.
func (a *Alarm) SetBusy(at verge.Time) { a.setRuntimeTimer(at) }

func (a *Alarm) setRuntimeTimer(at verge.Time) time.Duration {
	d := a.leeway.step(max(at.Sub(verge.Now()), 0))
	a.timer.Reset(d)
	return d
}

// BackUp makes the alarm ring again a little after the given time.
func (a *Alarm) BackUp(at verge.Time) {
	now := verge.Now()
	a.backup.Reset(max(at, now).Add(backupDelay).Sub(now))
}

// Stop cancels the ringing. The kernel timer is left to run out, which is cheaper.
func (a *Alarm) Stop() {
	a.timer.Stop()
	a.backup.Stop()
}

// Close stops the alarm, and releases the kernel timer.
func (a *Alarm) Close() (err error) {
	a.Stop()
	if a.kernel != nil {
		err = a.kernel.close()
		a.kernel = nil
	}
	return err
}
