package realtime

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

// distant delays keep a pool's timers from firing while it is measured.
var distant = measure.Spread{Min: time.Hour, Width: time.Minute}

// A pool holds pending timers, and runs batches of operations on them.
type pool interface {
	// reset moves the timers from lo up to hi.
	reset(lo, hi int, r *measure.Random, s measure.Spread)
	// startStop starts n new timers, and stops each at once.
	startStop(n int, r *measure.Random)
	close()
}

// A callbackPool can also stand in for a loop.
type callbackPool interface {
	// connections gives each of n connections three timers, and ends them together.
	connections(n int, r *measure.Random)
	// inCallback calls f as a callback and waits for it.
	inCallback(f func())
}

// timerPool holds loop.Timers, dealt out among the loops of a group.
type timerPool struct {
	group  *loop.Group
	timers []*loop.Timer
}

func newTimerPool(loops, n int) *timerPool {
	var r measure.Random
	group := measure.Must(loop.StartGroup(loops))
	// Neighbours share a loop, so each contending goroutine keeps to one.
	all := group.Loops()
	return &timerPool{group, shuffled(n, func(key int) *loop.Timer {
		return all[key/(n/len(all)+1)].AfterFunc(r.Delay(distant), nothing)
	})}
}

func (p *timerPool) reset(lo, hi int, r *measure.Random, s measure.Spread) {
	for _, t := range p.timers[lo:hi] {
		t.Reset(r.Delay(s))
	}
}

func (p *timerPool) startStop(n int, r *measure.Random) {
	l := p.group.Next()
	for range n {
		l.AfterFunc(r.Delay(distant), nothing).Stop()
	}
}

func (p *timerPool) connections(n int, r *measure.Random) {
	l := p.group.Next()
	for range n {
		scope := l.NewScope()
		for range 3 {
			scope.AfterFunc(r.Delay(distant), nothing)
		}
		measure.Check(scope.Close())
	}
}

func (p *timerPool) inCallback(f func()) { do(p.group.Next(), f) }
func (p *timerPool) close()              { closeAndWait(p.group) }

// attachedPool holds timers on an attached wheel, and counts from the start of
// the turn. It may be used only in callbacks.
type attachedPool struct {
	loop  *loop.Loop
	wheel *verge.Wheel[uint64]
	ids   []verge.ID
}

func newAttachedPool(n int) *attachedPool {
	p := &attachedPool{loop: startLoop()}
	p.inCallback(func() {
		var r measure.Random
		p.wheel = loop.Attach(p.loop, func(verge.ID, uint64) {})
		p.ids = shuffled(n, func(int) verge.ID { return p.schedule(&r) })
	})
	return p
}

func (p *attachedPool) schedule(r *measure.Random) verge.ID {
	return p.wheel.Schedule(p.loop.TurnStart().Add(r.Delay(distant)), 0)
}

func (p *attachedPool) reset(lo, hi int, r *measure.Random, s measure.Spread) {
	for _, id := range p.ids[lo:hi] {
		p.wheel.Reset(id, p.loop.TurnStart().Add(r.Delay(s)))
	}
}

func (p *attachedPool) startStop(n int, r *measure.Random) {
	for range n {
		p.wheel.Cancel(p.schedule(r))
	}
}

func (p *attachedPool) connections(n int, r *measure.Random) {
	for range n {
		for _, id := range [...]verge.ID{p.schedule(r), p.schedule(r), p.schedule(r)} {
			p.wheel.Cancel(id)
		}
	}
}

func (p *attachedPool) inCallback(f func()) { do(p.loop, f) }
func (p *attachedPool) close()              { closeAndWait(p.loop) }

// stdPool holds time.Timers.
type stdPool []*time.Timer

func newStdPool(n int) stdPool {
	var r measure.Random
	return shuffled(n, func(int) *time.Timer { return startStd(&r) })
}

func startStd(r *measure.Random) *time.Timer { return time.AfterFunc(r.Delay(distant), nothing) }

func (p stdPool) reset(lo, hi int, r *measure.Random, s measure.Spread) {
	for _, t := range p[lo:hi] {
		t.Reset(r.Delay(s))
	}
}

func (stdPool) startStop(n int, r *measure.Random) {
	for range n {
		startStd(r).Stop()
	}
}

func (stdPool) connections(n int, r *measure.Random) {
	for range n {
		stdPool{startStd(r), startStd(r), startStd(r)}.close()
	}
}

func (stdPool) inCallback(f func()) {
	done := make(chan struct{})
	time.AfterFunc(0, func() {
		f()
		close(done)
	})
	<-done
}

func (p stdPool) close() {
	for _, t := range p {
		t.Stop()
	}
}
