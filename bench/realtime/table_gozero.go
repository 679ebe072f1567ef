//go:build linux || darwin || freebsd || windows

package realtime

import (
	"time"

	"github.com/zeromicro/go-zero/core/collection"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

var goZeroKinds = []mapKind{{"go-zero", func(expire func(uint64, verge.Time)) expiringMap {
	const slots = 1 << 16 // cover the longest delay, so no timer is visited before it is due
	return goZeroMap{measure.Must(collection.NewTimingWheel(time.Millisecond, slots, func(key, v any) {
		expire(key.(uint64), v.(verge.Time))
	}))}
}}}

type goZeroMap struct{ wheel *collection.TimingWheel }

func (m goZeroMap) Set(key uint64, v verge.Time, d time.Duration) {
	measure.Check(m.wheel.SetTimer(key, v, d))
}

func (m goZeroMap) Close() error {
	m.wheel.Stop()
	return nil
}
