package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/lint"
	"github.com/purser/purser/internal/report"
)

func newPayloadCheckCommand() *cobra.Command {
	var (
		flags         payloadFlags
		overlay       overlayFlags
		allowlistFile allowlistFlag
		findings      findingFlags
	)
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Find a payload's faults, for every cluster configuration at once",
		Long: `Judge a payload, or one component's manifest folder, for every profile, feature
set, gate and capability. Each finding has a witness: the flags with which
"purser payload select" shows it. Target flags narrow the configurations.`,
		Example: `  purser payload check ./release
  purser payload check ./release --profile ibm-cloud-managed -o sarif
  purser payload check ./release --overlay ./manifests --component my-operator`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			allowlist, err := allowlistFile.read()
			if err != nil {
				return err
			}
			load, err := overlay.options()
			if err != nil {
				return err
			}
			p, err := loadPayload(cmd, &flags.source, args[0], load)
			if err != nil {
				return err
			}
			narrow, err := flags.target.target(cmd, p)
			if err != nil {
				return err
			}
			if allowlist != nil {
				if err := requireComponents(p); err != nil {
					return err
				}
			}
			found := lint.Check(p.Payload, lint.Options{Narrow: narrow, Allowlist: allowlist})
			if overlay.dir != "" {
				found = concerning(cmd, &overlay, found)
			}
			return findings.write(cmd, report.Findings{List: found, Path: func(file string) string {
				if overlay.holds(file) || file == allowlistFile.path {
					return file
				}
				return p.source.path(file)
			}})
		},
	}
	flags.add(cmd)
	overlay.add(cmd, onlyItsFindings)
	allowlistFile.add(cmd)
	findings.add(cmd, lint.CheckRules())
	return cmd
}

// concerning keeps the findings that involve the overlay, each at a place in it.
func concerning(cmd *cobra.Command, overlay *overlayFlags, all []diag.Finding) []diag.Finding {
	var kept []diag.Finding
	for _, f := range all {
		at := slices.IndexFunc(f.Related, func(pos diag.Pos) bool { return overlay.holds(pos.File) })
		switch {
		case overlay.holds(f.File):
			kept = append(kept, f)
		case at >= 0:
			f.Message = "in " + f.Pos.String() + ", " + f.Message
			f.Pos, f.Related[at] = f.Related[at], f.Pos
			kept = append(kept, f)
		case f.Rule == "parse":
			notef(cmd, "note: the payload under the overlay is faulty, so findings may be missing: %s: %s", f.Pos, f.Message)
		}
	}
	return kept
}
