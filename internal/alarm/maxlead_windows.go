package alarm

import "time"

// MaxLead bounds a [Lead], and so the spinning before each deadline. Windows ends the
// runtime's sleep up to a millisecond late.
const MaxLead = time.Millisecond
