//go:build !purego && (amd64 || arm64)

package goroutine

// current returns the address of the runtime's record of this goroutine, which
// never moves. Nothing is read through it.
func current() uint64
