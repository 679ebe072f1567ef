package alarm

import "time"

// FakeClock reports whether the caller's clock stands still while anything runs, and
// so must not be waited out by spinning. That is so in a testing/synctest bubble, where
// a time has no monotonic reading, and in the Go Playground.
func FakeClock() bool {
	now := time.Now()
	return playground || now == now.Round(0) //nolint:staticcheck // only == sees that the monotonic reading is missing
}
