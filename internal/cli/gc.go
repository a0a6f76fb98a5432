package cli

import (
	"os"
	"runtime/debug"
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
