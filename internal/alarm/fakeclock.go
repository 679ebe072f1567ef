package alarm

import (
	"time"

	"github.com/verge/verge/internal/stdclock"
)

// FakeClock reports whether the caller's clock stands still while anything runs, and
// so must not be waited out by spinning. That is so in a testing/synctest bubble
// and in the Go Playground.
func FakeClock() bool { return playground || InBubble() }

// InBubble reports whether the caller is in a testing/synctest bubble.
func InBubble() bool { return !stdclock.HasMonotonic(time.Now()) }
