//go:build !windows

package alarm

import "time"

// MaxLead bounds a [Lead], and so the spinning before each deadline.
const MaxLead = 100 * time.Microsecond
