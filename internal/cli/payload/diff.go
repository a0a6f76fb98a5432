package payload

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/lint"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
	"github.com/purser/purser/payload/check"
)

func newPayloadDiffCommand() *cobra.Command {
	var (
		flags    payloadFlags
		overlay  overlayFlags
		findings command.FindingFlags
	)
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Check an update between two payloads, for every cluster configuration",
		Long: `Count the objects that an update adds, removes and changes, by component, name
the changed fields, and find what it does to clusters that already run OLD.
Target flags narrow the configurations. An overlay is laid over NEW.
"-o json" names every object.`,
		Example: `  purser payload diff ./release-old ./release-new -o markdown
  purser payload diff ./release ./release --overlay ./manifests --component my-operator`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			load, err := overlay.options()
			if err != nil {
				return err
			}
			before, err := loadValid(cmd, &flags.source, args[0], payload.Options{Component: load.Component})
			if err != nil {
				return err
			}
			after, err := loadValid(cmd, &flags.source, args[1], load)
			if err != nil {
				return err
			}
			overlay.hint(after)
			narrow, err := flags.target.target(cmd, after)
			if err != nil {
				return err
			}
			checked, err := check.Diff(before.Payload, after.Payload, check.Options{Target: narrow})
			if err != nil {
				return err
			}
			return findings.Write(cmd, report.Findings{
				List: withFlagHints(checked.Findings), Summary: payloadSummary{checked.Summary},
				Path: after.path, OldPath: before.source.Path,
			})
		},
	}
	flags.add(cmd)
	overlay.add(cmd, onlyItsFindings)
	findings.Add(cmd, check.DiffRules())
	return cmd
}

// loadValid refuses a payload with a file that does not load, whose objects
// would otherwise count as removed.
func loadValid(cmd *cobra.Command, flags *command.SourceFlags, arg string, opts payload.Options) (*loadedPayload, error) {
	p, err := loadPayload(cmd, flags, arg, opts)
	if err == nil {
		_, err = p.selectFor(cmd, payload.Target{})
	}
	return p, err
}

// withFlagHints names the flags that carry out the library's remedies.
func withFlagHints(findings []diag.Finding) []diag.Finding {
	for i, f := range findings {
		switch f.Remedy {
		case lint.UseOverlay:
			findings[i].Remedy += " with --overlay"
		case lint.GiveGates:
			findings[i].Remedy += " with --feature-gate or --feature-gate-file"
		}
	}
	return findings
}

type payloadSummary struct{ *check.Summary }

func (s payloadSummary) headline() string {
	return fmt.Sprintf("From %s to %s: %s added, %d removed, %d changed.",
		cmp.Or(s.From, "OLD"), cmp.Or(s.To, "NEW"), phrase.Count(s.Added, "object"), s.Removed, s.Changed)
}

// maxAddingRows is how many components that only add objects get a row each.
const maxAddingRows = 10

func (s payloadSummary) table() *report.Table {
	table := &report.Table{Header: []string{"component", "added", "removed", "changed"}}
	var adding [][]string
	added := 0
	for _, c := range s.Components {
		row := []string{c.Name, strconv.Itoa(len(c.Added)), strconv.Itoa(len(c.Removed)), strconv.Itoa(len(c.Changed))}
		if len(c.Removed)+len(c.Changed) > 0 {
			table.Add(row...)
		} else {
			adding, added = append(adding, row), added+len(c.Added)
		}
	}
	if len(adding) > maxAddingRows {
		adding = [][]string{{fmt.Sprintf("(%d that only add)", len(adding)), strconv.Itoa(added), "0", "0"}}
	}
	table.Rows = append(table.Rows, adding...)
	return table
}

func (s payloadSummary) WriteText(w io.Writer) error {
	return s.write(w, report.Clean, (*report.Table).WriteText)
}

func (s payloadSummary) WriteMarkdown(w io.Writer) error {
	return s.write(w, report.Markdown, (*report.Table).WriteMarkdown)
}

func (s payloadSummary) write(w io.Writer, escape func(string) string, table func(*report.Table, io.Writer) error) error {
	if _, err := fmt.Fprintln(w, escape(s.headline())); err != nil || len(s.Components) == 0 {
		return err
	}
	if _, err := fmt.Fprintln(w); err != nil {
		return err
	}
	if err := table(s.table(), w); err != nil {
		return err
	}
	_, err := io.WriteString(w, s.details(escape))
	return err
}
