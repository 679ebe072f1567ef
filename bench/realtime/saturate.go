package realtime

import (
	"errors"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge/bench/measure"
)

// A saturation is a load that fills every processor until it is stopped.
type saturation struct {
	stopped atomic.Bool
	done    atomic.Int64 // units of work
	workers sync.WaitGroup
	cleanUp func()
}

// repeat starts n goroutines that each call unit again and again.
func (s *saturation) repeat(n int, unit func()) {
	for range n {
		s.workers.Go(func() {
			for !s.stopped.Load() {
				unit()
				s.done.Add(1)
			}
		})
	}
}

func (s *saturation) stop() {
	s.stopped.Store(true)
	s.workers.Wait()
	if s.cleanUp != nil {
		s.cleanUp()
	}
}

// A loadKind is one way to fill the processors.
type loadKind struct {
	name  string
	start func(*saturation)
}

var (
	httpLoad    = loadKind{"http", startHTTP}
	chainLoad   = loadKind{"chains", startChains}
	hogLoad     = loadKind{"hogs", startHogs}
	garbageLoad = loadKind{"garbage", startGarbage}
	tickerLoad  = loadKind{"tickers", startTickers}

	loadKinds = []loadKind{httpLoad, chainLoad, hogLoad, garbageLoad, tickerLoad}
)

// compute does a fixed amount of arithmetic, which takes about the given number
// of microseconds at 3 GHz.
func compute(micros int) {
	x := uint64(micros)
	for range micros * 750 {
		x = x*x + 1
	}
	runtime.KeepAlive(x)
}

// startHTTP runs net/http on loopback, with 64 clients in a closed loop.
func startHTTP(s *saturation) {
	const clients = 64
	listener := measure.Must(net.Listen("tcp", "127.0.0.1:0"))
	server := &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { compute(30) })}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			panic(err)
		}
	}()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	url := "http://" + listener.Addr().String()
	s.repeat(clients, func() {
		response := measure.Must(client.Get(url))
		measure.Must(io.Copy(io.Discard, response.Body))
		measure.Check(response.Body.Close())
	})
	s.cleanUp = func() {
		client.CloseIdleConnections()
		measure.Check(server.Close())
	}
}

// startChains has 64 goroutines each start another and wait for it. Goroutines
// that hand over like this share one time slice, so the scheduler reads its global
// queue only about twice a second.
func startChains(s *saturation) {
	s.repeat(64, func() {
		done := make(chan struct{})
		go func() {
			compute(20)
			close(done)
		}()
		<-done
	})
}

// startHogs has 16 goroutines compute, and never block.
func startHogs(s *saturation) { s.repeat(16, func() { compute(20) }) }

// startGarbage has 32 goroutines build lists and pass them through a channel,
// which keeps the collector running.
func startGarbage(s *saturation) {
	type node struct {
		next *node
		_    [56]byte
	}
	lists := make(chan *node, 512)
	for range cap(lists) - 16 {
		lists <- nil
	}
	turn := make(chan struct{}, 8)
	s.repeat(32, func() {
		turn <- struct{}{}
		var list *node
		for range 256 {
			list = &node{next: list}
		}
		lists <- list
		<-lists
		<-turn
	})
}

// startTickers is chains in a program that has timers of its own. Each of those
// takes the place at the head of a run queue from whoever had it.
func startTickers(s *saturation) {
	startChains(s)
	for i := range time.Duration(4) {
		s.workers.Go(func() {
			for tick := time.Tick(4*time.Millisecond + i*137*time.Microsecond); !s.stopped.Load(); {
				<-tick
			}
		})
	}
}
