package payload

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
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
			explained, err := explain(p, selection, args[1])
			if err != nil {
				return err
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
	Included bool              `json:"included"`
	Verdicts []payload.Verdict `json:"verdicts"`
	// Change is set if the manifest is excluded and some cluster would get it.
	Change *configspace.Change `json:"change,omitempty"`
}

func explain(p *loadedPayload, selection *payload.Selection, pattern string) ([]explanation, error) {
	var explained []explanation
	var known []string
	cluster := selection.Cluster
	for _, m := range selection.All {
		known = append(known, m.ID.Name, m.ID.Kind+"/"+m.ID.Name, m.File)
		// The shell completes a path from the working directory.
		if !matches(pattern, m) && filepath.Clean(pattern) != p.source.Path(m.Pos.File) {
			continue
		}
		e := explanation{listedManifest: listed(m), Included: cluster.Includes(m), Verdicts: cluster.Explain(m)}
		if !e.Included {
			e.Change = configspace.SmallestChange(p.Payload, cluster.Target, m)
		}
		explained = append(explained, e)
	}
	if explained == nil {
		return nil, fmt.Errorf("no manifest matches %q%s", pattern, suggest.Hint(pattern, known))
	}
	return explained, nil
}

func matches(pattern string, m *payload.Manifest) bool {
	id := m.ID
	forms := []string{id.Name, m.File, m.Pos.File, id.Namespace + "/" + id.Name}
	for _, kind := range []string{id.Kind, id.Kind + "." + id.Group} {
		forms = append(forms, kind+"/"+id.Name, kind+"/"+id.Namespace+"/"+id.Name)
	}
	return slices.ContainsFunc(forms, func(form string) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(form))
		return matched || pattern == form
	})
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
