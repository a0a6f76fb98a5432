package command

import (
	"os"
	"runtime"
	"runtime/debug"
)

// Parsing makes garbage at many times the size of what is kept, so collecting it less often saves
// much time. The soft limit makes the collector catch up on a very large input.
const parseMemoryLimit = 768 << 20

// CollectLess trades memory for time until restore is called: the heap may grow to 3.5 times what is kept.
func CollectLess() (restore func()) { return pace(250, 0) }

// CollectSteadily is [CollectLess] for work whose memory must stay close to what it keeps:
// the heap may grow by two fifths of that, and by 20 MiB.
func CollectSteadily() (restore func()) { return pace(40, 20<<20) }

// CollectOften is [CollectSteadily] for work that keeps more: the heap may grow by a fifth of that, and by 11 MiB.
func CollectOften() (restore func()) { return pace(20, 11<<20) }

// pace sets how far the heap grows between collections, unless the user has set GOGC or GOMEMLIMIT.
func pace(percent, slack int) (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	debug.SetMemoryLimit(parseMemoryLimit)
	before := debug.SetGCPercent(percent)
	// The runtime has no setting for a fixed allowance. It counts this block as kept, but
	// nothing touches it, so it takes no memory.
	ballast := make([]byte, slack*100/percent)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
