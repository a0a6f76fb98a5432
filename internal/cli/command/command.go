// Package command holds what purser's commands share: the flags for clusters, images and
// findings, and the exit codes.
package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/suggest"
)

// NewGroup returns a command that only holds others.
func NewGroup(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: example,
		// Left to cobra, a misspelled subcommand prints the help and succeeds.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return suggest.Unknown("command", args[0], names)
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(commands...)
	return group
}

// Notef writes one line of commentary to stderr.
func Notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), report.Clean(fmt.Sprintf(format, args...)))
}
