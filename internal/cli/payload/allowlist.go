package payload

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/lint"
	"github.com/purser/purser/payload/check"
)

// allowlistFlag is --allowlist.
type allowlistFlag struct{ path string }

func (f *allowlistFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "allowlist", "", "`FILE` of further kinds, and of who may use the CVO's generic handler")
}

// read returns nil if the flag was not given.
func (f *allowlistFlag) read() (*kinds.Allowlist, error) {
	if f.path == "" {
		return nil, nil
	}
	allowlist, err := kinds.ReadAllowlist(f.path)
	return allowlist, command.InputError(err)
}

// forCheck is read for the check package.
func (f *allowlistFlag) forCheck() (*check.Allowlist, error) {
	if f.path == "" {
		return nil, nil
	}
	in, err := os.Open(f.path)
	if err != nil {
		return nil, command.InputError(err)
	}
	defer in.Close()
	allowlist, err := check.ReadAllowlist(f.path, in)
	return allowlist, command.InputError(err)
}

func requireComponents(p *loadedPayload) error { return checkError(lint.RequireComponents(p.Payload)) }

// checkError gives an error of the check package its exit code, and names the flag that fixes it.
func checkError(err error) error {
	if errors.Is(err, check.ErrUnknownComponent) {
		return command.Usagef("%w; name it with --component", err)
	}
	return command.NotStarted(err)
}
