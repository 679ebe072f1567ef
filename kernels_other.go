//go:build purego || !(amd64 || arm64)

package verge

import "github.com/verge/verge/core"

func kernels() core.Kernels { return core.Portable() }
