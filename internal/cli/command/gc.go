package command

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// loadGCPercent trades memory for time while parsing, which makes garbage at
// many times the size of what is kept.
const loadGCPercent = 250

// CollectLess applies loadGCPercent, for as long as the heap is of a usual size.
func CollectLess() (restore func()) { return paceCollector(256<<20, loadGCPercent) }

// AllowGarbage is collectLess for work whose memory must stay close to what it keeps.
func AllowGarbage() (restore func()) { return paceCollector(20<<20, 2*loadGCPercent) }

// paceCollector lets allowance bytes of garbage pile up between collections, but
// between half and maxPercent of what is kept, until restore is called. It does
// nothing if the user has set GOGC.
func paceCollector(allowance uint64, maxPercent int) (restore func()) {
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
			if want := min(max(int(100*allowance/max(live[0].Value.Uint64(), 1<<20)), 50), maxPercent); want != percent {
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
