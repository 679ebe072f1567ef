//go:build unix

package fuzz

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

const (
	inSoakChild = "VERGE_TEST_SOAK_CHILD"

	// patience is how long anything may be overdue before it counts as lost.
	patience = time.Minute
)

// TestSoak keeps two loops under a mixed load, in a child process that it pelts
// with signals and freezes now and then. Every arming must end exactly once,
// nothing may be early, and memory and descriptors must stay flat.
func TestSoak(t *testing.T) {
	needSoakFlag(t)
	if os.Getenv(inSoakChild) != "" {
		runSoak(t)
		return
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSoak$", "-test.v",
		fmt.Sprint("-soak=", *soak), fmt.Sprint("-test.timeout=", *soak+3*patience))
	child.Env = append(os.Environ(), inSoakChild+"=1")
	child.Stderr = t.Output()
	stdout, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		t.Fatal(err)
	}

	// The first line shows that the child's runtime is there to take signals.
	ctx, ended := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	begin := sync.OnceFunc(func() { wg.Go(func() { disturb(ctx, t, child.Process) }) })
	for lines := bufio.NewScanner(stdout); lines.Scan(); begin() {
		t.Log(lines.Text())
	}
	ended()
	wg.Wait()
	if err := child.Wait(); err != nil {
		t.Fatal(err)
	}
}

// disturb signals p every few milliseconds, and every few seconds stops it for up
// to one.
func disturb(ctx context.Context, t *testing.T, p *os.Process) {
	rng := rand.New(rand.NewPCG(1, 2))
	var sent, stops int
	send := func(s syscall.Signal) {
		if p.Signal(s) == nil { // else it has ended, and Wait says how
			sent++
		}
	}
	for ctx.Err() == nil {
		time.Sleep(upTo(rng, 10*time.Millisecond))
		send([...]syscall.Signal{syscall.SIGUSR1, syscall.SIGURG, syscall.SIGWINCH}[rng.IntN(3)])
		if rng.IntN(800) == 0 {
			stops++
			send(syscall.SIGSTOP)
			time.Sleep(upTo(rng, time.Second))
			send(syscall.SIGCONT)
		}
	}
	t.Logf("sent %d signals, with %d stops", sent, stops)
}

func upTo(rng *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(rng.Int64N(int64(limit)))
}

// A soakRun is what the loads share. The load ends with ctx, and then whatever is
// still armed is left to fire.
type soakRun struct {
	*testing.T
	ctx      context.Context
	abort    func()
	group    *loop.Group
	maxDelay time.Duration
	workers  sync.WaitGroup
	ledgers  []*ledger
}

// A ledger accounts for one kind of arming.
type ledger struct {
	kind                    string
	armed, fired, cancelled atomic.Int64
}

func (l *ledger) open() int64 { return -l.fired.Load() - l.cancelled.Load() + l.armed.Load() }

func runSoak(t *testing.T) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1, syscall.SIGWINCH)
	defer signal.Stop(signals)

	r := &soakRun{T: t, maxDelay: min(*soak/4, 30*time.Second)}
	listener := r.listen() // first, so that the runtime's own poller is in the baseline
	before := measureUsage()
	r.ctx, r.abort = context.WithTimeout(t.Context(), *soak)
	defer r.abort()
	var err error
	if r.group, err = loop.StartGroup(2); err != nil {
		t.Fatal(err)
	}

	r.loadTimers(1_000_000)
	for _, l := range r.group.Loops() {
		r.loadAttached(l, 50_000)
		r.loadRepeats(l, 200)
	}
	r.loadSockets(listener)
	samples := r.sample()
	r.workers.Wait()
	r.balance()

	for _, l := range slices.Repeat(r.group.Loops(), 2) { // a whole turn, so that Stats is up to date
		r.must(l.Do(t.Context(), func() {}))
	}
	stats := r.group.Stats()
	for _, l := range r.group.Loops() {
		shutDown(t, l)
	}
	t.Logf("%d turns and %d wake-ups; lateness with the stops: median under %v, p99 under %v",
		stats.Turns, stats.Wakeups, stats.Lateness.Quantile(0.5), stats.Lateness.Quantile(0.99))
	if stats.Pending != 0 || stats.Watchers != 0 {
		t.Errorf("%d timers and %d watchers were left", stats.Pending, stats.Watchers)
	}
	r.wantFlat(samples)
	after := measureUsage()
	t.Logf("before the load %v; after it %v", before, after)
	if after.descriptors >= before.descriptors || after.heap > before.heap+8<<20 {
		t.Error("the loops and the listener did not give everything back")
	}
}

// failf reports the first fault, from any goroutine, and ends the load.
func (r *soakRun) failf(format string, args ...any) {
	if !r.Failed() {
		r.Errorf(format, args...)
	}
	r.abort()
}

func (r *soakRun) must(err error) {
	if err != nil {
		r.failf("%v", err)
	}
}

func (r *soakRun) ledger(kind string) *ledger {
	if i := slices.IndexFunc(r.ledgers, func(l *ledger) bool { return l.kind == kind }); i >= 0 {
		return r.ledgers[i]
	}
	l := &ledger{kind: kind}
	r.ledgers = append(r.ledgers, l)
	return l
}

// fired accounts for a call, which must not be early.
func (r *soakRun) fired(l *ledger, due verge.Time) {
	l.fired.Add(1)
	if early := due.Sub(verge.Now()); early > 0 {
		r.failf("one of the %s was %v early", l.kind, early)
	}
}

// work calls f about once a millisecond, on a goroutine of its own.
func (r *soakRun) work(f func()) {
	r.workers.Go(func() {
		for r.ctx.Err() == nil {
			f()
			time.Sleep(time.Millisecond)
		}
	})
}

// balance waits for every arming to end.
func (r *soakRun) balance() {
	giveUp := time.Now().Add(r.maxDelay + patience)
	for _, l := range r.ledgers {
		for l.open() > 0 && time.Now().Before(giveUp) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	for _, l := range r.ledgers {
		r.Logf("%s: %d armed, %d fired, %d cancelled", l.kind, l.armed.Load(), l.fired.Load(), l.cancelled.Load())
		if l.open() != 0 || l.fired.Load() == 0 {
			r.Errorf("the %s do not add up", l.kind)
		}
	}
}

type usage struct {
	heap        uint64
	descriptors int
}

func (u usage) String() string {
	return fmt.Sprintf("%.1f MiB of heap and %d descriptors", float64(u.heap)/(1<<20), u.descriptors)
}

// measureUsage forces a collection.
func measureUsage() usage {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	u := usage{heap: m.HeapAlloc}
	for fd := range uintptr(4096) { // the lowest free number is always taken first
		if _, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err == nil {
			u.descriptors++
		}
	}
	return u
}

// sample measures once a second while the load lasts.
func (r *soakRun) sample() (samples []usage) {
	for r.ctx.Err() == nil {
		samples = append(samples, measureUsage())
		if len(samples)%30 == 0 {
			r.Logf("%v, with %d timers pending", samples[len(samples)-1], r.group.Stats().Pending)
		}
		time.Sleep(time.Second)
	}
	return samples
}

// wantFlat compares the last quarter of the run with the second, by their lowest
// readings: a leak raises those, and the backlog after a stop does not.
func (r *soakRun) wantFlat(samples []usage) {
	n := len(samples) / 4
	if n == 0 {
		r.Fatal("the soak was too short to tell whether it leaks")
	}
	lowest := func(quarter []usage) usage {
		low := quarter[0]
		for _, u := range quarter {
			low = usage{min(low.heap, u.heap), min(low.descriptors, u.descriptors)}
		}
		return low
	}
	early, late := lowest(samples[n:2*n]), lowest(samples[len(samples)-n:])
	r.Logf("%d forced collections; in the second quarter %v, in the last %v", len(samples), early, late)
	if late.heap > early.heap+early.heap/50 || late.descriptors > early.descriptors+2*soakClients {
		r.Error("memory or descriptors grew")
	}
}
