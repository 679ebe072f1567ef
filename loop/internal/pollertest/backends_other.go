//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package pollertest

var kernelBackends []Backend
