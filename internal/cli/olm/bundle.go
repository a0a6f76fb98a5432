package olm

import (
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/purser/purser/internal/cli/command"
)

// NewBundleCommand returns "purser bundle".
func NewBundleCommand() *cobra.Command {
	return command.NewGroup("bundle", "Check, compare and re-release operator bundles",
		"  purser bundle validate ./bundle\n  purser bundle rerelease ./bundle --to ./bundle-1",
		newBundleValidateCommand(),
		newBundleDiffCommand(),
		newBundleRereleaseCommand(),
	)
}

// openDir is for an argument that cannot be an image or a file.
func openDir(dir string) (fs.FS, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, command.NotStarted(err)
	}
	if !info.IsDir() {
		return nil, command.Usagef("%s is a file, not a directory", dir)
	}
	return os.DirFS(dir), nil
}
