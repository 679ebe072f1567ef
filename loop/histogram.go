package loop

import (
	"math"
	"math/bits"
	"time"
)

// A Histogram counts durations by powers of two. Bucket 0 has those under 1 µs,
// bucket i those from 2^(i-1) up to 2^i µs, and the last also all longer ones. It
// is a plain value, for one goroutine at a time.
type Histogram [32]uint64

// Add counts d.
func (h *Histogram) Add(d time.Duration) {
	h[min(bits.Len64(uint64(max(d, 0)/time.Microsecond)), len(h)-1)]++
}

// Count returns how many durations have been counted.
func (h Histogram) Count() (total uint64) {
	for _, n := range h {
		total += n
	}
	return total
}

// Quantile returns the upper bound of the bucket that holds the quantile q, from
// 0 to 1. It returns 0 if nothing has been counted.
func (h Histogram) Quantile(q float64) time.Duration {
	rank := max(math.Ceil(min(q, 1)*float64(h.Count())), 1)
	for i, n := range h {
		if rank -= float64(n); rank <= 0 {
			return time.Microsecond << i
		}
	}
	return 0
}
