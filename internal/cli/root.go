// Package cli is the root of the command line. Below it is a package for each domain, with one file
// for each command, which reads flags, calls the library and renders the result. Start with [Main].
package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/cli/crds"
	"github.com/purser/purser/internal/cli/olm"
	"github.com/purser/purser/internal/cli/payload"
)

// Main runs the command named by the process's arguments and returns its exit code.
func Main() int {
	ctx, stop := interruptible(windDown, func() {
		fmt.Fprintln(os.Stderr, "purser: interrupted")
		os.Exit(command.ExitNo)
	})
	defer stop()

	root := newRoot(os.Args[0])
	// kubectl and oc complete a plugin's arguments by running the program of this name.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	cmd, err := root.ExecuteContextC(ctx)
	return command.ExitCode(cmd, err)
}

func newRoot(program string) *cobra.Command {
	root := command.NewGroup("purser", "What lands on which OpenShift cluster, and how to put it there safely",
		"  purser payload check ./release\n  purser crds plan ./crds\n  purser catalog validate ./catalog",

		payload.NewCommand(),
		crds.NewCommand(),

		olm.NewCatalogCommand(),
		olm.NewBundleCommand(),
		olm.NewExtensionCommand(),
		olm.NewClusterCommand(),

		command.NewVersionCommand(),
	)
	root.Version = command.Version()
	root.SilenceErrors, root.SilenceUsage = true, true
	// As a plugin, the program is called kubectl-purser or oc-purser.
	if host, _, ok := strings.Cut(filepath.Base(program), "-purser"); ok && (host == "kubectl" || host == "oc") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " purser"}
	}
	root.InitDefaultCompletionCmd()
	addCompletionExamples(root)
	command.MarkRunErrors(root)
	return root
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
