package loop

import (
	"fmt"
	"strings"

	"github.com/verge/verge/internal/poller"
)

// Events is a set of conditions on a descriptor. It is safe for any goroutine.
type Events uint8

const (
	// Readable means that a read or an accept would not block.
	Readable = Events(poller.Readable)

	// Writable means that a write would not block.
	Writable = Events(poller.Writable)

	// Hangup means that the peer will send no more, though data may remain to be
	// read. It is reported unasked: for a half-close only while Readable is asked
	// for, so that it cannot spin a watcher that is waiting to write.
	Hangup = Events(poller.Hangup)

	// Error means that the descriptor has failed, and the next read or write will
	// say how, as when the reader of a pipe has gone. It is reported unasked.
	Error = Events(poller.Error)

	// EdgeTriggered asks for a condition to be reported when it arises, and not in
	// every turn while it lasts. The callback must then read or write until EAGAIN.
	EdgeTriggered = Events(poller.EdgeTriggered)

	allEvents = Readable | Writable | Hangup | Error | EdgeTriggered
)

// String lists the conditions, as in "Readable|Hangup".
func (ev Events) String() string {
	var names []string
	for i, name := range [...]string{"Readable", "Writable", "Hangup", "Error", "EdgeTriggered"} {
		if ev&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if rest := ev &^ allEvents; rest != 0 || ev == 0 {
		names = append(names, fmt.Sprintf("%#x", uint8(rest)))
	}
	return strings.Join(names, "|")
}

func (ev Events) check() error {
	if ev&^allEvents != 0 {
		return fmt.Errorf("unknown events in %v", ev)
	}
	return nil
}
