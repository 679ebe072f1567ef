package report

import (
	"fmt"
	"math"

	"github.com/verge/verge/bench/eventloop"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/bench/wheel"
)

// verdicts are the lines of the table of targets.
type verdicts [][]string

func (v *verdicts) add(what, sign string, bound, got float64, unit string, met bool) {
	if math.IsNaN(got) {
		return
	}
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	*v = append(*v, []string{what, fmt.Sprintf("%s %g%s", sign, bound, unit), number(got) + unit, verdict})
}

// ahead judges a peer's figure divided by Verge's.
func (v *verdicts) ahead(what string, bound, got float64) {
	v.add(what, "≥", bound, got, "×", got >= bound)
}

func (v *verdicts) within(what string, bound, got float64, unit string) {
	v.add(what, "≤", bound, got, unit, got <= bound)
}

// Targets returns each target that was measured beside its figure, or nothing if
// there is none.
func (r Results) Targets() string {
	v := verdicts{{"what", "target", "measured", "verdict"}}
	r.judgeSpeed(&v, "the fastest peer", func(r row) float64 { return r.leadOverAll(measure.CPU) })
	r.judgeSpeed(&v, "the indexed heap", func(r row) float64 { return r.lead("heap", measure.CPU) })
	r.judgeHardCases(&v)
	r.judgePauses(&v)
	r.judgeMemory(&v)
	r.judgeLoop(&v)
	if len(v) == 1 {
		return ""
	}
	return markdown(v)
}

func (r Results) judgeSpeed(v *verdicts, peer string, lead func(row) float64) {
	worst, worstCase := math.Inf(1), ""
	for i, n := range sizes {
		what := fmt.Sprintf("wheel against %s, mean at %s", peer, measure.Count(n))
		v.ahead(what, []float64{2, 3, 4, 4}[i], r.coreMean(n, lead))
		for _, work := range append([]string{"quic"}, coreWorkloads...) {
			if got := lead(r.row("Wheel", work, n)); got < worst {
				worst, worstCase = got, work+" at "+measure.Count(n)
			}
		}
	}
	if worstCase != "" {
		v.ahead(fmt.Sprintf("wheel against %s, worst (%s)", peer, worstCase), 1.5, worst)
	}
}

func (r Results) judgeHardCases(v *verdicts) {
	worst, growth := math.Inf(1), 0.0
	for _, c := range wheel.Hard().Cases {
		figures := r.row("Hard", c.Work, c.N)
		worst = min(worst, figures.lead("heap", measure.CPU))
		growth = max(growth, figures.get(verge, measure.CPU)/r.row("Hard", c.Work, 1e5).get(verge, measure.CPU))
	}
	v.ahead("hard cases against the indexed heap, worst", 0.5, worst)
	// Quadratic work would make this 10. Cache misses alone make it 2 to 5.
	v.within("hard cases, growth in cost per timer from 100k to 1M", 8, growth, "×")
}

func (r Results) judgePauses(v *verdicts) {
	var pause, late float64
	for _, c := range wheel.Pauses().Cases {
		figures := r.row("Pause", c.Work, c.N)
		pause, late = max(pause, figures.get(verge, measure.Pause)), max(late, figures.get(verge, wheel.Late))
	}
	v.within("following Next, longest time without control", 250, pause, " µs")
	v.within("following Next, lateness from the wheel's own work", 1000, late, " µs")
	for _, work := range []string{"timers", "attached", "leases"} {
		wait := r.row("Descriptor", work, 1e6).get(verge, measure.Pause)
		v.within("ready descriptor's wait, 1M firing: "+work, 2, wait/1000, " ms")
	}
}

func (r Results) judgeMemory(v *verdicts) {
	emptied := r.row("Memory", "emptied", 1e6)
	v.within("memory per timer at 1M", 34, r.row("Memory", "full", 1e6).get(verge, measure.Bytes), " B")
	v.within("an empty wheel", 256, emptied.get(verge, wheel.Empty), " KiB")
	v.within("memory kept after emptying and Shrink", 15, emptied.get(verge, wheel.Kept), "%")
	v.within("forced collection with 10M timers", 3, r.row("Memory", "full", 1e7).get(verge, measure.Collect), " ms")
	v.within("memory per lease at 1M", 80, r.row("Lease", "memory", 1e6).get(verge, measure.Bytes), " B")
}

func (r Results) judgeLoop(v *verdicts) {
	overStd := func(what, suite, work string, n int, bound float64) {
		v.ahead(what+" at "+measure.Count(n), bound, r.row(suite, work, n).lead("std", measure.CPU))
	}
	overStd("Timer.Reset to a random deadline", "Timer", "reset", 2e3, 1.1)
	overStd("Timer.Reset to a random deadline", "Timer", "reset", 1e6, 1.5)
	overStd("Timer.Reset that postpones", "Timer", "postpone", 2e3, 1.1)
	overStd("Timer.Reset that postpones", "Timer", "postpone", 1e6, 1.5)
	overStd("Timer start and stop", "Timer", "start-stop", 2e3, 2)
	overStd("Timer start and stop", "Timer", "start-stop", 1e6, 2)
	overStd("Timer firing", "Fire", "together", 1e5, 3)
	overStd("Touch against time.Timer.Reset", "Lease", "touch", 1e6, 15)
	v.ahead("Post throughput, one sender", 2, r.row("Post", "stream", 1).lead("chan", measure.Wall))
	v.ahead("Post throughput, four senders", 2, r.row("Post", "stream", 4).lead("chan", measure.Wall))
	v.ahead("p99 lateness under a million resets a second", 5, r.row("Load", "reset", 1e6).lead("std", eventloop.P99))

	short := r.row("Lateness", "100-900us", 1000)
	v.ahead("median lateness at 100 to 900 µs", 20, short.lead("std", eventloop.P50))
	v.ahead("the same, with WithSpin(100µs)", 300, short.get("std", eventloop.P50)/short.get("verge-spin", eventloop.P50))
}
