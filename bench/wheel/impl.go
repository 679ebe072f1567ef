package wheel

// An impl is an implementation of timers, and what the harness must know of it.
type impl struct {
	name string
	open func(w *world, n int) driver

	exact    bool // its driver is an exactDriver
	slow     bool // it takes too long to settle, or to fill with more than a million timers
	realTime bool // its timers fire by the real clock
	garbage  bool // it allocates as it goes
	sweeps   bool // it puts work off, and then does it all at once
	twin     bool // it is another way of using the one before

	handleBytes float64 // what its driver keeps for each timer
}

var (
	vergeImpl = impl{name: "verge", open: opener(newVergeDriver), exact: true, handleBytes: 8}
	heapImpl  = impl{name: "heap", open: opener(newHeapDriver), exact: true, handleBytes: 4}
	lazyImpl  = impl{name: "lazy-heap", open: opener(newLazyDriver), exact: true, sweeps: true, handleBytes: 4}
	treeImpl  = impl{name: "btree", open: opener(newTreeDriver), exact: true, slow: true, handleBytes: 8}

	impls = append([]impl{
		vergeImpl, heapImpl, lazyImpl, treeImpl,
		{name: "std-reused", open: opener(newStdDriver(false)), realTime: true, slow: true, handleBytes: 8},
		{name: "std-fresh", open: opener(newStdDriver(true)), realTime: true, slow: true, twin: true},
	}, goZero...)
)

func opener[D driver](open func(*world, int) D) func(*world, int) driver {
	return func(w *world, n int) driver { return open(w, n) }
}
