package report

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// plainInterval is how often progress is printed where there is no terminal.
const plainInterval = 2 * time.Second

// Progress shows how far one long task is: a bar on a terminal, and an
// occasional plain line elsewhere. It is safe for concurrent use.
type Progress struct {
	w     io.Writer
	title string
	total int64
	bar   *progressbar.ProgressBar

	mu      sync.Mutex
	done    int64
	printed time.Time
}

// NewProgress starts a task of total steps, or of total bytes if inBytes is set.
func NewProgress(w io.Writer, title string, total int64, inBytes bool) *Progress {
	p := &Progress{w: w, title: Clean(title), total: max(total, 1), printed: time.Now()}
	if IsTerminal(w) {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetDescription(p.title),
			progressbar.OptionShowBytes(inBytes),
			progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	return p
}

// Add records n more steps.
func (p *Progress) Add(n int64) {
	if p.bar != nil {
		_ = p.bar.Add64(n) // a bar that cannot be drawn is no reason to stop
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.done += n; time.Since(p.printed) >= plainInterval {
		p.printed = time.Now()
		fmt.Fprintf(p.w, "%s: %d%%\n", p.title, min(100*p.done/p.total, 100))
	}
}

// Done clears the bar.
func (p *Progress) Done() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
