package poller_test

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/kqueuetest"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
)

// fullQueue has no memory for write filters, so a change list fails midway.
type fullQueue struct{ poller.Queue }

func (q fullQueue) Change(changes []poller.Kevent) error {
	for i, c := range changes {
		if c.Filter == poller.FilterWrite && c.Flags&poller.FlagAdd != 0 {
			return errors.Join(q.Queue.Change(changes[:i]), unix.ENOMEM)
		}
	}
	return q.Queue.Change(changes)
}

func TestKqueueUndoesAChangeListThatFailsMidway(t *testing.T) {
	p := open(t, pollertest.Backend{Open: func() (poller.Poller, error) {
		return poller.OpenKqueue(func() (poller.Queue, error) {
			q, err := kqueuetest.FreeBSD.Open()
			return fullQueue{q}, err
		})
	}})
	near, far := pollertest.Sockets(t)
	far.Send()
	const both = poller.Readable | poller.Writable | poller.EdgeTriggered

	if err := p.Add(poller.Key{FD: int32(near.N)}, both); !errors.Is(err, unix.ENOMEM) {
		t.Fatalf("Add returned %v", err)
	}
	k := add(t, p, near, poller.Readable)
	for range 2 { // still level-triggered
		expect(t, p, report{k: poller.Readable})
	}

	if err := p.Modify(k, both); !errors.Is(err, unix.ENOMEM) {
		t.Fatalf("Modify returned %v", err)
	}
	for range 2 {
		expect(t, p, report{k: poller.Readable})
	}
}
