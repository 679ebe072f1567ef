//go:build !purego

package verge

import "github.com/klauspost/cpuid/v2"

var hasVectors = cpuid.CPU.Supports(cpuid.AVX2)
