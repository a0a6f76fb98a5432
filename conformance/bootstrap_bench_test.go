package conformance

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

// BenchmarkBootstrap has both sides create the same 16 objects on one server.
func BenchmarkBootstrap(b *testing.B) {
	release, version := testenv.Shared(b, "payload-2026"), filepath.Join(testenv.Root(b), "examples", "clusterversion.json")
	cluster := testenv.StartCluster(b)
	ours := purser(b, "payload", "bootstrap", release, "--kubeconfig", cluster.Kubeconfig, "--cluster-version", version, "--exclude-id=", "-o", "json")
	script := process{args: testenv.HostedScript(b, cluster.Access, release, version)}

	var applied struct {
		Objects []struct{ APIVersion, Kind, Namespace, Name string }
	}
	out, err := exec.Command(ours.args[0], ours.args[1:]...).Output()
	if err != nil || json.Unmarshal(out, &applied) != nil || len(applied.Objects) != 16 {
		b.Fatalf("bootstrap: %v\n%s", err, out)
	}
	empty := func() {
		for _, o := range slices.Backward(applied.Objects) {
			cluster.Remove(b, o.APIVersion, o.Kind, o.Namespace, o.Name)
		}
	}

	b.Run("first", func(b *testing.B) {
		race(b, process{args: ours.args, before: empty}, process{args: script.args, before: empty})
	})
	b.Run("rerun", func(b *testing.B) {
		// Each side reruns on a cluster that it has prepared itself.
		after := func(first process) process {
			return process{args: first.args, before: func() {
				empty()
				first.run(b)
			}}
		}
		race(b, after(ours), after(script))
	})
}
