package kqueuetest

import (
	"time"

	"golang.org/x/sys/unix"
)

// A Kernel is one system's kqueue. The comments name the functions in its source that
// decide each point.
type Kernel struct {
	GOOS string

	duplexPipes   bool       // both ends of a pipe are open for reading and writing
	pipeDevice    bool       // fstat gives a pipe a device number
	brokenPipeErr unix.Errno // from adding a write filter once a pipe's other end has closed
	brokenPipe    reaction   // of a write filter that was added before then

	noFIFOEOF bool       // a named FIFO's filters count bytes, and know nothing of the other end
	deviceErr unix.Errno // from adding a filter for a device other than a pseudo-terminal

	timerUnit    time.Duration
	timerRunsOut bool // adding a timer that exists does not restart it
}

// A reaction is what a filter does at the end of file.
type reaction uint8

const (
	reportEOF reaction = iota
	reportEOFAndVanish
	staySilent
)

// The five kernels.
var (
	MacOS = Kernel{
		GOOS:      "darwin",
		noFIFOEOF: true,        // filt_vnode_common
		deviceErr: unix.EINVAL, // filt_specattach
		timerUnit: time.Nanosecond,
	}
	FreeBSD = Kernel{
		GOOS:          "freebsd",
		duplexPipes:   true,
		pipeDevice:    true,               // pipe_stat
		brokenPipeErr: unix.EPIPE,         // pipe_kqfilter
		brokenPipe:    reportEOFAndVanish, // pipeclose, knlist_cleardel
		timerUnit:     time.Nanosecond,
	}
	NetBSD = Kernel{
		GOOS:          "netbsd",
		brokenPipeErr: unix.EBADF, // pipe_kqfilter
		brokenPipe:    staySilent, // pipeclose wakes the filters before it marks the end
		timerUnit:     time.Millisecond,
	}
	OpenBSD = Kernel{
		GOOS:        "openbsd",
		duplexPipes: true,
		timerUnit:   time.Millisecond,
	}
	DragonFly = Kernel{
		GOOS:          "dragonfly",
		duplexPipes:   true,
		brokenPipeErr: unix.EPIPE, // pipe_kqfilter
		timerUnit:     time.Millisecond,
		timerRunsOut:  true, // only filt_timerattach and filt_timerexpire start it
	}
)

// Stat is fstat as the kernel would answer it.
func (k Kernel) Stat(fd int, stat *unix.Stat_t) error {
	err := unix.Fstat(fd, stat)
	if err == nil && kindOf(fd) == pipe {
		if stat.Nlink = 0; !k.pipeDevice {
			stat.Dev = 0
		}
	}
	return err
}

// OpenFlags is fcntl with F_GETFL, as the kernel would answer it.
func (k Kernel) OpenFlags(fd int) (int, error) {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if k.duplexPipes && kindOf(fd) == pipe {
		flags = flags&^unix.O_ACCMODE | unix.O_RDWR
	}
	return flags, err
}

// ReportsFIFOEOF is as in poller.Queue.
func (k Kernel) ReportsFIFOEOF() bool { return !k.noFIFOEOF }
