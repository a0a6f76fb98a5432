package cli

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/kinds"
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
	return allowlist, inputError(err)
}
