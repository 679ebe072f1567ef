package alarm

import "time"

// A Lead is how long before a deadline to set an alarm. It follows the median of
// the delays from an alarm to its goroutine running, so half of the wake-ups are
// a little early and spin through the rest, and half are a little late. The zero
// Lead has measured nothing yet, and takes its first delay as it is.
type Lead time.Duration

// Observe moves the lead one step towards a measured delay. The step does not
// depend on the distance, so a long stall counts for no more than a near miss.
func (l *Lead) Observe(delay time.Duration) {
	step := *l/16 + Lead(250*time.Nanosecond)
	switch {
	case *l == 0:
		*l = Lead(delay)
	case Lead(delay) < *l:
		*l -= step
	default:
		*l += step
	}
	*l = min(max(*l, 1), Lead(MaxLead))
}
