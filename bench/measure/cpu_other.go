//go:build !unix

package measure

import "time"

var started = time.Now()

// cpuTime returns elapsed time, as these systems have no CPU clock fine enough
// for a round. Work on other threads goes uncounted.
func cpuTime() time.Duration { return time.Since(started) }
