//go:build purego || !(amd64 || arm64)

package verge

import "github.com/verge/verge/alloc"

// prefetch is only a hint, and Go has no way to give it.
func prefetch(*alloc.Link) {}
