//go:build !purego

package budget

const hasCounter = true

// cycles reads the CPU's time-stamp counter.
func cycles() uint64
