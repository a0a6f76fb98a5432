package command

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// Parsing makes garbage at many times the size of what is kept, so collecting it less often saves
// much time. The soft limit makes the collector catch up on a very large input.
const parseMemoryLimit = 768 << 20

// CollectLess trades memory for time until restore is called: the heap may grow to 2.5 times what is kept,
// and by 64 MiB more.
func CollectLess() (restore func()) { return pace(150, 64<<20) }

// CollectSteadily is [CollectLess] for work whose memory must stay close to what it keeps:
// the heap may grow by about a third of that, and by 15 MiB.
func CollectSteadily() (restore func()) { return pace(35, 15<<20) }

// CollectOften is [CollectSteadily] for work that keeps more: the heap may grow by three tenths of that, and by 11 MiB.
func CollectOften() (restore func()) { return pace(30, 11<<20) }

var paced atomic.Bool

// pace sets how far the heap grows between collections, unless the user has set GOGC or GOMEMLIMIT,
// or a caller has already set the pace.
func pace(percent, slack int) (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" || !paced.CompareAndSwap(false, true) {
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
		paced.Store(false)
	}
}
