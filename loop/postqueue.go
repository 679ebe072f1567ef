package loop

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/verge/verge/internal/highwater"
)

// A postQueue is a queue in two slices. Callers fill one while the loop works
// through the other, so the loop takes the lock once for each batch.
type postQueue struct {
	mu       sync.Mutex
	incoming []func()
	taken    int           // an upper bound on left, so that Post rarely reads that contended atomic
	room     chan struct{} // if PostWait is waiting, closed once there is room

	_       [64]byte
	batch   []func()     // the slice that the loop works through
	left    atomic.Int64 // how many at the end of batch have not started
	awaited atomic.Bool  // room is not nil
	size    highwater.Mark
}

func (p *postQueue) len() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.incoming) + int(p.left.Load())
}

// full reports whether limit posts are waiting. It needs the lock.
func (p *postQueue) full(limit int) bool {
	return len(p.incoming) >= limit-p.taken && len(p.incoming) >= limit-int(p.left.Load())
}

// awaitRoom returns a channel that is closed when there may be room, or nil if
// there is room now.
func (p *postQueue) awaitRoom(limit int) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.room == nil {
		p.room = make(chan struct{})
	}
	p.awaited.Store(true) // before the look, as the loop makes room before it reads this
	if !p.full(limit) {
		return nil
	}
	return p.room
}

func (p *postQueue) announceRoom() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.awaited.Store(false)
	close(p.room)
	p.room = nil
}

// runPosts calls one budget of posts.
func (l *Loop) runPosts() {
	p := &l.posts
	if p.left.Load() == 0 && !l.takePosts() {
		return
	}
	b := l.newBudget()
	for i := len(p.batch) - int(p.left.Load()); i < len(p.batch); i++ {
		f := p.batch[i]
		p.batch[i] = nil
		if p.left.Add(-1); p.awaited.Load() {
			p.announceRoom()
		}
		l.call(f)
		if !b.Spend() {
			return
		}
	}
}

// takePosts begins a new batch, and reports whether it has any posts.
func (l *Loop) takePosts() bool {
	p := &l.posts
	p.mu.Lock()
	p.batch, p.incoming = p.incoming, p.batch[:0]
	p.taken = len(p.batch)
	p.left.Store(int64(p.taken))
	p.mu.Unlock()
	if p.size.Note(len(p.batch)); p.size.Fallen(0) { // there has been a burst since the last shrink
		l.wantShrink()
	}
	return len(p.batch) > 0
}

// shrink cuts both slices down to the posts that are waiting, if those are few.
func (p *postQueue) shrink() {
	p.mu.Lock()
	defer p.mu.Unlock()
	left := int(p.left.Load())
	if waiting := len(p.incoming) + left; waiting <= highwater.Burst && p.size.Fallen(waiting) {
		p.incoming = slices.Concat(p.incoming)
		p.batch = slices.Concat(p.batch[len(p.batch)-left:])
		p.size.Reset(waiting)
	}
}

func (p *postQueue) discard() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.incoming, p.batch = nil, nil
	p.left.Store(0)
}
