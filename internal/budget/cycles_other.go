//go:build purego || !amd64

package budget

const hasCounter = false

func cycles() uint64 { return 0 }
