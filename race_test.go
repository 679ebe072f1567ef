//go:build race

package verge_test

import (
	"bytes"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/verge/verge"
)

// Each breach runs in a process of its own, which the detector's report fails.
func TestRaceDetectorSeesASharedWheel(t *testing.T) {
	const inChild = "VERGE_TEST_BREACH"
	for name, use := range map[string]func(*verge.Wheel[int], verge.ID){
		"Schedule": func(w *verge.Wheel[int], _ verge.ID) { w.Schedule(day, 0) },
		"Reset":    func(w *verge.Wheel[int], id verge.ID) { w.Reset(id, day) },
		"Cancel":   func(w *verge.Wheel[int], id verge.ID) { w.Cancel(id) },
		"Expired": func(w *verge.Wheel[int], _ verge.ID) {
			for range w.Expired(1) {
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv(inChild) != "" {
				w, ids := lineUp(2)
				var wg sync.WaitGroup
				for _, id := range ids {
					wg.Go(func() { use(w, id) })
				}
				wg.Wait()
				return
			}
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
			child.Env = append(os.Environ(), inChild+"=1", "GORACE=halt_on_error=1")
			if out, err := child.CombinedOutput(); err == nil || !bytes.Contains(out, []byte("DATA RACE")) {
				t.Fatalf("no race was reported (%v):\n%s", err, out)
			}
		})
	}
}
