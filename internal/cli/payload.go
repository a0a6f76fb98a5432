package cli

import "github.com/spf13/cobra"

func newPayloadCommand() *cobra.Command {
	return newGroup("payload", "Select, check, compare and apply release payloads",
		"  purser payload select ./release --profile ibm-cloud-managed\n  purser payload check ./release",
		newPayloadSelectCommand(),
		newPayloadExplainCommand(),
		newPayloadCheckCommand(),
		newPayloadKindsCommand(),
		newPayloadDiffCommand(),
		newPayloadBootstrapCommand(),
		newPayloadApplyCommand(),
	)
}
