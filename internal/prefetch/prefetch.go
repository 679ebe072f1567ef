// Package prefetch gives the CPU a hint that Go has no words for.
package prefetch

import "unsafe"

// Line starts the cache line at p on its way. Unlike a load it holds up nothing,
// not even a reading of the clock. Without assembly it does nothing.
func Line[T any](p *T) { line(unsafe.Pointer(p)) }

// Lines is Line for many lines, at the price of one call.
func Lines(ps []unsafe.Pointer) { lines(ps) }
