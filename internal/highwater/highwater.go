// Package highwater tells when a structure that grew in a burst is worth shrinking.
package highwater

import "time"

const (
	// Burst is the size that a structure must have passed to be worth shrinking.
	Burst = 1024

	// Delay is how long to wait before shrinking, so that a load that comes and
	// goes quickly keeps its memory.
	Delay = time.Second
)

// A Mark is the greatest size of a structure since it last shrank.
type Mark struct{ peak int }

// Note records a size.
func (m *Mark) Note(size int) { m.peak = max(m.peak, size) }

// Fallen reports whether the peak was over Burst, and size is under a quarter of it.
func (m *Mark) Fallen(size int) bool { return m.peak > Burst && size < m.peak/4 }

// Reset records that the structure has shrunk to this size.
func (m *Mark) Reset(size int) { m.peak = size }
