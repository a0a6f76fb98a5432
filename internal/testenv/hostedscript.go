package testenv

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// hostedScript starts, like a new container, with no cache. HyperShift does not
// retry the ClusterVersion but restarts the container, which takes longer.
const hostedScript = `set -e
program=$1 kubeconfig=$2 manifests=$3 version=$4 cache=$5
rm -rf "$cache"
kubectl() { "$program" --kubeconfig "$kubeconfig" --cache-dir "$cache" "$@"; }
persist() { for try in 1 2 3 4 5 6 7 8 9; do "$@" && return; sleep 1; done; return 1; }
for namespace in openshift-config openshift-config-managed; do
	kubectl get namespace $namespace || kubectl create namespace $namespace
done
kubectl apply -f "$manifests"/0000_00_cluster-version-operator_01_clusterversions*
persist kubectl apply -f "$version"
persist kubectl apply -f "$manifests"
`

// HostedScript returns a command that bootstraps a hosted cluster of the Default
// feature set by the steps of HyperShift's script, with kubectl for oc. version
// names a ClusterVersion file. The files that HyperShift keeps of the payload's
// manifests/ are chosen now, as its first init container would.
func HostedScript(t testing.TB, access Access, payload, version string) []string {
	t.Helper()
	kept := t.TempDir()
	files, _ := filepath.Glob(filepath.Join(payload, "manifests", "*.yaml")) // the pattern is well formed
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		_, rest, conditional := bytes.Cut(text, []byte("release.openshift.io/feature-set:"))
		sets, _, _ := bytes.Cut(rest, []byte("\n"))
		if strings.HasSuffix(file, "_deployment.yaml") || strings.HasSuffix(file, "_servicemonitor.yaml") ||
			conditional && !bytes.Contains(sets, []byte("Default")) {
			continue
		}
		if err := os.WriteFile(filepath.Join(kept, filepath.Base(file)), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return []string{"sh", "-c", hostedScript, "bootstrap", Kubectl(t), access.Kubeconfig, kept, version, filepath.Join(t.TempDir(), "cache")}
}
