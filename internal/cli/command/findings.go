package command

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/internal/text/suggest"
)

// FindingFlags are the flags of every command that reports findings.
type FindingFlags struct {
	Rules         []diag.Rule
	format        string
	Strict        bool
	disabled      []string
	baselinePath  string
	writeBaseline string

	baseline *report.Baseline
}

// RulesAnnotation is where a command keeps its rules for the reference page.
const RulesAnnotation = "rules"

// Add registers the flags, and lists rules in the command's help and in docs/rules.md.
func (f *FindingFlags) Add(cmd *cobra.Command, rules []diag.Rule) {
	AddOutput(cmd, &f.format, "text", "json", "sarif", "junit", "markdown")
	f.AddFilters(cmd, rules)
	ListRules(cmd, rules)
}

// AddFilters registers the flags that say which findings count, for a command whose output is something else.
func (f *FindingFlags) AddFilters(cmd *cobra.Command, rules []diag.Rule) {
	f.Rules = rules
	flags := cmd.Flags()
	flags.BoolVar(&f.Strict, "strict", false, "fail on warnings too")
	flags.StringSliceVar(&f.disabled, "disable", nil, "turn off this `RULE` (repeatable)")
	flags.StringVar(&f.baselinePath, "baseline", "", "hide the findings accepted in this `FILE`")
	flags.StringVar(&f.writeBaseline, "write-baseline", "", "accept all findings, recording them in this `FILE`")
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.prepare() }
}

// ListRules lists rules in the command's help and in docs/rules.md.
func ListRules(cmd *cobra.Command, rules []diag.Rule) {
	var reference strings.Builder
	cmd.Long += "\n\nRules:"
	for _, rule := range rules {
		cmd.Long += "\n  " + rule.ID + ": " + report.RuleSummary(rule)
		reference.WriteString("### " + rule.ID + "\n\n" + rule.Doc + "\n\nHighest severity: " + string(rule.Severity) + ".\n\n")
	}
	cmd.Annotations = map[string]string{RulesAnnotation: reference.String()}
}

// prepare refuses bad flags before the work starts.
func (f *FindingFlags) prepare() error {
	ids := make([]string, len(f.Rules))
	for i, rule := range f.Rules {
		ids[i] = rule.ID
	}
	for _, id := range f.disabled {
		if !slices.Contains(ids, id) {
			return NotStarted(suggest.Unknown("rule", id, ids))
		}
	}
	if f.baselinePath == "" || f.baselinePath == f.writeBaseline {
		return nil
	}
	var err error
	f.baseline, err = report.ReadBaseline(f.baselinePath)
	return InputError(err)
}

// InputError gives the exit code to an error from reading a file that a flag or
// argument names: a path that cannot be opened is 2, and malformed content is 1.
func InputError(err error) error {
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable || err == nil {
		return NotStarted(err)
	}
	return &exitError{ExitNo, err}
}

// OutputError is [InputError] for writing: only a missing directory is 2.
func OutputError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return NotStarted(err)
	}
	return err
}

// Write renders result, of which the caller fills in List and, if it has them,
// Summary and Path. It returns the command's verdict.
func (f *FindingFlags) Write(cmd *cobra.Command, result report.Findings) error {
	return f.judge(cmd, result, f.render)
}

// WriteBeside is [FindingFlags.Write] as text on standard error. It prints nothing if there are no findings.
func (f *FindingFlags) WriteBeside(cmd *cobra.Command, found []diag.Finding) error {
	return f.judge(cmd, report.Findings{List: found}, func(cmd *cobra.Command, result *report.Findings) error {
		if len(result.List) == 0 {
			return nil
		}
		return writeText(cmd, cmd.ErrOrStderr(), result)
	})
}

func (f *FindingFlags) judge(cmd *cobra.Command, result report.Findings,
	render func(*cobra.Command, *report.Findings) error) error {
	result.Command, result.Version, result.Strict = cmd.CommandPath(), Version(), f.Strict
	result.Rules = slices.DeleteFunc(slices.Clone(f.Rules), func(r diag.Rule) bool { return slices.Contains(f.disabled, r.ID) })
	result.List = slices.DeleteFunc(result.List, func(d diag.Finding) bool { return slices.Contains(f.disabled, d.Rule) })
	diag.Sort(result.List)

	if f.writeBaseline != "" {
		f.baseline = report.NewBaseline(result.List)
		if err := f.baseline.Write(f.writeBaseline); err != nil {
			return OutputError(err)
		}
		Notef(cmd, "recorded %s in %s", phrase.Count(len(result.List), "finding"), f.writeBaseline)
	}
	if f.baseline != nil {
		left := f.baseline.Filter(result.List)
		result.List, result.Accepted = left, len(result.List)-len(left)
	}
	if err := render(cmd, &result); err != nil {
		return err
	}
	if result.Failed() {
		return ErrReported
	}
	return nil
}

func (f *FindingFlags) render(cmd *cobra.Command, result *report.Findings) error {
	out := cmd.OutOrStdout()
	switch f.format {
	case "json":
		return result.WriteJSON(out)
	case "sarif":
		return result.WriteSARIF(out)
	case "junit":
		return result.WriteJUnit(out)
	case "markdown":
		return result.WriteMarkdown(out)
	}
	return writeText(cmd, out, result)
}

func writeText(cmd *cobra.Command, out io.Writer, result *report.Findings) error {
	defer Notef(cmd, "%s", result.Tally())
	return result.WriteText(out, report.IsTerminal(out) && os.Getenv("NO_COLOR") == "")
}
