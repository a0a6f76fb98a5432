package command

import (
	"os"
	"runtime/debug"
)

// Parsing makes garbage at many times the size of what is kept, so collecting it less often saves
// much time. The soft limit makes the collector catch up on a very large input.
const (
	parseGCPercent   = 250
	parseMemoryLimit = 768 << 20
)

// CollectLess trades memory for time until restore is called, unless the user has set GOGC or GOMEMLIMIT.
func CollectLess() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	debug.SetMemoryLimit(parseMemoryLimit)
	percent := debug.SetGCPercent(parseGCPercent)
	return func() { debug.SetGCPercent(percent) }
}
