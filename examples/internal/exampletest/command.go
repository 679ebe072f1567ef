//go:build !plan9

// Package exampletest runs the example programs as a user would: as processes, with
// clients on loopback sockets.
package exampletest

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for something before it calls that a hang.
const Patience = time.Minute

const childVariable = "VERGE_EXAMPLE_CHILD"

// Main is the body of a TestMain. In a process from [Start] it calls main, and
// otherwise it runs the tests.
func Main(m *testing.M, main func()) {
	if os.Getenv(childVariable) == "" {
		m.Run()
		return
	}
	main()
}

// A Process is a running example.
type Process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output *bufio.Scanner // standard output and error together
	seen   strings.Builder
}

// Start runs the example with the given arguments. The process is killed when the
// test ends, or if it hangs.
func Start(t *testing.T, args ...string) *Process {
	t.Helper()
	self, err := os.Executable()
	Check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*Patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(os.Environ(), childVariable+"=1")
	output, err := cmd.StdoutPipe()
	Check(t, err)
	cmd.Stderr = cmd.Stdout

	err = cmd.Start()
	if errors.Is(err, syscall.ENOEXEC) {
		t.Skip("an emulated test binary cannot run itself")
	}
	Check(t, err)
	t.Cleanup(func() { _ = cmd.Wait() })
	return &Process{t: t, cmd: cmd, output: bufio.NewScanner(output)}
}

// StartServer is [Start] on a free loopback port, and returns the address.
func StartServer(t *testing.T, args ...string) (p *Process, addr string) {
	t.Helper()
	p = Start(t, append([]string{"-addr", "127.0.0.1:0"}, args...)...)
	return p, p.Await("listening on ")
}

// Await reads output up to the next line that contains text, and returns the rest
// of that line.
func (p *Process) Await(text string) string {
	p.t.Helper()
	for p.scan() {
		if _, rest, ok := strings.Cut(p.output.Text(), text); ok {
			return rest
		}
	}
	p.t.Fatalf("the output ended without %q:\n%s", text, &p.seen)
	return ""
}

func (p *Process) scan() bool {
	if !p.output.Scan() {
		return false
	}
	p.seen.WriteString(p.output.Text() + "\n")
	return true
}

// Interrupt sends SIGINT.
func (p *Process) Interrupt() {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.t.Skip("Windows cannot send an interrupt to one process")
	}
	Check(p.t, p.cmd.Process.Signal(os.Interrupt))
}

// Exits checks that the process ends with the given status, having printed text.
// It returns all the output.
func (p *Process) Exits(status int, text string) string {
	p.t.Helper()
	for p.scan() {
	}
	err := p.cmd.Wait()
	if p.cmd.ProcessState.ExitCode() != status || !strings.Contains(p.seen.String(), text) {
		p.t.Fatalf("%q ended with %v, want status %d and %q in:\n%s", p.cmd.Args[1:], err, status, text, &p.seen)
	}
	return p.seen.String()
}

// Check ends the test if err is not nil.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
