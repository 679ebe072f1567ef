package peer

import "math"

// Never is the next deadline of an empty queue.
const Never = math.MaxInt64

// root is the index of the earliest entry. Starting at 3 puts every family of
// four children in one cache line.
const root = 3

func parent(i uint) uint     { return i/4 + 2 }
func firstChild(i uint) uint { return 4*i - 8 }

type entry struct {
	at      int64
	id      uint32
	version uint32 // for LazyHeap; it occupies what would be padding
}

// quadHeap is the array under Heap and LazyHeap. The root's parent is earlier
// than any deadline and the entries from end onwards are due Never, so sifting
// needs no special case at either extreme.
type quadHeap struct {
	entries []entry
	end     uint
}

func newQuadHeap(n int) quadHeap {
	entries := make([]entry, root+n+4)
	for i := range entries {
		entries[i].at = Never
	}
	entries[parent(root)].at = math.MinInt64
	return quadHeap{entries: entries, end: root}
}

func (q *quadHeap) len() int { return int(q.end - root) }

// extend opens a hole after the last entry and returns its index.
func (q *quadHeap) extend() uint {
	q.end++
	return q.end - 1
}

// pop removes the last entry.
func (q *quadHeap) pop() entry {
	q.end--
	last := q.entries[q.end]
	q.entries[q.end].at = Never
	return last
}

// moveRoot gives the earliest entry a new deadline.
func (q *quadHeap) moveRoot(at int64, places []uint32) {
	e := q.entries[root]
	e.at = at
	q.down(root, e, places)
}

// dropRoot removes the earliest entry.
func (q *quadHeap) dropRoot(places []uint32) {
	if last := q.pop(); q.end > root {
		q.down(root, last, places)
	}
}

// put stores e at i, and records that in places unless it is nil.
func put(entries []entry, i uint, e entry, places []uint32) {
	entries[i] = e
	if places != nil {
		places[e.id] = uint32(i)
	}
}

// up moves the hole at i towards the root until e fits in it.
func (q *quadHeap) up(i uint, e entry, places []uint32) {
	entries := q.entries
	for p := parent(i); e.at < entries[p].at; i, p = p, parent(p) {
		put(entries, i, entries[p], places)
	}
	put(entries, i, e, places)
}

// down moves the hole at i towards the leaves until e fits in it.
//
// Choosing a child without branches is twice as fast while the entries are in
// cache. In the depths of a large heap branches win by a fifth, because the
// CPU guesses a child and starts on the next miss.
func (q *quadHeap) down(i uint, e entry, places []uint32) {
	entries, end, cached := q.entries, q.end, q.end
	if end > 1<<18 {
		cached = 1 << 13
	}
	for first := firstChild(i); first < end; first = firstChild(i) {
		family := (*[4]entry)(entries[first : first+4])
		least, at := uint(0), family[0].at
		if first < cached {
			b, c, d := family[1].at, family[2].at, family[3].at
			left, right := bit(b < at), 2+bit(d < c)
			ab, cd := min(at, b), min(c, d)
			least, at = left^(left^right)&-bit(cd < ab), min(ab, cd)
		} else {
			for child := uint(1); child < 4; child++ {
				if family[child].at < at {
					least, at = child, family[child].at
				}
			}
		}
		if at >= e.at {
			break
		}
		put(entries, i, family[least%4], places)
		i = first + least
	}
	put(entries, i, e, places)
}

func bit(b bool) (n uint) {
	if b {
		n = 1
	}
	return n
}
