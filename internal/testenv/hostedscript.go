package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// HostedScript re-creates with kubectl the steps by which HyperShift's init
// containers bootstrap a hosted cluster of the Default feature set.
type HostedScript struct {
	t                       testing.TB
	folder, version, caches string
}

// NewHostedScript does the first container's part: it copies the files of the
// payload's manifests/ that HyperShift keeps. version names a ClusterVersion file.
func NewHostedScript(t testing.TB, payload, version string) *HostedScript {
	t.Helper()
	s := &HostedScript{t: t, folder: t.TempDir(), version: version, caches: t.TempDir()}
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
		if err := os.WriteFile(filepath.Join(s.folder, filepath.Base(file)), text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Run does the second container's part. Like a new container, it starts with no cache.
func (s *HostedScript) Run(access Access) {
	s.t.Helper()
	if err := os.RemoveAll(s.caches); err != nil {
		s.t.Fatal(err)
	}
	kubectl := func(args ...string) error {
		_, err := output(exec.Command(Kubectl(s.t), append(args, "--kubeconfig", access.Kubeconfig, "--cache-dir", s.caches)...))
		return err
	}
	must := func(args ...string) {
		if err := kubectl(args...); err != nil {
			s.t.Fatal(err)
		}
	}
	for _, namespace := range []string{"openshift-config", "openshift-config-managed"} {
		if kubectl("get", "namespace", namespace) != nil {
			must("create", "namespace", namespace)
		}
	}
	crds, _ := filepath.Glob(filepath.Join(s.folder, "0000_00_cluster-version-operator_01_clusterversions*"))
	must("apply", "-f", strings.Join(crds, ","))
	// The script does not wait for the CRD; its container is restarted instead.
	Eventually(s.t, func() error { return kubectl("apply", "-f", s.version) })
	must("apply", "-f", s.folder)
}
