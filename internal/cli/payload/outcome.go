package payload

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
)

// How much a line of text shows of what JSON has in full. The server's reason
// can quote a whole pod template.
const (
	fieldsShown = 8
	reasonShown = 1200
)

// console is where a command writes: results to stdout, and notes through notef.
type console struct {
	stdout io.Writer
	notef  func(format string, args ...any)
}

func consoleOf(cmd *cobra.Command) console {
	return console{cmd.OutOrStdout(), func(format string, args ...any) { command.Notef(cmd, format, args...) }}
}

// outcome is what a command did to a cluster, or would do.
type outcome struct {
	DryRun  string        `json:"dryRun,omitempty"`
	Objects apply.Results `json:"objects"`
	// Summary counts the objects by action.
	Summary  map[apply.Action]int `json:"summary"`
	Complete bool                 `json:"complete"`
}

// writeOutcome reports each object once, those not done last.
func (c console) writeOutcome(format, dryRun string, results apply.Results) error {
	o := outcome{Objects: append(apply.Results{}, results...), Summary: map[apply.Action]int{}, Complete: len(results.NotDone()) == 0}
	if dryRun != command.DryRunNone {
		o.DryRun = dryRun
	}
	for _, r := range results {
		o.Summary[r.Action]++
	}
	c.noteWarnings(results)
	if format == "json" {
		return report.JSON(c.stdout, o)
	}
	return o.writeText(c.stdout)
}

// noteWarnings gives each warning once, however many objects drew it.
func (c console) noteWarnings(results apply.Results) {
	drawn := map[string]int{}
	for _, r := range results {
		for _, warning := range r.Warnings {
			drawn[warning]++
		}
	}
	for _, r := range results {
		for _, warning := range r.Warnings {
			if n := drawn[warning]; n == 1 {
				c.notef("warning: %s: %s", r.Ref, warning)
			} else if n > 1 {
				c.notef("warning: %s and %d more: %s", r.Ref, n-1, warning)
			}
			delete(drawn, warning)
		}
	}
}

func (o outcome) writeText(out io.Writer) error {
	w := bufio.NewWriter(out)
	for _, r := range o.Objects {
		if r.Done() {
			fmt.Fprintln(w, resultLine(r))
		}
	}
	if !o.Complete {
		fmt.Fprintln(w, "\nNot done:")
		for _, r := range o.Objects.NotDone() {
			fmt.Fprintln(w, resultLine(r))
		}
	}
	fmt.Fprintf(w, "\n%s\n", o.tally())
	return w.Flush()
}

func resultLine(r apply.Result) string {
	line := fmt.Sprintf("%-9s  %s", r.Action, r.Ref)
	if r.Source != "" && (r.Action == apply.Failed || r.Action == apply.Skipped || r.Action == apply.Selected) {
		line += " (" + r.Source + ")"
	}
	if len(r.Fields) > 0 && r.Wrote() {
		line += ": " + phrase.Few(r.Fields, fieldsShown)
	}
	if reason := []rune(r.Reason); len(reason) > reasonShown {
		line += ": " + string(reason[:reasonShown/2]) + " [...] " + string(reason[len(reason)-reasonShown/2:])
	} else if r.Reason != "" {
		line += ": " + r.Reason
	}
	return report.Clean(line + writesNote(r))
}

// writesNote says what was written of an object whose action does not.
func writesNote(r apply.Result) string {
	switch {
	case r.Unconfirmed:
		return " (may have been written)"
	case !r.Written || r.Wrote():
		return ""
	case len(r.Fields) > 0:
		return " (written: " + phrase.Few(r.Fields, fieldsShown) + ")"
	}
	return " (written)"
}

func (o outcome) tally() string {
	var counts []string
	for _, action := range []apply.Action{apply.Selected, apply.Created, apply.Changed, apply.Deleted, apply.Unchanged, apply.Skipped, apply.Failed} {
		if n := o.Summary[action]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, action))
		}
	}
	if counts == nil {
		counts = []string{"no objects"}
	}
	if o.DryRun != "" {
		return strings.Join(counts, ", ") + " (dry run: nothing was written)"
	}
	return strings.Join(counts, ", ")
}

// waitNotes says on stderr what a command is waiting for, but only once the
// wait is long enough to wonder, and then now and again.
type waitNotes struct {
	out  console
	mu   sync.Mutex
	next time.Time
}

func (w *waitNotes) notef(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch now := time.Now(); {
	case w.next.IsZero():
		w.next = now.Add(time.Second)
	case now.After(w.next):
		w.next = now.Add(10 * time.Second)
		w.out.notef(format, args...)
	}
}

func (w *waitNotes) waiting(what string, cause error) { w.notef("waiting for %s: %v", what, cause) }
