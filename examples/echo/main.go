//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

// Echo is a TCP echo server on a group of loops, which drops idle peers.
//
//	go run ./examples/echo -addr 127.0.0.1:7007 -idle 30s
//
// It prints the address that it listens on, and runs until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/verge/verge/loop"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:7007", "`host:port` to listen on; port 0 picks a free one")
	idle := flag.Duration("idle", 30*time.Second, "drop a peer that has neither sent nor taken data for this long")
	flag.Parse()
	if flag.NArg() > 0 || *idle <= 0 {
		fmt.Fprintln(os.Stderr, "echo: -idle must be positive, and there are no arguments but flags")
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ln, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", ln.Addr())
	if err := serve(ctx, ln.(*net.TCPListener), *idle); err != nil {
		log.Fatal(err)
	}
	fmt.Println("stopped")
}

// serve echoes until ctx is done, then closes every connection and the listener.
func serve(ctx context.Context, ln *net.TCPListener, idle time.Duration) error {
	defer func() { _ = ln.Close() }()
	g, err := loop.StartGroup(0)
	if err != nil {
		return err
	}
	workers := map[*loop.Loop]*worker{}
	for _, l := range g.Loops() {
		workers[l] = newWorker(l, idle)
	}

	err = accept(g.Next(), ln, func(fd int) error {
		l := g.Next()
		return l.Post(func() { workers[l].adopt(fd) })
	})
	if err == nil {
		select {
		case <-ctx.Done():
		case <-g.Done(): // a loop has failed
		}
	}
	g.Close()
	<-g.Done()
	return errors.Join(err, g.Err())
}
