//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

// Gnet gives the connections of a gnet server the deadlines that gnet lacks. The
// server echoes lines. It drops a peer that is silent for -idle, and one that takes
// longer than -line to finish a line, however steadily it sends.
//
//	go -C examples/gnet run . -idle 30s -line 5s
//
// It is a module of its own, to keep gnet out of Verge's requirements.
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

	"github.com/panjf2000/gnet/v2"

	"github.com/verge/verge/loop"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:7009", "`host:port` to listen on; port 0 picks a free one")
	idle := flag.Duration("idle", 30*time.Second, "drop a peer that has sent nothing for this long")
	line := flag.Duration("line", 5*time.Second, "drop a peer that takes this long to finish a line")
	flag.Parse()
	if flag.NArg() > 0 || *idle <= 0 || *line <= 0 {
		fmt.Fprintln(os.Stderr, "gnet: -idle and -line must be positive, and there are no arguments but flags")
		flag.Usage()
		os.Exit(2)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	s := newServer(l, *idle, *line)
	s.booted = func(engine gnet.Engine) {
		addr, err := listenAddr(engine)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("listening on", addr)
		context.AfterFunc(ctx, func() { _ = engine.Stop(context.Background()) }) // fails only if stopped already
	}
	if err := gnet.Run(s, "tcp://"+*addr, gnet.WithMulticore(true), gnet.WithReuseAddr(true)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("stopped")
}

// listenAddr asks the socket, because gnet does not say which port it was given.
func listenAddr(engine gnet.Engine) (net.Addr, error) {
	fd, err := engine.Dup()
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "listener")
	defer func() { _ = file.Close() }()
	ln, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = ln.Close() }()
	return ln.Addr(), nil
}
