package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	kubernetesVersion = "1.34"
	setupEnvtest      = "sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22"
	helmModule        = "helm.sh/helm/v4/cmd/helm@v4.2.0"
)

// Kubectl returns the path of a real kubectl.
func Kubectl(t testing.TB) string {
	t.Helper()
	return program(t, "kubectl")
}

// Helm returns the path of a real helm: the one beside the API server, else
// the one on PATH, else one built from Helm's own module.
func Helm(t testing.TB) string {
	t.Helper()
	for _, candidate := range []string{program(t, "helm"), "helm"} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	dir, err := installOnce("helm", func(dir string) *exec.Cmd {
		cmd := exec.Command("go", "install", helmModule)
		cmd.Env = append(os.Environ(), "GOBIN="+filepath.Join(dir, "bin"))
		return cmd
	}, "helm")
	if err != nil {
		t.Fatalf("get helm: %v", err)
	}
	return filepath.Join(dir, "helm")
}

func program(t testing.TB, name string) string {
	t.Helper()
	dir, err := assets()
	if err != nil {
		t.Fatalf("get %s (or set KUBEBUILDER_ASSETS to a directory that has it): %v", name, err)
	}
	return filepath.Join(dir, name)
}

// assets returns the directory that holds kube-apiserver, etcd and kubectl.
var assets = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return dir, nil
	}
	if _, err := exec.LookPath("micromamba"); err == nil {
		return installOnce("conda", func(dir string) *exec.Cmd {
			return exec.Command("micromamba", "create", "-y", "-q", "-p", dir, "-c", "conda-forge",
				"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd", "kubernetes-helm")
		}, "kube-apiserver", "etcd", "kubectl", "helm")
	}
	dir, unlock, err := lockCache("envtest")
	if err != nil {
		return "", err
	}
	defer unlock()
	return output(exec.Command("go", "run", setupEnvtest, "use", kubernetesVersion+".x", "--bin-dir", dir, "-p", "path"))
})

// installOnce returns the bin directory of the named installation, running
// install first unless all the programs are there.
func installOnce(name string, install func(dir string) *exec.Cmd, programs ...string) (string, error) {
	dir, unlock, err := lockCache(name)
	if err != nil {
		return "", err
	}
	defer unlock()
	bin := filepath.Join(dir, "bin")
	for _, p := range programs {
		if _, err := exec.LookPath(filepath.Join(bin, p)); err == nil {
			continue
		}
		// What an interrupted installation left would make the next one fail.
		if err := os.RemoveAll(dir); err != nil {
			return "", err
		}
		_, err := output(install(dir))
		return bin, err
	}
	return bin, nil
}

// lockCache keeps the test binaries of other packages, which run at the same
// time, out of one directory of the cache.
func lockCache(name string) (dir string, unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(cache, "purser-test", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", nil, err
	}
	unlock, err = lockedfile.MutexAt(dir + ".lock").Lock()
	return dir, unlock, err
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
