package conformance

import (
	"path/filepath"
	"testing"

	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

// BenchmarkCRDs has both sides install HyperShift's 82 CRDs on one server.
// purser also waits until they are established and reads them back; kubectl does neither.
func BenchmarkCRDs(b *testing.B) {
	dir := testenv.Shared(b, "capi/hypershift-crds")
	crds := standin.Load(b, filepath.Join(dir, "*", "*.yaml"))
	cluster := testenv.StartCluster(b)
	ours := purser(b, "crds", "adopt", dir, "--kubeconfig", cluster.Kubeconfig)
	kubectl := process{args: []string{"sh", "-c", `"$@" --dry-run=server && "$@"`, "sh",
		testenv.Kubectl(b), "--kubeconfig", cluster.Kubeconfig, "--cache-dir", b.TempDir(),
		"apply", "--server-side", "--force-conflicts", "--recursive", "--filename", dir}}
	empty := func() { standin.Remove(b, cluster, crds...) }

	b.Run("first", func(b *testing.B) {
		race(b, process{args: ours.args, before: empty}, process{args: kubectl.args, before: empty})
	})
	b.Run("rerun", func(b *testing.B) {
		// The two sides come to share the CRDs' fields, after which neither changes anything.
		ours.run(b)
		kubectl.run(b)
		race(b, ours, kubectl)
	})
}
