package payload

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/explain"
	"github.com/purser/purser/internal/report"
)

func newPayloadExplainCommand() *cobra.Command {
	var (
		flags   payloadFlags
		overlay overlayFlags
		format  string
	)
	cmd := &cobra.Command{
		Use:   "explain SOURCE PATTERN",
		Short: "Say why a cluster gets a manifest, or what would make it",
		Long: `For each manifest that matches, show every inclusion rule's verdict and, if the
target does not get it, the smallest change of configuration that would include it.

PATTERN is a name, Kind/name, Kind/namespace/name or a file name. It may have
the wildcards * ? and [...].`,
		Example: `  purser payload explain ./release Deployment/console-operator --baseline-capabilities None
  purser payload explain ./release '*insights*network-policy*'`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := path.Match(args[1], ""); err != nil {
				return command.Usagef("%q: %w", args[1], err)
			}
			load, err := overlay.options()
			if err != nil {
				return err
			}
			p, selection, err := flags.selection(cmd, args[0], load)
			if err != nil {
				return err
			}
			matched, err := explain.Matching(p.Payload, selection, args[1], p.source.Dir)
			if err != nil {
				return err
			}
			explained := make([]explanation, len(matched))
			for i, e := range matched {
				explained[i] = explanation{listed(e.Manifest), e}
			}
			if format == "json" {
				return report.JSON(cmd.OutOrStdout(), struct {
					Manifests []explanation `json:"manifests"`
				}{explained})
			}
			return writeExplanations(cmd.OutOrStdout(), explained)
		},
	}
	flags.add(cmd)
	overlay.add(cmd, "")
	command.AddOutput(cmd, &format, "text", "json")
	return cmd
}

type explanation struct {
	listedManifest
	explain.Explanation
}

func writeExplanations(w io.Writer, explained []explanation) error {
	var lines []string
	for i, e := range explained {
		if i > 0 {
			lines = append(lines, "")
		}
		outcome := map[bool]string{true: "included", false: "excluded"}[e.Included]
		if e.Action != "apply" {
			outcome += " (" + e.Action + ")"
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", e.Path, e.Line, e.ID, outcome))
		for _, v := range e.Verdicts {
			lines = append(lines, fmt.Sprintf("    %s  %-13s  %s", map[bool]string{true: "pass", false: "FAIL"}[v.Passed], v.Rule, v.Reason))
		}
		if !e.Included {
			lines = append(lines, "    "+describeChange(e.Change))
		}
	}
	for i, line := range lines {
		lines[i] = report.Clean(line) + "\n"
	}
	_, err := io.WriteString(w, strings.Join(lines, ""))
	return err
}

func describeChange(change *configspace.Change) string {
	if change == nil {
		return "no configuration includes it"
	}
	var steps []string
	if len(change.Flags) > 0 {
		steps = append(steps, report.ShellWords(change.Flags...))
	}
	if change.DropOverride {
		steps = append(steps, "remove its override from the ClusterVersion")
	}
	return "to include it: " + strings.Join(steps, ", and ")
}
