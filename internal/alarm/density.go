package alarm

import "time"

// A Density counts how many deadlines in a row have come so soon after the one before
// that waking for each would keep a processor spinning. The zero Density is ready.
type Density int

const (
	denseGap   = 20 * time.Microsecond
	denseRun   = 16
	denseSlack = 50 * time.Microsecond
)

// Slack notes the time that is left until the next deadline, and returns how late that
// may be met: denseSlack once denseRun in a row have had under denseGap left, and
// otherwise 0. Many deadlines then share each wake-up.
func (d *Density) Slack(left time.Duration) time.Duration {
	switch {
	case left <= 0: // due already, so it costs no wake-up and does not count
	case left >= denseGap:
		*d = 0
	case *d < denseRun:
		*d++
	default:
		return denseSlack
	}
	return 0
}
