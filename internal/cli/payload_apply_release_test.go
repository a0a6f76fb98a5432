package cli

import (
	"testing"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/testenv"
)

func TestApplyInstallsAndUpdatesWholeReleases(t *testing.T) {
	t.Parallel()
	older, newer := testenv.Shared(t, "release-4.20"), testenv.Shared(t, "release-4.21")
	c := testenv.StartCluster(t)
	c.Provide(t)
	run := func(release string, flags ...string) apply.Results {
		args := []string{"apply", release, "--skip-health", "--release-image=registry.invalid/release:4", "--timeout=100s", "-o=json"}
		return startPayloadCommand(t, c.Access, append(args, flags...)...).exits(0).objects()
	}
	run(older, "--mode=install")
	planned := run(newer, "--mode=update", "--dry-run=server")
	wantSameOutcome(t, planned, run(newer, "--mode=update"))
}
