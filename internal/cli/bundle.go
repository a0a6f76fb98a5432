package cli

import (
	"io/fs"
	"os"

	"github.com/spf13/cobra"
)

func newBundleCommand() *cobra.Command {
	return newGroup("bundle", "Check and re-release operator bundles",
		"  purser bundle validate ./bundle\n  purser bundle rerelease ./bundle --to ./bundle-1",

		newBundleValidateCommand(),
		newBundleRereleaseCommand(),
	)
}

// openFolder is for an argument that cannot be an image or a file.
func openFolder(dir string) (fs.FS, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, notStarted(err)
	}
	if !info.IsDir() {
		return nil, usagef("%s is a file; name a folder", dir)
	}
	return os.DirFS(dir), nil
}
