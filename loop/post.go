package loop

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
)

// Post has f called on the loop. Posts from one goroutine run in order, and one
// that returns nil runs even if the loop is closed first, unless the loop never
// ran. Post never blocks: it returns [ErrClosed] or [ErrFull].
func (l *Loop) Post(f func()) error { return l.post(f, l.postLimit) }

// postAlways is Post without the limit, for this package's own needs.
func (l *Loop) postAlways(f func()) error { return l.post(f, math.MaxInt) }

func (l *Loop) post(f func(), limit int) error {
	needFunc(f != nil)
	p := &l.posts
	p.mu.Lock()
	switch {
	case l.closing.Load():
		p.mu.Unlock()
		return ErrClosed
	case len(p.incoming) >= limit-p.taken && len(p.incoming) >= limit-int(p.left.Load()):
		p.mu.Unlock()
		return ErrFull
	}
	p.incoming = append(p.incoming, f)
	p.mu.Unlock()
	l.wake()
	return nil
}

// Do is [Loop.Post], then a wait for f to return. It is for other goroutines: in
// a callback it would wait for itself. If ctx is done first, Do returns its error
// at once, and f does not start if it has not yet.
func (l *Loop) Do(ctx context.Context, f func()) error {
	needFunc(f != nil)
	if err := ctx.Err(); err != nil {
		return err
	}
	ran := make(chan struct{})
	err := l.Post(func() {
		if ctx.Err() == nil {
			l.call(f)
			close(ran)
		}
	})
	if err != nil {
		return err
	}
	select {
	case <-ran:
	case <-ctx.Done():
		err = ctx.Err()
	case <-l.done:
		err = ErrClosed
	}
	if isClosed(ran) {
		return nil
	}
	return err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// posts is a queue in two slices. Callers fill one while the loop works through
// the other, so the loop takes the lock once for each batch.
type posts struct {
	mu       sync.Mutex
	incoming []func()
	taken    int // len(batch): a bound on left that spares callers its cache line

	_     [64]byte
	batch []func()
	left  atomic.Int64 // how many at the end of batch have not started
	tide  tide
}

func (p *posts) waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.incoming) + int(p.left.Load())
}

func (l *Loop) runPosts() {
	p := &l.posts
	if p.left.Load() == 0 {
		p.mu.Lock()
		p.batch, p.incoming = p.incoming, p.batch[:0]
		p.taken = len(p.batch)
		p.left.Store(int64(p.taken))
		p.mu.Unlock()
		if p.tide.note(len(p.batch)); p.tide.ebbed(0) {
			l.wantTrim()
		}
	}
	var s share
	for i := len(p.batch) - int(p.left.Load()); i < len(p.batch); i++ {
		f := p.batch[i]
		p.batch[i] = nil
		p.left.Add(-1)
		l.call(f)
		if !s.spend() {
			return
		}
	}
	if len(p.batch) >= streamBatch {
		linger()
	}
}

const (
	streamBatch = 8 // a batch of this many suggests that more posts are coming
	lingerTime  = 4 * time.Microsecond
	lingerReads = 256 // of the clock, which may be a fake one that stands still
)

// linger lets a stream of posts build up. A loop that went straight back for more
// would fight the sender for the lock's cache line, and then fall asleep and cost
// it a system call. That would take a quarter off the throughput.
func linger() {
	until := verge.Now().Add(lingerTime)
	for range lingerReads {
		if verge.Now() >= until {
			return
		}
	}
}

// trim lets go of both slices if the queue is empty after a burst.
func (p *posts) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tide.ebbed(0) && len(p.incoming) == 0 && p.left.Load() == 0 {
		p.incoming, p.batch = nil, nil
		p.tide.settle(0)
	}
}

func (p *posts) discard() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.incoming, p.batch = nil, nil
	p.left.Store(0)
}
