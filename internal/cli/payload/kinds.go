package payload

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/payload"
)

func newPayloadKindsCommand() *cobra.Command {
	var (
		flags                        payloadFlags
		allowlistFile                allowlistFlag
		format, writeList, component string
	)
	cmd := &cobra.Command{
		Use:   "kinds SOURCE",
		Short: "Count a payload's kinds, and show which need the CVO's generic handler",
		Long: `For each kind in the payload, show the CVO's handler, purser's support, the
number of manifests and the components that ship them. Every manifest counts,
unless a target flag asks for one cluster's.`,
		Example: "  purser payload kinds ./release\n  purser payload kinds ./release --write-allowlist allowlist.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			allowlist, err := allowlistFile.read()
			if err != nil {
				return err
			}
			p, selection, err := flags.selection(cmd, args[0], payload.Options{Component: component})
			if err != nil {
				return err
			}
			manifests := selection.All
			if flags.target.used(cmd) {
				manifests = selection.Included
			}
			if writeList != "" {
				if err := requireComponents(p); err != nil {
					return err
				}
				uses := kinds.TakeCensus(selection.All, allowlist).GenericUse()
				if err := kinds.WriteAllowlist(writeList, allowlist, uses); err != nil {
					return command.OutputError(err)
				}
				command.Notef(cmd, "recorded %s of the generic handler in %s", phrase.Count(len(uses), "use"), writeList)
			}
			return writeCensus(cmd.OutOrStdout(), format, kinds.TakeCensus(manifests, allowlist))
		},
	}
	flags.add(cmd)
	allowlistFile.add(cmd)
	command.AddOutput(cmd, &format, "table", "text", "tsv", "json", "markdown")
	addComponentFlag(cmd, &component)
	cmd.Flags().StringVar(&writeList, "write-allowlist", "", "record today's genericUse in this allowlist `FILE`")
	return cmd
}

func writeCensus(w io.Writer, format string, census *kinds.Census) error {
	var err error
	switch format {
	case "json":
		return report.JSON(w, census)
	case "tsv":
		return censusTable(census, func(all []string) string { return strings.Join(all, ",") }).WriteTSV(w)
	case "markdown":
		err = censusTable(census, func(all []string) string { return strings.Join(all, ", ") }).WriteMarkdown(w)
	default:
		err = censusTable(census, func(all []string) string { return phrase.Few(all, 3) }).WriteText(w)
	}
	if err != nil {
		return err
	}
	s := census.Summary
	_, err = fmt.Fprintf(w, "\n%d of %s (%d of %s), from %d of %s, still need the CVO's generic handler. "+
		"Kinds that purser does not support: %d.\n",
		s.GenericKinds, phrase.Count(s.Kinds, "kind"), s.GenericManifests, phrase.Count(s.Manifests, "manifest"),
		s.GenericComponents, phrase.Count(s.Components, "component"), s.UnsupportedKinds)
	return err
}

func censusTable(census *kinds.Census, components func([]string) string) *report.Table {
	table := &report.Table{Header: []string{"apiVersion", "kind", "handler", "manifests", "create_only", "delete", "components", "support"}}
	for _, c := range census.Kinds {
		table.Add(c.APIVersion, c.Kind, c.Handler, strconv.Itoa(c.Manifests), strconv.Itoa(c.CreateOnly), strconv.Itoa(c.Delete),
			components(c.Components), c.Support)
	}
	return table
}
