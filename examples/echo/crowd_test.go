//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
)

func TestDropsExactlyTheSilentHalf(t *testing.T) {
	conns, idle := 9000, 5*time.Second
	if testing.Short() {
		conns, idle = 400, time.Second
	}
	var limit syscall.Rlimit
	exampletest.Check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	pairs := min(conns, int(min(limit.Cur, 1<<20))-100) / 2
	t.Setenv("GOMAXPROCS", "2") // each loop takes descriptors
	exampletest.Outlast(t, idle, func(t *testing.T, idle time.Duration) error { return dropSilentHalf(t, pairs, idle) })
}

func dropSilentHalf(t *testing.T, pairs int, idle time.Duration) error {
	server, addr := exampletest.StartServer(t, "-idle", idle.String())

	var (
		silent, talking sync.WaitGroup
		allDropped      = make(chan struct{})
		lifetimes       = make([]time.Duration, pairs) // of the silent ones, from just before dialling
		silentErrs      = make([]error, pairs)
		talkingErrs     = make([]error, pairs)
	)
	start := time.Now()
	for i := range pairs {
		dialled := time.Now()
		quiet := exampletest.Dial(t, addr)
		silent.Go(func() {
			silentErrs[i] = quiet.Dropped(dialled.Add(idle))
			lifetimes[i] = time.Since(dialled)
		})

		talker := exampletest.Dial(t, addr)
		talk := func() error { return talker.Echo("still here") }
		if i%50 == 0 { // an echo shows that all so far are accepted, which keeps the backlog short
			if err := talk(); err != nil && time.Since(dialled) < idle { // else KeepAlive reports the stall
				t.Fatal(err)
			}
		}
		talking.Go(func() { talkingErrs[i] = exampletest.KeepAlive(dialled, idle, allDropped, talk) })
	}
	dialling := time.Since(start)
	silent.Wait()
	time.Sleep(idle / 8) // by now the youngest talker would be dropped too, if it were taken for idle
	close(allDropped)
	talking.Wait()
	server.Interrupt()
	server.Exits(0, "stopped")

	for _, err := range slices.Concat(silentErrs, talkingErrs) {
		if !errors.Is(err, exampletest.ErrStalled) {
			exampletest.Check(t, err)
		}
	}
	if err := cmp.Or(talkingErrs...); err != nil {
		return err
	}
	if dialling >= idle {
		return fmt.Errorf("dialling took %v, so the connections were never all open together: %w", dialling, exampletest.ErrStalled)
	}
	slices.Sort(lifetimes)
	t.Logf("%d connections opened in %v; the silent %d were dropped after %v to %v (median %v); the promise is %v to %v",
		2*pairs, dialling, pairs, lifetimes[0], lifetimes[pairs-1], lifetimes[pairs/2], idle, idle+idle/16)
	return nil
}
