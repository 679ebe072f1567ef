package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	requestTimeout = 5 * time.Millisecond
	hedgeAfter     = 300 * time.Microsecond
	backOff        = 200 * time.Microsecond
	pace           = time.Second / 5000
)

// A service answers each request from one of two unreliable replicas.
type service struct {
	timers
	*result
}

func (s service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := s.withTimeout(r.Context(), requestTimeout)
	defer cancel()

	answered := make(chan struct{}, 2)
	go s.ask(ctx, answered)
	hedgeAt := time.Now().Add(hedgeAfter)
	hedge, stop := s.newTimer(hedgeAfter)
	defer stop()
	for {
		select {
		case <-answered:
			return
		case <-hedge:
			s.hedges.add(time.Since(hedgeAt))
			go s.ask(ctx, answered)
		case <-ctx.Done():
			if deadline, _ := ctx.Deadline(); errors.Is(ctx.Err(), context.DeadlineExceeded) {
				s.deadlines.add(time.Since(deadline))
			}
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
	}
}

// ask calls a replica until it answers, and backs off after each refusal.
func (s service) ask(ctx context.Context, answered chan<- struct{}) {
	for ctx.Err() == nil {
		if callReplica(ctx) {
			answered <- struct{}{}
			return
		}
		if ctx.Err() == nil {
			began := time.Now()
			s.sleep(backOff)
			s.backOffs.add(time.Since(began) - backOff)
		}
	}
}

// callReplica stands for a remote call. One in ten hangs, and one in ten is refused.
func callReplica(ctx context.Context) (ok bool) {
	switch rand.IntN(10) {
	case 0:
		<-ctx.Done()
		return false
	case 1:
		return false
	}
	for began := time.Now(); time.Since(began) < 30*time.Microsecond; { // the work
	}
	return true
}

// pace stands for a sender that must spread its packets evenly.
func (s service) pace(ctx context.Context) {
	ticks, stop := s.newTicker(pace)
	defer stop()
	for {
		select {
		case due := <-ticks:
			s.ticks.add(time.Since(due))
		case <-ctx.Done():
			return
		}
	}
}
