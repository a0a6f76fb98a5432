package cli

import (
	"testing"

	"github.com/purser/purser/internal/testenv"
)

func TestApplyInstallsAndUpdatesWholeReleases(t *testing.T) {
	t.Parallel()
	older, newer := testenv.Shared(t, "release-4.20"), testenv.Shared(t, "release-4.21")
	c := testenv.StartCluster(t)
	c.Provide(t)
	for _, step := range []struct{ mode, release string }{{"install", older}, {"update", newer}} {
		startPayloadCommand(t, c.Access, "apply", step.release, "--mode", step.mode, "--skip-health",
			"--release-image", "registry.invalid/release:4", "--timeout", "100s").exits(0)
	}
}
