package payload

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/safefile"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

func newPayloadSelectCommand() *cobra.Command {
	var (
		flags      payloadFlags
		overlay    overlayFlags
		format, to string
	)
	cmd := &cobra.Command{
		Use:   "select SOURCE",
		Short: "List what a cluster gets from a payload",
		Long: `List the manifests that the target cluster gets, in the order of the Cluster
Version Operator and by its inclusion rules. Every format lists the objects;
--to also writes the manifests themselves.`,
		Example: `  purser payload select ./release
  purser payload select ./release --profile ibm-cloud-managed --feature-set TechPreviewNoUpgrade -o tsv
  purser payload select ./release --install-config install-config.yaml --release-image "$IMAGE" --to ./rendered`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			load, err := overlay.options()
			if err != nil {
				return err
			}
			_, selection, err := flags.selection(cmd, args[0], load)
			if err != nil {
				return err
			}
			if to != "" {
				if err := writeManifests(to, selection.Included); err != nil {
					return err
				}
				command.Notef(cmd, "wrote %s to %s", phrase.Count(len(selection.Included), "manifest"), to)
			}
			return writeSelection(cmd.OutOrStdout(), format, selection.Included)
		},
	}
	flags.add(cmd)
	overlay.add(cmd, "")
	command.AddOutput(cmd, &format, "table", "text", "tsv", "json", "yaml")
	cmd.Flags().StringVar(&to, "to", "", "write the rendered manifests to this new or empty `DIR`")
	return cmd
}

// listedManifest is a manifest without its content, which may be a Secret's.
type listedManifest struct {
	File       string `json:"file"`
	Path       string `json:"path"`
	Line       int    `json:"line"`
	APIVersion string `json:"apiVersion"`
	manifest.ID
	Level     string `json:"runLevel"`
	Component string `json:"component"`
	Action    string `json:"action"`
}

func listed(m *payload.Manifest) listedManifest {
	action := "apply"
	if m.Deletes() {
		action = "delete"
	} else if m.CreateOnly() {
		action = "create-only"
	}
	return listedManifest{m.File, m.Pos.File, m.Pos.Line, m.APIVersion, m.ID, m.Level, m.Component, action}
}

func writeSelection(w io.Writer, format string, manifests []*payload.Manifest) error {
	var result struct {
		Manifests []listedManifest `json:"manifests"`
	}
	result.Manifests = make([]listedManifest, len(manifests))
	table := report.Table{Header: []string{"level", "action", "kind", "namespace", "name", "file"}}
	tsv := report.Table{Header: []string{"file", "group", "kind", "namespace", "name"}}
	for i, m := range manifests {
		row := listed(m)
		result.Manifests[i] = row
		table.Add(row.Level, row.Action, row.Kind, row.Namespace, row.Name, row.File)
		tsv.Add(row.File, row.Group, row.Kind, row.Namespace, row.Name)
	}
	switch format {
	case "tsv":
		return tsv.WriteTSV(w)
	case "json":
		return report.JSON(w, result)
	case "yaml":
		return report.YAML(w, result)
	}
	return table.WriteText(w)
}

// writeManifests keeps each manifest in a file of its original name.
func writeManifests(dir string, manifests []*payload.Manifest) error {
	if err := withReleaseImageHint(rollout.RequireReleaseImage(manifests)); err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, m := range manifests {
		text, err := appendManifest(files[m.File], m)
		if err != nil {
			return err
		}
		files[m.File] = text
	}
	err := safefile.WriteDir(dir, files)
	if errors.Is(err, safefile.ErrNotEmpty) {
		return command.NotStarted(err)
	}
	return err
}

func appendManifest(text []byte, m *payload.Manifest) ([]byte, error) {
	if path.Ext(m.File) == ".json" {
		buf := bytes.NewBuffer(text)
		err := json.Indent(buf, bytes.TrimSpace(m.JSON()), "", "  ")
		return append(buf.Bytes(), '\n'), err
	}
	if len(text) > 0 {
		text = append(text, "---\n"...)
	}
	doc, err := yaml.JSONToYAML(m.JSON())
	return append(text, doc...), err
}
