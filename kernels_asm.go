//go:build !purego && (amd64 || arm64)

package verge

import "github.com/verge/verge/core"

// kernels returns the fastest kernels that this CPU can run.
func kernels() core.Kernels {
	if hasVectors {
		return core.Kernels{Split: split, Scan: scan}
	}
	return core.Portable()
}

//go:noescape
func split(probes []core.Probe, last uint64)

//go:noescape
func scan(b *core.Bitmap) uint16
