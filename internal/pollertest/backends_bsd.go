//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package pollertest

import "github.com/verge/verge/internal/poller"

var kernelBackends = []Backend{{Name: "kqueue", Open: poller.Open}}
