//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import "golang.org/x/sys/unix"

// A Queue is one kernel event queue, with the differences between the five
// systems' declarations taken out. It lets the kqueue back end be tested on Linux.
type Queue interface {
	// Change is kevent with no event list. It applies changes in order and stops
	// at the first that fails. Calls come one at a time, also during a Collect.
	Change(changes []Kevent) error

	// Collect is kevent with no change list and a timeout of zero. It returns the
	// number of events stored.
	Collect(events []Kevent) (int, error)

	// Pending is poll on the queue's own descriptor: it reports whether there may be
	// events to collect, and if block is set it waits until there are. It is safe
	// during any other call but Close.
	Pending(block bool) (bool, error)

	// Stat is fstat, and OpenFlags is fcntl with F_GETFL, for a descriptor to watch.
	Stat(fd int, stat *unix.Stat_t) error
	OpenFlags(fd int) (int, error)

	// ReportsFIFOEOF reports whether a filter on a named FIFO fires when the other end
	// closes.
	ReportsFIFOEOF() bool

	// Close closes the queue's descriptor.
	Close() error
}

// A Kevent is a change to a queue or an event from it. Ident and Filter
// together name an entry.
type Kevent struct {
	Ident  int32
	Filter Filter
	Flags  Flags
	Fflags uint32 // with FlagEOF, the socket's error number
	Udata  uint32
	Data   int64 // for FilterTimer, the delay in nanoseconds; from FilterRead, the unread bytes
}

// A Filter is a kind of condition. The systems number them differently.
type Filter uint8

// The filters that the back end uses.
const (
	FilterRead Filter = iota
	FilterWrite
	FilterTimer
)

// Flags holds the EV_ bits.
type Flags uint16

// The flags that the back end uses, whose values all five systems share.
const (
	FlagAdd     Flags = 0x1
	FlagDelete  Flags = 0x2
	FlagOneShot Flags = 0x10
	FlagClear   Flags = 0x20
	FlagEOF     Flags = 0x8000
)
