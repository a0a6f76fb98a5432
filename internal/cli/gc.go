package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// loadGCPercent trades memory for time while parsing, which makes garbage at
// many times the size of what is kept.
const loadGCPercent = 250

// collectLess applies loadGCPercent, unless the user has set GOGC, until
// restore is called.
func collectLess() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(loadGCPercent)
	return func() { debug.SetGCPercent(before) }
}

// allowGarbage is collectLess for work whose memory must stay close to what it
// keeps. It lets a fixed amount of garbage pile up between collections, or half
// of what is kept once that is more.
func allowGarbage() (restore func()) {
	const allowance = 20 << 20
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(loadGCPercent)
	ticker, done := time.NewTicker(10*time.Millisecond), make(chan struct{})
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for percent := loadGCPercent; ; {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			metrics.Read(live)
			if want := max(int(100*allowance/max(live[0].Value.Uint64(), 4<<20)), 50); want != percent {
				percent = want
				debug.SetGCPercent(percent)
			}
		}
	}()
	return func() {
		ticker.Stop()
		done <- struct{}{}
		debug.SetGCPercent(before)
	}
}
