//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package realtime

import "github.com/verge/verge/bench/measure"

// echoCases is empty where a loop cannot watch descriptors.
func echoCases() []measure.Case { return nil }
