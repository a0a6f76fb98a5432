package payload

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/lint"
	"github.com/purser/purser/internal/report"
)

func newPayloadCheckCommand() *cobra.Command {
	var (
		flags         payloadFlags
		overlay       overlayFlags
		allowlistFile allowlistFlag
		findings      command.FindingFlags
	)
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Find a payload's faults, for every cluster configuration at once",
		Long: `Judge a payload, or one component's manifest folder, for every profile, feature
set, gate and capability. Each finding has a witness: the flags with which
"purser payload select" shows it. Target flags narrow the configurations.

With --overlay and --base, report what a change to a component introduces, by
the rules of "purser payload diff" too. New warnings then fail the run.`,
		Example: `  purser payload check ./release
  purser payload check ./release --profile ibm-cloud-managed -o sarif
  purser payload check ./release --overlay ./manifests --component my-operator --base origin/main`,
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
			overlay.hint(p)
			opts := lint.Options{Narrow: narrow, Allowlist: allowlist}
			result := report.Findings{Path: func(file string) string {
				if p.InOverlay(file) || file == allowlistFile.path {
					return file
				}
				return p.source.Path(file)
			}}
			switch {
			case load.Base != nil:
				load.Overlay = load.Base
				before, err := loadPayload(cmd, &flags.source, args[0], load)
				if err != nil {
					return err
				}
				if len(p.OverlayFiles()) == 0 {
					return command.NotStarted(fmt.Errorf("neither %s nor its base has a .yaml, .yml or .json file", overlay.dir))
				}
				var summary *lint.Summary
				if summary, result.List = lint.Review(before.Payload, p.Payload, opts); summary != nil {
					summary.From, summary.To = overlay.base, overlay.dir
					result.Summary = payloadSummary{summary}
				}
				findings.Strict, result.OldPath = true, result.Path
			case load.Overlay != nil:
				var unread []diag.Finding
				result.List, unread = lint.Concerning(p.Payload, lint.Check(p.Payload, opts))
				for _, f := range unread {
					command.Notef(cmd, "note: the payload under the overlay is faulty, so findings may be missing: %s: %s", f.Pos, f.Message)
				}
			default:
				result.List = lint.Check(p.Payload, opts)
			}
			return findings.Write(cmd, result)
		},
	}
	flags.add(cmd)
	overlay.add(cmd, onlyItsFindings)
	allowlistFile.add(cmd)
	findings.Add(cmd, lint.CheckRules())
	prepare := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if overlay.base != "" {
			findings.Rules = lint.ReviewRules()
		}
		return prepare(cmd, args)
	}
	return cmd
}
