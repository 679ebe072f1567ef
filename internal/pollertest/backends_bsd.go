//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package pollertest

import (
	"runtime"

	"github.com/verge/verge/internal/poller"
)

var kernelBackends = []Backend{{Name: "kqueue", GOOS: runtime.GOOS, Open: poller.Open}}
