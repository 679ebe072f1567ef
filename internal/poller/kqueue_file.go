//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// This file chooses the filters for a descriptor, and gives their events epoll's
// meaning. Only a filter can report a hang-up, so every descriptor has at least one,
// which is edge-triggered if it serves no other purpose.
//
// For a socket, that is the write filter, which ignores a half-close. For a pipe it
// is the read filter, on either end, because the kernels agree only about that one.
// Once the other end has closed, a write filter may be refused (FreeBSD, NetBSD,
// DragonFly), and one that exists may vanish (FreeBSD) or never fire (NetBSD).
//
// docs/platforms.md lists the differences from epoll that remain.

type fileKind uint8

const (
	socket fileKind = iota // or anything else without a kind of its own
	device
	pipe
	fifo // a named pipe
)

// A file is what the kqueue back end knows about an open descriptor.
type file struct {
	kind   fileKind
	access Events // the directions that it is open for
	asked  Events // the directions that it has ever been watched for
	broken bool   // it is a pipe, and the other end is known to have closed
}

var errFIFO = fmt.Errorf("this system's kqueue never reports that the other end of a named FIFO has closed, "+
	"so one can be watched only if it is open for both reading and writing: %w", errors.ErrUnsupported)

// inspect returns what fd is, or why it cannot be watched.
func inspect(q Queue, fd int) (f file, err error) {
	var stat unix.Stat_t
	if err := call("fstat", func() error { return q.Stat(fd, &stat) }); err != nil {
		return f, explain(err)
	}
	f.access = directions
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG, unix.S_IFDIR:
		return f, explain(unix.EPERM)
	case unix.S_IFCHR, unix.S_IFBLK:
		f.kind = device
	case unix.S_IFIFO:
		return inspectPipe(q, fd, &stat)
	}
	return f, nil
}

func inspectPipe(q Queue, fd int, stat *unix.Stat_t) (file, error) {
	var flags int
	if err := call("fcntl", func() (err error) {
		flags, err = q.OpenFlags(fd)
		return err
	}); err != nil {
		return file{}, explain(err)
	}
	f := file{kind: pipe, access: directions}
	switch flags & unix.O_ACCMODE {
	case unix.O_RDONLY:
		f.access = Readable
	case unix.O_WRONLY:
		f.access = Writable
	}

	// A FIFO that has been unlinked still has a device number. FreeBSD gives pipes one
	// too, but its pipes are open in both directions.
	oneWay := f.access != directions
	if stat.Nlink > 0 || oneWay && stat.Dev != 0 {
		f.kind = fifo
	}
	if f.kind == fifo && oneWay && !q.ReportsFIFOEOF() {
		return file{}, errFIFO
	}
	return f, nil
}

// explain adds the cause to an error from adding f's filters.
func (f file) explain(err error) error {
	if f.kind == device && (errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENODEV) || errors.Is(err, unix.EOPNOTSUPP)) {
		return fmt.Errorf("this system's kqueue cannot watch this device (%w): %w", errors.ErrUnsupported, err)
	}
	return explain(err)
}

// asking returns r with a new interest.
func (r registration) asking(ev Events) registration {
	r.interest = ev
	r.file.asked |= ev & directions
	return r
}

// filters returns the flags that add r's two filters, or 0 for one that it lacks.
func (r registration) filters() (read, write Flags) {
	const edge = FlagAdd | FlagClear
	wanted, add := r.interest&r.file.access, FlagAdd
	if wanted == 0 || r.interest&EdgeTriggered != 0 {
		add = edge
	}
	if wanted&Readable != 0 || r.file.broken {
		read = add
	} else if r.file.kind == pipe || r.file.access == Readable {
		read = edge
	}
	if wanted&Writable != 0 || read == 0 {
		write = add
	}
	return read, write
}

// appendFilters appends the changes that add or delete r's filters, the read filter first.
func (r registration) appendFilters(changes []Kevent, fd int32, action Flags) []Kevent {
	read, write := r.filters()
	for filter, flags := range [...]Flags{FilterRead: read, FilterWrite: write} {
		if flags != 0 {
			changes = append(changes, Kevent{Ident: fd, Filter: Filter(filter), Flags: action | flags&FlagClear, Udata: r.serial})
		}
	}
	return changes
}

// conditions returns what one filter's event stands for.
func (r registration) conditions(e Kevent) Events {
	ev := r.interest & Readable
	if e.Filter == FilterWrite {
		ev = r.interest & Writable
	}
	switch {
	case e.Flags&FlagEOF == 0:
		return ev
	case r.file.kind == pipe && e.Filter == FilterWrite:
		return 0 // the read filter reports it
	case r.file.kind == pipe || r.file.kind == fifo:
		return r.endOfPipe(e.Data > 0)
	}
	if e.Fflags != 0 {
		ev |= Error
	}
	if e.Filter == FilterRead || r.interest&Readable == 0 {
		ev |= Hangup
	}
	return ev
}

// endOfPipe returns the conditions of a pipe whose other end has closed: Hangup for
// a reader and Error for a writer. Where pipes are open in both directions, only its
// use shows which of them the owner is. Failing that it gets both.
func (r registration) endOfPipe(unread bool) Events {
	side := r.file.access
	if side == directions {
		if r.file.asked == Readable || r.file.asked == Writable {
			side = r.file.asked
		} else if unread {
			side = Readable
		}
	}
	ev := r.interest & side
	if side&Readable != 0 {
		ev |= Hangup
	}
	if side&Writable != 0 {
		ev |= Error
	}
	return ev
}
