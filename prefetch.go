//go:build !purego && (amd64 || arm64)

package verge

import "github.com/verge/verge/alloc"

// prefetch starts l on its way into the cache. Unlike a load, it holds up nothing.
//
//go:noescape
func prefetch(l *alloc.Link)
