// Centrifuge runs a centrifuge node whose clients' timers (pings, expiry, the close of
// a stale connection) are Verge's. It connects to itself on loopback, and prints what
// the node sends up to its third ping.
//
//	go -C examples/centrifuge run .
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/centrifugal/centrifuge"

	"github.com/verge/verge/precise"
)

// A scheduler is a centrifuge.TimerScheduler. Its callbacks may block, which
// precise.AfterFunc allows and a loop would not.
type scheduler struct{}

type canceler struct{ *precise.Timer }

func (scheduler) ScheduleTimer(d time.Duration, f func()) centrifuge.TimerCanceler {
	return canceler{precise.AfterFunc(d, f)}
}

func (c canceler) Cancel() { c.Stop() }

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	node, err := centrifuge.New(centrifuge.Config{ClientTimerScheduler: scheduler{}})
	if err != nil {
		return err
	}
	node.OnConnecting(func(context.Context, centrifuge.ConnectEvent) (centrifuge.ConnectReply, error) {
		return centrifuge.ConnectReply{
			Credentials:    &centrifuge.Credentials{UserID: "guest"},
			PingPongConfig: &centrifuge.PingPongConfig{PingInterval: 100 * time.Millisecond, PongTimeout: -1},
		}, nil
	})
	if err := node.Run(); err != nil {
		return err
	}
	server := httptest.NewServer(centrifuge.NewHTTPStreamHandler(node, centrifuge.HTTPStreamConfig{}))
	defer server.Close()
	if err := listen(server.URL, out); err != nil {
		return err
	}
	return node.Shutdown(context.Background())
}

// listen is the client.
func listen(url string, out io.Writer) error {
	client := http.Client{Timeout: time.Minute}
	stream, err := client.Post(url, "application/json", strings.NewReader(`{"id":1,"connect":{}}`))
	if err != nil {
		return err
	}
	defer func() { _ = stream.Body.Close() }()
	lines := bufio.NewReader(stream.Body)
	for pings := 0; pings < 3; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return err
		}
		if line == "{}\n" {
			pings++
			line = "ping\n"
		}
		if _, err := fmt.Fprint(out, line); err != nil {
			return err
		}
	}
	return nil
}
