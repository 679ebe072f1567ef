//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge"
)

// kqueue gives each descriptor a read filter, a write filter or both, and merges
// what they report into one event with epoll's meaning.
//
// Only a filter can report a hang-up, so a descriptor with no interest gets a
// write filter, edge-triggered to keep it quiet. That leaves these differences:
//
//   - With no interest, a hang-up is reported once and not on every wait.
//   - Without Readable, shutting down one's own sending side looks like a hang-up.
//   - Error comes only with the end of a stream. A datagram socket's error shows
//     as readiness, and the next read or write returns it.
//   - An empty pipe whose writer has gone is Readable as well as Hangup.
type kqueue struct {
	queue Queue
	wake  wakePipe

	mu       sync.Mutex
	registry registry
	changes  [4]Kevent // room for the longest change list

	awaiting sync.Mutex // held by Await, so that Close can wait for it
	closed   bool       // guarded by awaiting

	// These belong to Poll and Block.
	timer blockTimer
	raw   []Kevent
	ready []Event
}

// OpenKqueue returns the kqueue back end, on the queue that open returns.
func OpenKqueue(open func() (Queue, error)) (Poller, error) {
	p := &kqueue{wake: wakePipe{r: unopened, w: unopened}}
	if err := call("kqueue", func() (err error) {
		p.queue, err = open()
		return err
	}); err != nil {
		return nil, err
	}
	err := p.wake.open()
	if err == nil {
		err = p.change(Kevent{Ident: int32(p.wake.r), Filter: FilterRead, Flags: FlagAdd})
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *kqueue) Add(k Key, ev Events) error {
	var stat unix.Stat_t
	if err := call("fstat", func() error { return unix.Fstat(int(k.FD), &stat) }); err != nil {
		return explain(err)
	}
	kind := stat.Mode & unix.S_IFMT
	if kind == unix.S_IFREG || kind == unix.S_IFDIR {
		return explain(unix.EPERM)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if int(k.FD) == p.wake.r || p.registry.has(k.FD) {
		return explain(unix.EEXIST)
	}
	if err := p.apply(appendFilters(p.changes[:0], k, ev, FlagAdd)); err != nil {
		return errors.Join(explain(err), p.deleteFilters(k, ev))
	}
	p.registry.put(k.FD, registration{serial: k.Serial, interest: ev, pipe: kind == unix.S_IFIFO})
	return nil
}

// Modify deletes the old filters before it adds the new. Adding again would not
// change FlagClear, nor notice that the number now names another file.
func (p *kqueue) Modify(k Key, ev Events) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	reg, ok := p.registry.get(k)
	if !ok {
		return explain(unix.ENOENT)
	}
	deletions := appendFilters(p.changes[:0], k, reg.interest, FlagDelete)
	switch err := p.apply(appendFilters(deletions, k, ev, FlagAdd)); {
	case err == nil:
		reg.interest = ev
		p.registry.put(k.FD, reg)
		return nil
	case errors.Is(err, unix.EBADF), errors.Is(err, unix.ENOENT):
		return explain(err)
	default: // some changes may have been applied, so go back to the old interest
		return errors.Join(err, p.deleteFilters(k, ev), p.apply(appendFilters(p.changes[:0], k, reg.interest, FlagAdd)))
	}
}

func (p *kqueue) Remove(k Key) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reg, ok := p.registry.take(k); ok {
		return p.deleteFilters(k, reg.interest)
	}
	return nil
}

func (p *kqueue) Poll(watched int) ([]Event, error) {
	p.raw = fit(p.raw, 2*watched+2)
	p.ready = fit(p.ready, 2*watched+2)
	var n int
	if err := call("kevent", func() (err error) {
		n, err = p.queue.Collect(p.raw)
		return err
	}); err != nil {
		return nil, err
	}
	return p.merge(p.raw[:n])
}

func (p *kqueue) Block(now, deadline verge.Time) error {
	if err := p.timer.ensure(now, deadline, p.setTimer); err != nil {
		return err
	}
	_, err := p.pending(true)
	return err
}

func (p *kqueue) Ready() bool {
	ok, err := p.pending(false)
	return ok || err != nil
}

// AwaitParks is false because the runtime's poller refuses a kqueue: it asks for
// a write filter too.
func (*kqueue) AwaitParks() bool { return false }

func (p *kqueue) Await() (err error) {
	p.awaiting.Lock()
	defer p.awaiting.Unlock()
	if !p.closed {
		_, err = p.pending(true)
	}
	return err
}

func (p *kqueue) pending(block bool) (ok bool, err error) {
	err = call("poll", func() (err error) {
		ok, err = p.queue.Pending(block)
		return unlessInterrupted(err)
	})
	return ok, err
}

// merge turns the events of filters into one event for each descriptor.
func (p *kqueue) merge(raw []Kevent) ([]Event, error) {
	slices.SortFunc(raw, func(a, b Kevent) int { return cmp.Compare(a.Ident, b.Ident) })
	p.mu.Lock()
	defer p.mu.Unlock()
	ready := p.ready[:0]
	for _, e := range raw {
		k := Key{e.Ident, e.Udata}
		reg, registered := p.registry.get(k)
		var err error
		switch {
		case e.Filter == FilterTimer:
			p.timer.rang()
		case int(e.Ident) == p.wake.r:
			err = p.wake.drain()
		case registered:
			ready = appendMerged(ready, Event{k, fromKevent(e, reg)})
		case !p.registry.has(e.Ident): // Remove came in between, or failed
			err = p.deleteFilter(e)
		}
		if err != nil {
			return nil, err
		}
	}
	return ready, nil
}

func (p *kqueue) Wake() { p.wake.send() }

func (p *kqueue) Close() error {
	err := release(&p.wake.w) // the end of file makes the queue ready, which ends an Await
	p.awaiting.Lock()
	defer p.awaiting.Unlock()
	p.closed = true
	return errors.Join(err, closed(p.queue.Close()), release(&p.wake.r))
}

func (p *kqueue) setTimer(d time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.change(Kevent{Filter: FilterTimer, Flags: FlagAdd | FlagOneShot, Data: d.Nanoseconds()})
}

// deleteFilters deletes whichever of the filters for an interest exist.
func (p *kqueue) deleteFilters(k Key, ev Events) (err error) {
	var filters [2]Kevent
	for _, f := range appendFilters(filters[:0], k, ev, FlagDelete) {
		err = errors.Join(err, p.deleteFilter(f))
	}
	return err
}

func (p *kqueue) deleteFilter(f Kevent) error {
	if err := p.change(Kevent{Ident: f.Ident, Filter: f.Filter, Flags: FlagDelete}); !isGone(err) {
		return err
	}
	return nil
}

func (p *kqueue) change(c Kevent) error { return p.apply(append(p.changes[:0], c)) }

func (p *kqueue) apply(changes []Kevent) error {
	return call("kevent", func() error {
		if err := p.queue.Change(changes); !errors.Is(err, unix.EINTR) {
			return err
		}
		return nil // a signal interrupts kevent only after it has made the changes
	})
}

// appendFilters appends the changes that add or delete the filters for an interest.
func appendFilters(changes []Kevent, k Key, ev Events, action Flags) []Kevent {
	if ev&EdgeTriggered != 0 || ev&(Readable|Writable) == 0 {
		action |= FlagClear
	}
	if ev&Readable != 0 {
		changes = append(changes, Kevent{Ident: k.FD, Filter: FilterRead, Flags: action, Udata: k.Serial})
	}
	if ev&Writable != 0 || ev&Readable == 0 {
		changes = append(changes, Kevent{Ident: k.FD, Filter: FilterWrite, Flags: action, Udata: k.Serial})
	}
	return changes
}

// fromKevent returns the conditions that one filter's event stands for.
func fromKevent(e Kevent, reg registration) Events {
	ev := reg.interest & Readable
	if e.Filter == FilterWrite {
		ev = reg.interest & Writable
	}
	if e.Flags&FlagEOF == 0 {
		return ev
	}
	if e.Fflags != 0 {
		ev |= Error
	}
	switch {
	case reg.pipe && ev&Writable != 0: // its reader has gone
		ev |= Error
	case e.Filter == FilterRead, reg.interest&Readable == 0:
		ev |= Hangup
	}
	return ev
}

// appendMerged adds e to ready, whose last event may be for the same descriptor.
func appendMerged(ready []Event, e Event) []Event {
	if last := len(ready) - 1; last >= 0 && ready[last].Key == e.Key {
		ready[last].Events |= e.Events
	} else if e.Events != 0 {
		ready = append(ready, e)
	}
	return ready
}
