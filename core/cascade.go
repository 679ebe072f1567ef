package core

const (
	// A crowd cascades one step of blocks for each pace of clock time. A caller with
	// a coarse tick makes up at most maxSteps in one pass.
	step     = 128
	pace     = 25_000 // ns
	maxSteps = 16
)

// cascade moves up to limit blocks from s, which must be within reach, to lower rings.
func (q *Queue) cascade(s slot, limit int) {
	for limit > 0 && q.rings.counts[s] > 0 {
		n := q.rings.take(&q.slab, s, q.probes[:step])
		q.fileAll(q.probes[:n])
		limit -= n
		q.work += uint64(n)
	}
}

// cascadeAhead cascades part of the most pressing crowd, and sets the time to go on.
func (q *Queue) cascadeAhead() {
	q.advanceCursor()
	if s, _, ok := q.nextCrowd(); ok {
		q.cascade(s, step*int(min(1+(q.clock-q.cascadeAt)/pace, maxSteps)))
	}
	_, q.cascadeAt, _ = q.nextCrowd()
}

// nextCrowd returns the crowded slot within reach that starts first, if there is one,
// and the time for the next step. Steps are paced, so that the clock moves on and
// other timers fire between them. But the time stays short of a crowd's start, so a
// caller that follows Next never waits for a whole crowd.
func (q *Queue) nextCrowd() (first slot, stepAt uint64, found bool) {
	firstStart, stepAt := uint64(never), uint64(never)
	for l := firstCoarse; l < levels && q.rings != nil; l++ {
		s, ok := q.rings.crowded.first(l.slot(q.cursor), q.rings.scan)
		if !ok {
			continue
		}
		at := s.cascadeFrom(q.cursor, q.rings.counts[s])
		if start := s.start(q.cursor); at <= q.cursor {
			at = min(addTime(q.clock, pace), max(start, 1)-1)
			if start < firstStart {
				first, firstStart, found = s, start, true
			}
		}
		stepAt = min(stepAt, max(at, q.clock))
	}
	return first, stepAt, found
}
