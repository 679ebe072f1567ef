//go:build !purego

package verge

const hasVectors = true // every arm64 CPU has NEON
