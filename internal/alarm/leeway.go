package alarm

import "time"

// A leeway of n means that the kernel may prolong the runtime's sleep by 1/n of its
// length, so that it can serve several timers with one interrupt. Zero means that it
// does not.
type leeway int64

func leewayOf(goos string) leeway {
	switch goos {
	case "darwin", "ios":
		return 4 // timer_call_slop, for a thread of the default class
	case "freebsd":
		return 8 // kqueue_scan allows a sixteenth, and adds a clock tick that can be as long
	}
	return 0
}

// tolerance is an overrun that is not worth another wake-up. A [Lead] can hide it.
const tolerance = 50 * time.Microsecond

// step returns how long to sleep next, in a wait that has d left: the longest sleep
// that ends in time even if it runs over.
func (l leeway) step(d time.Duration) time.Duration {
	if l == 0 || d/time.Duration(l) <= tolerance {
		return d
	}
	return d - d/time.Duration(l+1)
}
