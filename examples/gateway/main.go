// Gateway is an ordinary goroutine-per-connection server that leaves its timers to
// one loop: staggered pings, dropping idle clients, and the grace period of a
// shutdown. It needs no poller, so it runs wherever package net does.
//
//	go run ./examples/gateway -ping 10s -idle 30s
//
// The protocol is lines of text. The server sends PING, and any line from the client
// keeps it alive. It answers each line but PONG with OK and that line. When it is
// interrupted it sends BYE, and serves on until the client leaves or -grace is over.
package main

import (
	"context"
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
	var cfg config
	addr := flag.String("addr", "127.0.0.1:7008", "`host:port` to listen on; port 0 picks a free one")
	flag.DurationVar(&cfg.ping, "ping", 10*time.Second, "time between pings")
	flag.DurationVar(&cfg.idle, "idle", 30*time.Second, "drop a client that has sent no line for this long")
	flag.DurationVar(&cfg.grace, "grace", 5*time.Second, "time that clients get to leave at shutdown")
	flag.Parse()
	if flag.NArg() > 0 || cfg.ping <= 0 || cfg.idle <= cfg.ping || cfg.grace < 0 {
		fmt.Fprintln(os.Stderr, "gateway: want 0 < -ping < -idle, -grace of 0 or more, and no arguments but flags")
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt does not wait
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer l.Close()
	ln, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", ln.Addr())
	newGateway(l, cfg).serve(ctx, ln)
	fmt.Println("stopped")
}
