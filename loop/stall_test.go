package loop_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/loop"
)

// A stallingPoller can hold the loop up just after a poll, as a busy scheduler
// does. Data arrives on its one descriptor meanwhile.
type stallingPoller struct {
	poller.Poller
	key     poller.Key
	stall   atomic.Bool
	arrived bool
	closed  chan struct{}
}

func (p *stallingPoller) Add(k poller.Key, _ poller.Events) error {
	p.key = k
	return nil
}

func (p *stallingPoller) Poll(int) ([]poller.Event, error) {
	if p.arrived {
		p.arrived = false
		return []poller.Event{{Key: p.key, Events: poller.Readable}}, nil
	}
	if p.stall.Swap(false) {
		time.Sleep(10 * ms)
		p.arrived = true
	}
	return nil, nil
}

func (p *stallingPoller) Await() error {
	<-p.closed
	return nil
}

func (p *stallingPoller) Close() error {
	close(p.closed)
	return nil
}

func TestDataThatArrivesAfterThePollIsReadBeforeItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner, err := poller.OpenPortable()
		must(t, err)
		p, j := &stallingPoller{Poller: inner, closed: make(chan struct{})}, newJournal()
		l := start(t, loop.WithBackend(func() (poller.Poller, error) { return p, nil }))
		do(t, l, func() {
			_, err := l.Watch(3, loop.Readable, func(loop.Events) { j.add("data") })
			check(t, err)
		})
		l.AfterFunc(3*ms, j.note("timeout"))
		pass(0)
		p.stall.Store(true)
		must(t, l.Post(nop))
		pass(time.Second)
		j.want(t, "data@10ms", "timeout@10ms")
	})
}
