// Package wheel measures the bare wheel beside its peers, on a simulated clock.
//
// # Workloads
//
// N timers are live, due in 10 ms to 60 s. The clock moves 1 ms every 256
// operations, and a timer that fires is armed again from the same spread, so
// work that a design defers is still paid for. One operation is:
//
//	churn   cancel a timer and schedule a new one
//	reset   move a timer to a random deadline
//	extend  move a timer to 60 s from now, as an idle timeout does
//	hold    fire a timer and schedule it again; the clock moves 1 ms a step, and
//	        those that can say when they are next due do nothing until then
//	follow  hold, with the clock moving to whatever Next says
//	quic    a packet: reset a retransmission timer to between 200 ms and 1 s and
//	        extend an idle timer; Next is asked once a turn
//	oldest  cancel the earliest timer, schedule a new latest one, and ask Next
//
// # Method
//
// The harness adds as little as it can to an operation, and the same for every
// implementation:
//
//   - Each implementation has a driver whose loops call it directly, on concrete
//     types. Workloads reach the driver through an interface once per batch of
//     256 operations, never per operation. That is why the drivers look alike.
//   - A deadline costs two inlined multiplications, and no table.
//   - Handles are read in sequence from a slice. Timers are created in shuffled
//     order, so the handle is in cache and the timer is the miss, as in a server
//     that has just read the connection.
//   - A timer's value is its handle's index, its key. Every firing reads it.
//
// Timing starts in the steady state. The first deadlines are drawn from the
// lifetimes that remain in a long-running population. Each timer is then moved,
// in turn, to where a lap of the workload would have left it, and the workload
// runs untimed for a simulated second and 4,096 operations more. The B-tree,
// go-zero and time.Timer get only those last operations, to save time.
//
// The comparison times the implementations in alternation, and gives the median
// of their rounds.
//
// # Peers
//
// Each driver's comment says how its peer is used. Wherever a peer cannot do
// exactly what the wheel does, it is given the easier job.
package wheel
