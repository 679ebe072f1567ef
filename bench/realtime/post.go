package realtime

import (
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

// A mailbox has funcs run on a goroutine of its own.
type mailbox interface {
	// send sends n funcs.
	send(n int)
	// flush sends one, and waits until it has run.
	flush()
	close()
}

type loopMailbox struct{ *loop.Loop }

func (m loopMailbox) send(n int) {
	for range n {
		measure.Check(m.Post(nothing))
	}
}

func (m loopMailbox) flush() { do(m.Loop, nothing) }
func (m loopMailbox) close() { closeAndWait(m.Loop) }

// postsPerStep is also the channel's capacity, so no sender ever blocks.
const postsPerStep = 1 << 16

type chanMailbox chan func()

func newChanMailbox() chanMailbox {
	m := make(chanMailbox, postsPerStep)
	go func() {
		for f := range m {
			f()
		}
	}()
	return m
}

func (m chanMailbox) send(n int) {
	for range n {
		m <- nothing
	}
}

func (m chanMailbox) flush() {
	done := make(chan struct{})
	m <- func() { close(done) }
	<-done
}

func (m chanMailbox) close() { close(m) }

// Posts is the suite that hands funcs to another goroutine. N is the number of senders.
func Posts() measure.Suite {
	s := measure.Suite{
		Name:    "Post",
		Title:   "Post and Do beside a buffered chan func(), with n senders",
		Metrics: []measure.Metric{measure.Wall, measure.CPU},
		Rounds:  7,
		Window:  25 * time.Millisecond,
	}
	add := func(work string, senders int, step func(m mailbox, senders int) int) {
		trial := func(m mailbox) measure.Trial {
			step(m, senders)
			return measure.Trial{Step: func() int { return step(m, senders) }, Close: m.close}
		}
		s.Cases = append(s.Cases, measure.Case{Work: work, N: senders, Contenders: []measure.Contender{
			{Name: loopName, Start: func() measure.Trial { return trial(loopMailbox{startLoop()}) }},
			{Name: "chan", Start: func() measure.Trial { return trial(newChanMailbox()) }},
		}})
	}
	add("stream", 1, stream)
	add("stream", 4, stream)
	add("round-trip", 1, roundTrips)
	return s
}

func stream(m mailbox, senders int) int {
	measure.Together(senders, func(int) { m.send(postsPerStep / senders) })
	m.flush()
	return postsPerStep
}

func roundTrips(m mailbox, _ int) int {
	const trips = 64
	for range trips {
		m.flush()
	}
	return trips
}
