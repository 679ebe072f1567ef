package pollertest

import (
	"github.com/verge/verge/loop/internal/kqueuetest"
	"github.com/verge/verge/loop/internal/poller"
)

var kernelBackends = []Backend{
	{Name: "epoll", Open: poller.Open},
	{Name: "kqueue-like-bsd", Open: func() (poller.Poller, error) { return poller.OpenKqueue(kqueuetest.BSD) }},
	{Name: "kqueue-like-darwin", Open: func() (poller.Poller, error) { return poller.OpenKqueue(kqueuetest.Darwin) }, Variant: true},
}
