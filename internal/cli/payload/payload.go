// Package payload has the commands of "purser payload".
package payload

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
)

// NewCommand returns the group of commands.
func NewCommand() *cobra.Command {
	return command.NewGroup("payload", "Select, check, compare and apply release payloads",
		"  purser payload select ./release --profile ibm-cloud-managed\n  purser payload check ./release",
		newPayloadSelectCommand(),
		newPayloadExplainCommand(),
		newPayloadCheckCommand(),
		newPayloadKindsCommand(),
		newPayloadDiffCommand(),
		newPayloadRehearseCommand(),
		newPayloadBootstrapCommand(),
		newPayloadApplyCommand(),
	)
}
