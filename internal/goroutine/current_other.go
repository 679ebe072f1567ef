//go:build purego || !(amd64 || arm64)

package goroutine

import "runtime"

// current returns the number in the first line of a stack trace: "goroutine 7 [running]:".
func current() (id uint64) {
	var line [32]byte
	for _, c := range line[len("goroutine "):runtime.Stack(line[:], false)] {
		if c == ' ' {
			break
		}
		id = id*10 + uint64(c-'0')
	}
	return id
}
