//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

// Retransmit runs 100,000 QUIC-style connections over a pair of lossy UDP sockets
// on loopback, with all their timers on one attached wheel. It fails if a message
// is lost or a timer fires early.
//
// The timers are in client.go, which is the file to copy.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/verge/verge/loop"
)

type config struct {
	conns, messages int
	loss            float64
	seed            uint64
	limit           time.Duration
}

func main() {
	var cfg config
	flag.IntVar(&cfg.conns, "conns", 100_000, "number of connections")
	flag.IntVar(&cfg.messages, "messages", 5, "messages on each connection")
	flag.Float64Var(&cfg.loss, "loss", 0.05, "share of packets to drop in each direction, from 0 to 1")
	flag.Uint64Var(&cfg.seed, "seed", 1, "seed of the packet loss")
	flag.DurationVar(&cfg.limit, "limit", 9*time.Second, "time after which undelivered messages count as lost")
	flag.Parse()
	if err := cfg.check(); err != nil {
		fmt.Fprintln(os.Stderr, "retransmit:", err)
		flag.Usage()
		os.Exit(2)
	}
	if err := run(cfg); err != nil {
		fmt.Fprintln(os.Stderr, "retransmit:", err)
		os.Exit(1)
	}
}

func (cfg config) check() error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case cfg.conns < 1 || cfg.conns > 10_000_000:
		return errors.New("-conns must be from 1 to 10000000")
	case cfg.messages < 1 || cfg.messages > 200:
		return errors.New("-messages must be from 1 to 200")
	case !(cfg.loss >= 0 && cfg.loss <= 1):
		return errors.New("-loss must be from 0 to 1")
	case cfg.limit <= 0:
		return errors.New("-limit must be positive")
	}
	return nil
}

// run puts both ends on one loop, so that nothing needs a lock.
func run(cfg config) error {
	l, err := loop.New()
	if err != nil {
		return err
	}
	defer l.Close()
	l.AfterFunc(cfg.limit, func() { l.Close() })

	r := &report{start: time.Now(), messages: cfg.conns * cfg.messages}
	random := rand.New(rand.NewPCG(cfg.seed, 0))
	up, down, err := openLinks(l, func() bool { return random.Float64() < cfg.loss })
	if err != nil {
		return err
	}
	c, s := newClient(l, up, cfg, r), newServer(down, cfg, r)
	if err := errors.Join(up.listen(c.receive), down.listen(s.receive)); err != nil {
		return err
	}

	fmt.Printf("%d connections, %d messages each, %.4g%% packet loss\n\n", cfg.conns, cfg.messages, 100*cfg.loss)
	l.EveryFunc(500*time.Millisecond, func() { r.printProgress(c.wheel.Len()) })
	if err := errors.Join(l.Run(context.Background()), up.err, down.err); err != nil {
		return err
	}
	r.print()
	return r.verdict()
}
