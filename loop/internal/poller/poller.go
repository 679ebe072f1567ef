// Package poller is the boundary between the loop and the operating system.
// A back end supplies the six methods of [Poller] and nothing else.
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

// A Poller waits for descriptors, a deadline and wake-ups.
//
// One goroutine calls Wait. Add, Modify and Remove are called one at a time, as
// is Wake, but from any goroutine and during a Wait. Nothing is called during
// or after Close. Interrupted system calls are retried, and errors name the
// call that failed.
type Poller interface {
	// Add registers a descriptor. If it fails, nothing is registered.
	Add(k Key, ev Events) error

	// Modify replaces the interest of a registration.
	Modify(k Key, ev Events) error

	// Remove ends a registration. A descriptor that has been closed is no error.
	// Even then, and even if Remove fails, its events do not keep ending waits.
	Remove(k Key) error

	// Wait blocks until a descriptor is ready, Wake is called or the deadline
	// arrives, and not at all if deadline ≤ now. It may return sooner. It
	// reports each ready descriptor once, given that no more than watched are
	// registered, in a slice that is valid until the next call.
	Wait(now, deadline verge.Time, watched int) ([]Event, error)

	// Wake ends the current Wait, or else the next. If it cannot do so in the
	// usual way, it makes that Wait fail.
	Wake()

	// Close releases the back end's descriptors.
	Close() error
}
