package realtime

import (
	"encoding/binary"
	"maps"
	"net"
	"runtime"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
	"github.com/verge/verge/precise"
)

// The cost of one unit of a load's work, which is the inverse of its throughput.
const (
	LoadWall measure.Metric = "load-µs/op"
	LoadCPU  measure.Metric = "load-cpu-µs/op"
)

const (
	busyWindow = time.Second
	warmUp     = 50 * time.Millisecond
)

// aboutAMilli is the gap between timers, or between packets, beside a load.
var aboutAMilli = measure.Spread{Min: 500 * time.Microsecond, Width: time.Millisecond}

// An afterFunc is one implementation's way to have f called after d.
type afterFunc func(d time.Duration, f func())

// A timerSource is a contender that can supply an afterFunc.
type timerSource struct {
	name string
	open func() (after afterFunc, release func())
}

func onLoop(name string, opts ...loop.Option) timerSource {
	return timerSource{name, func() (afterFunc, func()) {
		l := startLoop(opts...)
		return func(d time.Duration, f func()) { l.AfterFunc(d, f) }, func() { closeAndWait(l) }
	}}
}

var preciseSource = timerSource{preciseName, func() (afterFunc, func()) {
	return func(d time.Duration, f func()) { precise.AfterFunc(d, f) }, nothing
}}

var stdSource = timerSource{stdName, func() (afterFunc, func()) {
	return func(d time.Duration, f func()) { time.AfterFunc(d, f) }, nothing
}}

// contenders enters each source, with an experiment that is one round.
func contenders(experiment func(afterFunc) measure.Figures, sources ...timerSource) (all []measure.Contender) {
	for _, source := range sources {
		all = append(all, measure.Contender{Name: source.name, Start: measure.Probe(func() measure.Figures {
			after, release := source.open()
			defer release()
			return experiment(after)
		})})
	}
	return all
}

// Busy is the suite that times timers while a load fills the processors. N is
// GOMAXPROCS.
func Busy() measure.Suite {
	s := measure.Suite{
		Name:    "Busy",
		Title:   "Timers about 1 ms apart beside a load that fills n processors, and the load's time per unit of work",
		Metrics: []measure.Metric{P50, P99, LoadWall, LoadCPU},
		Rounds:  3,
	}
	add := func(work string, procs int, experiment func(afterFunc) measure.Figures) {
		s.Cases = append(s.Cases, measure.Case{Work: work, N: procs, Contenders: contenders(func(after afterFunc) measure.Figures {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
			return experiment(after)
		}, onLoop(loopName), preciseSource, stdSource)})
	}
	for _, procs := range processorCounts() {
		for _, kind := range loadKinds {
			add(kind.name, procs, func(after afterFunc) measure.Figures {
				return beside(kind, func(end verge.Time) []time.Duration { return chainUntil(end, after) })
			})
		}
		add("chains-sudden", procs, suddenLoad)
	}
	return s
}

func processorCounts() []int {
	if procs := runtime.GOMAXPROCS(0); procs > 1 {
		return []int{procs, 1}
	}
	return []int{1}
}

// beside runs a load while sample collects delays until the given time.
func beside(kind loadKind, sample func(end verge.Time) []time.Duration) measure.Figures {
	var s saturation
	kind.start(&s)
	defer s.stop()
	time.Sleep(warmUp)

	before, watch := s.done.Load(), measure.StartWatch()
	late := sample(verge.Now().Add(busyWindow))
	cost := watch.Per(int(s.done.Load() - before))

	figures := measure.Figures{LoadWall: cost[measure.Wall] / 1000, LoadCPU: cost[measure.CPU] / 1000}
	maps.Copy(figures, quantiles(late))
	return figures
}

// chainUntil returns the lateness of timers whose callbacks each arm the next.
func chainUntil(end verge.Time, after afterFunc) []time.Duration {
	var (
		s      samples
		random measure.Random
		due    verge.Time
		fire   func()
		done   = make(chan struct{})
	)
	arm := func() {
		delay := random.Delay(aboutAMilli)
		due = verge.Now().Add(delay)
		after(delay, fire)
	}
	fire = func() {
		now := verge.Now()
		if s.add(now.Sub(due)); now < end {
			arm()
		} else {
			close(done)
		}
	}
	arm()
	<-done
	return s.take()
}

// suddenLoad arms a timer in an idle process, and then starts a load. Every other
// timer is so near that the load starts in its last millisecond.
func suddenLoad(after afterFunc) measure.Figures {
	var late samples
	for i, end := 0, verge.Now().Add(busyWindow); verge.Now() < end; i++ {
		delay := [...]time.Duration{20 * time.Millisecond, 900 * time.Microsecond}[i%2]
		fired, due := make(chan struct{}), verge.Now().Add(delay)
		after(delay, func() {
			late.add(verge.Now().Sub(due))
			close(fired)
		})
		if delay > time.Millisecond {
			time.Sleep(delay / 4)
		} else {
			compute(300)
		}
		var s saturation
		chainLoad.start(&s)
		<-fired
		s.stop()
		time.Sleep(20 * time.Millisecond)
	}
	return quantiles(late.take())
}

// BusyReads is the suite that times a socket's reader while a load fills the
// processors. N is GOMAXPROCS.
func BusyReads() measure.Suite {
	s := measure.Suite{
		Name:    "BusyRead",
		Title:   "From a write to its read, by a watcher and by a net.Conn's goroutine, beside a load that fills n processors",
		Metrics: []measure.Metric{P50, P99, LoadWall},
		Rounds:  3,
	}
	for _, procs := range processorCounts() {
		for _, kind := range loadKinds {
			contender := func(name string, serve func(*net.TCPConn, func()) (stop func())) measure.Contender {
				return measure.Contender{Name: name, Start: measure.Probe(func() measure.Figures {
					defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
					return busyReads(kind, serve)
				})}
			}
			s.Cases = append(s.Cases, measure.Case{Work: kind.name, N: procs, Contenders: []measure.Contender{
				contender(loopName, serveOnLoop), contender(stdName, serveOnGoroutine),
			}})
		}
	}
	return s
}

// These call read, which reads one message from c, until they are stopped.

func serveOnLoop(c *net.TCPConn, read func()) (stop func()) {
	l := startLoop()
	measure.Must(l.WatchConn(c, loop.Readable, func(loop.Events) { read() }))
	return func() { closeAndWait(l) }
}

func serveOnGoroutine(_ *net.TCPConn, read func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			select {
			case <-stopped:
				return
			default:
				read()
			}
		}
	}()
	return func() { close(stopped) }
}

// busyReads sends the time about once a millisecond, whether or not it is read.
func busyReads(kind loadKind, serve func(*net.TCPConn, func()) (stop func())) measure.Figures {
	conns := connect(1)
	defer disconnect(conns)
	var (
		late     samples
		received = make(chan struct{})
		in       [8]byte
	)
	defer serve(conns[1], func() {
		if _, err := conns[1].Read(in[:]); err != nil {
			return // the experiment is over
		}
		if sent := verge.Time(binary.NativeEndian.Uint64(in[:])); sent != 0 {
			late.add(verge.Now().Sub(sent))
		} else {
			close(received)
		}
	})()
	send := func(t verge.Time) { measure.Must(conns[0].Write(binary.NativeEndian.AppendUint64(nil, uint64(t)))) }
	return beside(kind, func(end verge.Time) []time.Duration {
		var random measure.Random
		for now := verge.Now(); now < end; now = verge.Now() {
			send(now)
			time.Sleep(random.Delay(aboutAMilli))
		}
		send(0)
		<-received
		return late.take()
	})
}
