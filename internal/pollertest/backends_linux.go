package pollertest

import (
	"github.com/verge/verge/internal/kqueuetest"
	"github.com/verge/verge/internal/poller"
)

var kernelBackends = []Backend{
	{Name: "epoll", Open: poller.Open},
	{Name: "kqueue", Open: func() (poller.Poller, error) { return poller.OpenKqueue(kqueuetest.Open) }},
}
