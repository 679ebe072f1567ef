package pollertest

import (
	"github.com/verge/verge/loop/internal/kqueuetest"
	"github.com/verge/verge/loop/internal/poller"
)

var kernelBackends = []Backend{
	{"epoll", poller.Open},
	{"kqueue-like-bsd", func() (poller.Poller, error) { return poller.OpenKqueue(kqueuetest.BSD) }},
	{"kqueue-like-darwin", func() (poller.Poller, error) { return poller.OpenKqueue(kqueuetest.Darwin) }},
}
