package payload

import (
	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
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

// requireComponents refuses a component's folder whose name is unknown, where an
// allowlist would need it.
func requireComponents(p *loadedPayload) error {
	manifests, _ := p.Render(payload.Target{})
	for _, m := range manifests {
		if m.Level != "" && m.Component == "" && kinds.IsGeneric(m) {
			return command.Usagef("%s: the allowlist goes by component; name it with --component", m.Pos.File)
		}
	}
	return nil
}
