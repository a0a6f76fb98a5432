// Package cli is the command line: one file for each command, which reads flags,
// calls the library and renders the result. Start with [Main].
package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/report"
	"github.com/purser/purser/internal/text/suggest"
)

// Main runs the command named by the process's arguments and returns its exit code.
func Main() int {
	ctx, stop := interruptible(windDown, func() {
		fmt.Fprintln(os.Stderr, "purser: interrupted")
		os.Exit(exitNo)
	})
	defer stop()

	cmd, err := newRoot(os.Args[0]).ExecuteContextC(ctx)
	return exitCode(cmd, err)
}

func newRoot(program string) *cobra.Command {
	root := newGroup("purser", "What lands on which OpenShift cluster, and how to put it there safely",
		"  purser payload check ./release\n  purser crds plan ./crds\n  purser catalog validate ./catalog",

		newPayloadCommand(),
		newCRDsCommand(),

		newCatalogCommand(),
		newBundleCommand(),
		newExtensionCommand(),

		newVersionCommand(),
	)
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	// As a plugin, the program is called kubectl-purser or oc-purser.
	if host, _, ok := strings.Cut(filepath.Base(program), "-purser"); ok && (host == "kubectl" || host == "oc") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " purser"}
	}
	root.InitDefaultCompletionCmd()
	addCompletionExamples(root)
	markRunErrors(root)
	return root
}

// newGroup returns a command that only holds others.
func newGroup(name, short, example string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: example,
		// Left to cobra, a misspelt subcommand prints the help and succeeds.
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

func addCompletionExamples(root *cobra.Command) {
	completion, _, err := root.Find([]string{"completion"})
	if err != nil {
		return
	}
	completion.Example = "  source <(purser completion bash)"
	for _, shell := range completion.Commands() {
		shell.Example = "  purser completion " + shell.Name() + " > purser." + shell.Name()
	}
}

// notef writes one line of commentary to stderr.
func notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), report.Clean(fmt.Sprintf(format, args...)))
}
