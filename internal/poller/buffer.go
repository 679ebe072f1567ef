//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

// smallBuffer is the length below which a buffer is not worth shrinking.
const smallBuffer = 64

// fit returns a buffer of at least n elements: buf, unless it is too short or
// mostly spare. The contents are not kept.
func fit[T any](buf []T, n int) []T {
	if n <= len(buf) && len(buf) <= max(4*n, smallBuffer) {
		return buf
	}
	return make([]T, max(2*n, smallBuffer))
}
