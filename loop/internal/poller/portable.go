package poller

import (
	"errors"
	"fmt"
	"time"

	"github.com/verge/verge"
)

var errNoDescriptors = fmt.Errorf("a loop without a poller cannot watch descriptors: %w", errors.ErrUnsupported)

// portable waits on channels alone, so it runs wherever Go does, and follows
// the fake clock of testing/synctest.
type portable struct {
	wake  chan struct{}
	timer *time.Timer
}

// OpenPortable returns the back end that makes no system call and watches no
// descriptor.
func OpenPortable() (Poller, error) {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return &portable{wake: make(chan struct{}, 1), timer: timer}, nil
}

func (*portable) Add(Key, Events) error    { return errNoDescriptors }
func (*portable) Modify(Key, Events) error { return errNoDescriptors }
func (*portable) Remove(Key) error         { return errNoDescriptors }

func (p *portable) Wait(now, deadline verge.Time, _ int) ([]Event, error) {
	switch {
	case deadline <= now:
		select {
		case <-p.wake:
		default:
		}
	case deadline == Forever:
		<-p.wake
	default:
		p.timer.Reset(deadline.Sub(now))
		select {
		case <-p.wake:
			p.timer.Stop()
		case <-p.timer.C:
		}
	}
	return nil, nil
}

func (p *portable) Wake() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (*portable) Close() error { return nil }
