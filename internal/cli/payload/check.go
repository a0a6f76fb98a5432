package payload

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/payload/check"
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
		Short: "Find a payload's problems, for every cluster configuration at once",
		Long: `Check a payload, or one component's manifest directory, for every profile, feature
set, gate and capability. Each finding has a witness: the flags with which
"purser payload select" shows it. Target flags narrow the configurations.

With --overlay and --base, report what a change to a component introduces, by
the rules of "purser payload diff" too. New warnings then fail the run.`,
		Example: `  purser payload check ./release
  purser payload check ./release --profile ibm-cloud-managed -o sarif
  purser payload check ./release --overlay ./manifests --component my-operator --base origin/main`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer command.CollectLess()()
			allowlist, err := allowlistFile.forCheck()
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
			overlay.hint(p)
			run := check.Check
			if load.Base != nil {
				run, findings.Strict = check.Review, true
			}
			checked, err := run(p.Payload, check.Options{Target: narrow, Allowlist: allowlist})
			if err != nil {
				return checkError(err)
			}
			for _, f := range checked.Unread {
				command.Notef(cmd, "note: a file under the overlay does not load, so findings may be missing: %s: %s", f.Pos, f.Message)
			}
			result := report.Findings{List: withFlagHints(checked.Findings), Path: func(file string) string {
				if file == allowlistFile.path {
					return file
				}
				return p.path(file)
			}}
			result.OldPath = result.Path
			if summary := checked.Summary; summary != nil {
				summary.From, summary.To = overlay.base, overlay.dir
				result.Summary = payloadSummary{summary}
			}
			return findings.Write(cmd, result)
		},
	}
	flags.add(cmd)
	overlay.add(cmd, onlyItsFindings)
	allowlistFile.add(cmd)
	findings.Add(cmd, check.Rules())
	prepare := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if overlay.base != "" {
			findings.Rules = check.ReviewRules()
		}
		return prepare(cmd, args)
	}
	return cmd
}
