// Package goroutine tells goroutines apart.
package goroutine

// An ID differs between any two goroutines that are alive together. It is never zero.
type ID = uint64

// Current returns the caller's ID. It takes a nanosecond with assembly, and some
// microseconds without.
func Current() ID { return current() }
