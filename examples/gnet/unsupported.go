//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package main

import (
	"fmt"
	"os"
	"runtime"
)

func main() {
	fmt.Fprintf(os.Stderr, "gnet: this example runs on Linux, macOS and the BSDs; %s has neither epoll nor kqueue\n", runtime.GOOS)
	os.Exit(1)
}
