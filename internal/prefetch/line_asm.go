//go:build !purego && (amd64 || arm64)

package prefetch

import "unsafe"

//go:noescape
func line(p unsafe.Pointer)

//go:noescape
func lines(ps []unsafe.Pointer)
