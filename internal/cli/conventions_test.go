package cli

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/purser/purser/internal/testenv"
)

// serveTLS starts a server, and returns it with a file that has its certificate.
func serveTLS(t *testing.T, handler http.Handler) (server *httptest.Server, caFile string) {
	t.Helper()
	server = httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	caFile = filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(caFile, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	return server, caFile
}

func outputOf(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "purser", args...)
	cmd.Env = append(os.Environ(), "PURSER_CACHE_DIR=")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestARegistryWithAPrivateCA(t *testing.T) {
	t.Parallel()
	registry := testenv.NewRegistry(t)
	defer registry.Close()
	registry.PushCatalog("team/catalog:v1", filepath.Join(testenv.Root(t), "examples/catalog"))
	server, caFile := serveTLS(t, registry)
	ref := server.Listener.Addr().String() + "/team/catalog:v1"
	if out, err := outputOf(t, "catalog", "list", ref); err == nil || !strings.Contains(out, "--certificate-authority") {
		t.Errorf("without the CA: %v\n%s", err, out)
	}
	if out, err := outputOf(t, "catalog", "list", ref, "--certificate-authority", caFile); !strings.Contains(out, "lighthouse") {
		t.Errorf("with the CA: %v\n%s", err, out)
	}
}

func TestAKubeconfigWithTheOIDCProvider(t *testing.T) {
	t.Parallel()
	var got atomic.Value
	server, caFile := serveTLS(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got.Store(r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + ".c2ln"
	config := clientcmdapi.Config{
		CurrentContext: "c",
		Contexts:       map[string]*clientcmdapi.Context{"c": {Cluster: "c", AuthInfo: "c"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"c": {Server: server.URL, CertificateAuthority: caFile}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"c": {AuthProvider: &clientcmdapi.AuthProviderConfig{
			Name: "oidc", Config: map[string]string{"idp-issuer-url": server.URL, "client-id": "c", "id-token": token},
		}}},
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(config, path); err != nil {
		t.Fatal(err)
	}
	if out, _ := outputOf(t, "crds", "status", "--kubeconfig", path); got.Load() != "Bearer "+token {
		t.Errorf("the server got %q\n%s", got.Load(), out)
	}
}

func TestABareDryRunSaysWhatToWrite(t *testing.T) {
	t.Parallel()
	release := filepath.Join(testenv.Root(t), "examples/hosted-release")
	for _, args := range [][]string{{release, "--dry-run"}, {"--dry-run", release}, {release, "--dry-run", "--timeout=1s"}} {
		out, err := outputOf(t, append([]string{"payload", "bootstrap"}, args...)...)
		if err == nil || !strings.Contains(out, "write --dry-run=server") {
			t.Errorf("%v: %v\n%s", args, err, out)
		}
	}
	if out, err := outputOf(t, "payload", "bootstrap", "--dry-run", "client", release); err != nil {
		t.Errorf("with a space: %v\n%s", err, out)
	}
}

func TestSARIFRulesHaveWhatGitHubRequires(t *testing.T) {
	t.Parallel()
	out, _ := outputOf(t, "payload", "check", filepath.Join(testenv.Root(t), "examples/payload"), "-o", "sarif")
	type message struct{ Text string }
	var report struct {
		Runs []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID                                      string
						ShortDescription, FullDescription, Help message
					}
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil || len(report.Runs[0].Tool.Driver.Rules) == 0 {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, rule := range report.Runs[0].Tool.Driver.Rules {
		short, full := rule.ShortDescription.Text, rule.FullDescription.Text
		if short == "" || !strings.HasPrefix(full, short) || len(full) > 1024 || rule.Help.Text == "" {
			t.Errorf("%+v", rule)
		}
	}
}

func TestKubectlCompletesThePlugin(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("purser")
	if err != nil {
		t.Fatal(err)
	}
	plugins := t.TempDir()
	for _, name := range []string{"kubectl-purser", "kubectl_complete-purser"} {
		if err := os.Symlink(program, filepath.Join(plugins, name)); err != nil {
			t.Skip("this system has no symbolic links")
		}
	}
	kubectl := exec.CommandContext(t.Context(), testenv.Kubectl(t), "__complete", "purser", "payload", "ch")
	kubectl.Env = []string{"PATH=" + plugins, "HOME=" + plugins}
	if out, err := kubectl.Output(); !strings.HasPrefix(string(out), "check\t") {
		t.Errorf("%v\n%s", err, out)
	}
}
