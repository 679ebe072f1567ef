package pollertest

import (
	"github.com/verge/verge/internal/kqueuetest"
	"github.com/verge/verge/internal/poller"
)

var kernelBackends = []Backend{
	{Name: "epoll", GOOS: "linux", Open: poller.Open},
	imitate(kqueuetest.FreeBSD),
	imitate(kqueuetest.MacOS),
	imitate(kqueuetest.NetBSD),
	imitate(kqueuetest.OpenBSD),
	imitate(kqueuetest.DragonFly),
}

func imitate(k kqueuetest.Kernel) Backend {
	return Backend{Name: "kqueue-" + k.GOOS, GOOS: k.GOOS, Open: func() (poller.Poller, error) { return poller.OpenKqueue(k.Open) }}
}
