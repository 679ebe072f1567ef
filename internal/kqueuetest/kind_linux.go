package kqueuetest

import (
	"errors"

	"golang.org/x/sys/unix"
)

// A kind is a class of files that the kernels treat alike.
type kind uint8

const (
	other kind = iota
	pipe
	fifo
	device // other than a pseudo-terminal
)

func kindOf(fd int) kind {
	var stat unix.Stat_t
	var fs unix.Statfs_t
	if unix.Fstat(fd, &stat) != nil || unix.Fstatfs(fd, &fs) != nil {
		return other
	}
	switch format := stat.Mode & unix.S_IFMT; {
	case format == unix.S_IFIFO && fs.Type == unix.PIPEFS_MAGIC:
		return pipe
	case format == unix.S_IFIFO:
		return fifo
	case format == unix.S_IFCHR && fs.Type != unix.DEVPTS_SUPER_MAGIC && !isPtyMaster(fd):
		return device
	}
	return other
}

func isPtyMaster(fd int) bool {
	_, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	return err == nil
}

// isBroken reports whether the other end of a pipe has closed.
func isBroken(fd int) bool {
	fds := []unix.PollFd{{Fd: int32(fd)}}
	for {
		if _, err := unix.Poll(fds, 0); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
		}
	}
}
