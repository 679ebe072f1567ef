// Package core is the wheel's engine: all that does not depend on the type of a
// timer's value. Times here are unsigned nanoseconds. The package is outside Verge's
// compatibility promise, and nothing in it is safe for concurrent use.
//
// # The idea
//
// Most timers are cancelled or reset before they fire, so order is found late. A time,
// the horizon, divides the timers in two. The few near ones are in a sorted array, the
// run, and fire from its front. The far ones are in no order. Only their blocks are:
// each 16 neighbours in the slab share a bound, which none of their far deadlines is
// before, and the block is filed under it.
//
//	clock        horizon  floor
//	  |             |       |    level 2, 17 ms slots: [ ][b][ ][b b][ ] ...
//	  [ t t t t t t ]       |    level 1, 66 µs slots: [b][ ][b] ...
//	      the run           |    and so on, for 7 levels
//
// So scheduling, resetting or cancelling a far timer usually stores a few words and
// moves nothing. Only a deadline before the bound makes a block move. A bound may be
// left too early, which costs one search of the block when its time comes.
//
// When the run is empty, a gather moves the horizon on. It takes the blocks whose
// bounds it passes, has a vector kernel find their near timers and new bounds, sorts
// those timers into the run, and files the blocks again.
//
// Blocks are filed in a hierarchical timing wheel: a ring of slots for each level, and
// lists of blocks in each slot. A slot too large to gather, a crowd, cascades to the
// level below in paced steps before it is due. Blocks that time cannot tell apart, such
// as those of a million equal deadlines, overflow into a tournament tree of fixed depth,
// which orders them by deadline and sequence number. A slab of up to 16,384 timers has no
// rings, and a gather reads every bound.
//
// # State
//
//	clock      the latest time given to a pass; no deadline is stored as earlier
//	seq        the next sequence number; Cell.Seq orders ties
//	passSeq    seq when the pass in progress began, or 0; newer timers wait for the next
//
//	run        the near timers in firing order; each precedes every far timer
//	horizon    at least every near deadline, and at most floor
//	span       how far beyond floor the next gather looks; any value is correct
//	edits      how many more changes the run may have before it is halved; any value is correct
//
//	floor      at most every bound
//	stalled    Next has failed to fill the run, and floor is its answer
//	rings      nil for a small slab; else has every block with far timers that is not in the tree
//	cursor     where the rings begin: at most clock, every bound and every near deadline
//	cascadeAt  when to cascade next: before every crowd's start, or else at most clock
//	tree       has each of its blocks at the exact rank of the block's first far timer
//
//	Header.Far    the block's lanes that hold far timers
//	Header.Bound  at most their deadlines. But it is the end of time while the block is
//	              in the tree, or has no far timer and there are rings: that sends every
//	              change to the block down the slow path
//	Link          the block's place in a slot's list, or a mark that it is in the tree
//
// The other fields of a Queue are scratch space for a gather, and a count for tests.
//
// # Files
//
// Each uses only those before it. The parts: geometry, bitmap, kernels, rings, tree,
// run, sort. Moving timers and blocks among them: queue, cascade, collect,
// gather. The operations: room, timers, next, pass, verify.
package core
