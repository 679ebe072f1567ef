package verge

import "github.com/verge/verge/core"

// NewLimited is New with a limit that a test can afford to reach.
func NewLimited[T any](now Time, limit int) *Wheel[T] {
	w := new(Wheel[T])
	core.Init[T](&w.q, now.key(), limit, kernels())
	return w
}

// Work returns how many times w has moved a block while looking for its first timers.
func Work[T any](w *Wheel[T]) int { return int(w.q.Work()) }
