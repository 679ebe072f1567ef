// Package poller is the boundary between the loop and the operating system. A back
// end is a [Poller], and a [Blocker] too if it has a kernel queue. Package wait
// decides which of their ways of waiting to use.
package poller

import (
	"math"

	"github.com/verge/verge"
)

// Events is a set of conditions on a descriptor.
type Events uint8

// The conditions, which package loop exports and documents.
const (
	Readable Events = 1 << iota
	Writable
	Hangup
	Error
	EdgeTriggered
)

// Forever is the deadline of a wait that only an event or a wake-up ends.
const Forever = verge.Time(math.MaxInt64)

// A Key names one registration. Descriptor numbers are reused, so the serial
// number tells an event for an earlier registration from one for the latest.
type Key struct {
	FD     int32
	Serial uint32
}

// An Event reports the conditions that hold for one registration.
type Event struct {
	Key    Key
	Events Events
}

// A Poller reports which descriptors are ready.
//
// One goroutine calls Poll and Close. Add, Modify, Intact and Remove are called one
// at a time, but from any goroutine. Only Await may overlap or follow Close.
// Interrupted system calls are retried, and errors name the call that failed.
type Poller interface {
	// Add registers a descriptor. If it fails, nothing is registered. An interest with
	// neither Readable nor Writable is edge-triggered.
	Add(k Key, ev Events) error

	// Modify replaces the interest of a registration.
	Modify(k Key, ev Events) error

	// Intact reports whether a registration's descriptor still names the file that
	// was added.
	Intact(k Key) (bool, error)

	// Remove ends a registration. A descriptor that has been closed is no error.
	// Even then, and even if Remove fails, its events do not keep ending waits.
	Remove(k Key) error

	// Poll reports each ready descriptor once, given that no more than watched are
	// registered, in a slice that is valid until the next call. It does not block.
	Poll(watched int) ([]Event, error)

	// Ready reports whether Poll may have something to report, and takes nothing
	// from it. Any goroutine may call it.
	Ready() bool

	// Await waits until Ready or Close, and may return sooner. One goroutine at a
	// time calls it.
	Await() error

	// AwaitParks reports whether Await frees its processor at once, as package net's
	// readers do. Otherwise it blocks in a system call.
	AwaitParks() bool

	// Close releases the back end's descriptors.
	Close() error
}

// A Blocker can wait in the kernel, on the calling thread.
type Blocker interface {
	// Block waits until a descriptor is ready, Wake is called or a deadline later than
	// now arrives. It may return sooner, and must be followed by Poll. The caller keeps
	// its processor meanwhile, so the deadline must be near.
	Block(now, deadline verge.Time) error

	// Wake ends the current Block, or else the next. It is called one at a time, from
	// any goroutine, and never during Close. If it fails, Block ends at its deadline.
	Wake()
}
