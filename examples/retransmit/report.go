//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/verge/verge/loop"
)

// A report counts what happens in a run.
type report struct {
	start                           time.Time
	open                            int
	messages, delivered             int
	retransmissions                 int
	handshakeTimeouts, idleTimeouts int
	timerOps, early                 int
	lateness                        loop.Histogram
}

func (r *report) countFiring(late time.Duration) {
	r.timerOps++
	r.lateness.Add(late)
	if late < 0 {
		r.early++
	}
}

func (r *report) printProgress(pending int) {
	fmt.Printf("%4.1f s  %7d open  %7d timers pending  %7d delivered\n",
		time.Since(r.start).Seconds(), r.open, pending, r.delivered)
}

func (r *report) print() {
	seconds := time.Since(r.start).Seconds()
	fmt.Printf("\nmessages delivered  %d of %d in %.1f s\n", r.delivered, r.messages, seconds)
	fmt.Printf("retransmissions     %d\n", r.retransmissions)
	fmt.Printf("timeouts            %d handshake, %d idle\n", r.handshakeTimeouts, r.idleTimeouts)
	fmt.Printf("timer operations    %.0f per second, at the pace of the traffic\n", float64(r.timerOps)/seconds)
	fmt.Printf("timers fired        %d, %d early\n\nlateness\n", r.lateness.Count(), r.early)
	for i, n := range r.lateness {
		if n > 0 {
			bar := strings.Repeat("#", int(1+60*n/r.lateness.Count()))
			fmt.Printf("  < %7d µs  %7d  %s\n", uint64(1)<<i, n, bar)
		}
	}
}

func (r *report) verdict() error {
	switch {
	case r.early > 0:
		return fmt.Errorf("%d timers fired early", r.early)
	case r.delivered != r.messages:
		return fmt.Errorf("%d of %d messages were lost: not delivered within -limit", r.messages-r.delivered, r.messages)
	}
	return nil
}
