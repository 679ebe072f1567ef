//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
)

// A server with this variable set has only fewDescriptors.
const (
	starveVariable = "VERGE_ECHO_STARVE"
	fewDescriptors = 32
)

func TestMain(m *testing.M) {
	exampletest.Main(m, func() {
		if os.Getenv(starveVariable) != "" {
			limit := syscall.Rlimit{Cur: fewDescriptors, Max: fewDescriptors}
			if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
				panic(err)
			}
		}
		main()
	})
}

func TestInterruptClosesConnections(t *testing.T) {
	server, addr := exampletest.StartServer(t, "-idle", "1h")
	c := exampletest.Dial(t, addr)
	exampletest.Check(t, c.Echo("hello"))
	server.Interrupt()
	exampletest.Check(t, c.Dropped(time.Time{}))
	server.Exits(0, "stopped")
}

func TestOutOfDescriptorsBacksOffThenAccepts(t *testing.T) {
	t.Setenv(starveVariable, "1")
	t.Setenv("GOMAXPROCS", "2") // each loop takes descriptors
	server, addr := exampletest.StartServer(t, "-idle", "1h")
	first := exampletest.Dial(t, addr)
	exampletest.Check(t, first.Echo("before"))

	// The server stays short of descriptors for as long as these are open. There are
	// enough of them even where a failed accept discards the connection.
	start := time.Now()
	var crowd []exampletest.Client
	for range 2 * fewDescriptors {
		crowd = append(crowd, exampletest.Dial(t, addr))
	}
	var waited time.Duration
	for want := minBackoff; want <= 16*minBackoff; want *= 2 {
		if got := server.Await("too many open files; retrying in "); got != want.String() {
			t.Fatalf("the server backs off for %v, want %v", got, want)
		}
		if elapsed := time.Since(start); elapsed < waited {
			t.Fatalf("the server was back after %v of the %v that it had announced", elapsed, waited)
		}
		waited += want
	}
	exampletest.Check(t, first.Echo("meanwhile"))

	for _, c := range crowd {
		_ = c.CloseWrite() // fails if the connection was discarded
	}
	for _, c := range crowd {
		exampletest.Check(t, c.Dropped(time.Time{}))
	}
	exampletest.Check(t, exampletest.Dial(t, addr).Echo("after"))
	server.Interrupt()
	server.Exits(0, "stopped")
}

func TestDefaultAddressIsLoopback(t *testing.T) {
	exampletest.Start(t, "-h").Exits(0, `(default "127.0.0.1:`)
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-idle 0":    "-idle must be positive",
		"-idle -1s":  "-idle must be positive",
		"-idle soon": `invalid value "soon" for flag -idle`,
		"7007":       "no arguments",
	} {
		exampletest.Start(t, strings.Fields(args)...).Exits(2, want)
	}
}

func TestBadAddress(t *testing.T) {
	exampletest.Start(t, "-addr", "127.0.0.1").Exits(1, "missing port")
	_, taken := exampletest.StartServer(t)
	exampletest.Start(t, "-addr", taken).Exits(1, "address already in use")
}
