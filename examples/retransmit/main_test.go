//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func TestDefaultRun(t *testing.T) {
	t.Parallel()
	conns, args := 100_000, []string{"-limit", "2m"} // the limit is only a hang guard here
	if testing.Short() {
		conns, args = 2000, append(args, "-conns", "2000")
	}
	out := exampletest.Start(t, args...).Exits(0, fmt.Sprintf("messages delivered  %d of %[1]d", 5*conns))
	for _, want := range []string{
		`\d+ open +\d+ timers pending +\d+ delivered`,
		`retransmissions +[1-9]`,
		`timeouts +\d+ handshake, [1-9]\d* idle`,
		`timer operations +[1-9]\d* per second`,
		`timers fired +[1-9]\d*, 0 early`,
		`lateness\n +< +\d+ µs +[1-9]\d* +#`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("nothing matches %q in:\n%s", want, out)
		}
	}
}

func TestHeavyLossLosesNoMessage(t *testing.T) {
	t.Parallel()
	exampletest.Check(t, run(config{conns: 50, messages: 2, loss: 0.3, seed: 2, limit: exampletest.Patience}))
}

func TestLostMessagesFail(t *testing.T) {
	t.Parallel()
	exampletest.Start(t, "-conns", "10", "-loss", "1", "-limit", "200ms").Exits(1, "50 of 50 messages were lost")
}

func TestEarlyTimerFails(t *testing.T) {
	cl := newTestClient(t)
	exampletest.Check(t, cl.report.verdict())
	cl.fire(0, timer{&cl.conns[0], sending, cl.loop.Now().Add(time.Hour)})
	if err := cl.report.verdict(); err == nil || !strings.Contains(err.Error(), "fired early") {
		t.Errorf("the verdict on an early timer is %v", err)
	}
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-conns 0":        "-conns must be",
		"-conns 10000001": "-conns must be",
		"-conns many":     `invalid value "many" for flag -conns`,
		"-messages 0":     "-messages must be",
		"-messages 201":   "-messages must be",
		"-loss -0.1":      "-loss must be",
		"-loss 5":         "-loss must be",
		"-loss NaN":       "-loss must be",
		"-limit 0":        "-limit must be",
		"-seed -1":        `invalid value "-1" for flag -seed`,
		"-speed 1":        "not defined: -speed",
		"100":             `unexpected argument "100"`,
	} {
		exampletest.Start(t, strings.Fields(args)...).Exits(2, want)
	}
}
