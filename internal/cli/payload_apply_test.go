package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/testenv"
)

func TestApplyRealPayload(t *testing.T) {
	t.Parallel()
	release := testenv.Shared(t, "payload-2026")
	c := testenv.StartCluster(t)
	start := func(mode string) *process {
		return startPayloadCommand(t, c.Access, "apply", release, "--mode", mode, "--skip-health", "--release-image", "registry.invalid/release:5", "-o", "json")
	}

	// A bare server lacks 21 objects' namespaces and 12 objects' APIs, so the
	// install would go on until its timeout.
	install := start("install")
	install.awaitStderr("33 objects not done")
	objects := install.signal(syscall.SIGINT).exits(command.ExitNo).objects()
	tally := map[string]int{}
	for _, o := range objects {
		tally[string(o.Action)+regexp.MustCompile(`^namespaces|^the server does not serve|^a deletion marker`).FindString(o.Reason)]++
		if o.Action == apply.Created && o.Kind == "ClusterOperator" && c.Get(t, o.APIVersion, o.Kind, "", o.Name) == nil {
			t.Errorf("%s is reported but absent", o.Ref)
		}
	}
	want := map[string]int{"created": 829, "failednamespaces": 21, "failedthe server does not serve": 12, "skippeda deletion marker": 15}
	if fmt.Sprint(tally) != fmt.Sprint(want) {
		t.Errorf("results = %v, want %v", tally, want)
	}

	audit := c.Audit(t)
	start("reconcile").exits(command.ExitNo)
	if sent := audit.Where(func(r testenv.Request) bool { return r.Wrote() || r.Code > http.StatusNotFound }); len(sent) > 0 {
		t.Errorf("reconciling sent %v", sent)
	}

	edited := c.Get(t, "apps/v1", "Deployment", "openshift-dns-operator", "dns-operator")
	edit := `[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"registry.invalid/other"}]`
	if err := c.Client.Patch(t.Context(), edited, client.RawPatch(types.JSONPatchType, []byte(edit))); err != nil {
		t.Fatal(err)
	}
	c.Remove(t, "networking.k8s.io/v1", "NetworkPolicy", "openshift-network-operator", "default-deny")
	start("reconcile").exits(command.ExitNo)
	if got, want := written(audit), []string{"deployments/dns-operator", "networkpolicies/default-deny"}; !slices.Equal(got, want) {
		t.Errorf("repairing wrote %v, want %v", got, want)
	}
}

// writePayload writes one component's manifests, given without their annotations, in namespace.
func writePayload(t *testing.T, namespace string, kindsAndNames ...string) string {
	t.Helper()
	var text strings.Builder
	for _, object := range append(kindsAndNames, "v1 Namespace "+namespace) {
		words := strings.Fields(object)
		fmt.Fprintf(&text, `---
apiVersion: %s
kind: %s
metadata:
  name: %s
  namespace: %s
  annotations: {include.release.openshift.io/self-managed-high-availability: "true"}
`, words[0], words[1], words[2], namespace)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "0000_50_web_00.yaml"), []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestApplyKilledAtEachWrite(t *testing.T) {
	t.Parallel()
	c := testenv.CommonCluster(t)
	user := c.User(t, "killed", "system:masters")
	for n := 1; n <= 3; n++ {
		release := writePayload(t, fmt.Sprint("killed", n), "v1 ConfigMap a", "v1 ServiceAccount b")
		audit, victim := c.Audit(t, "killed"), make(chan *process, 1)
		proxy := user.Proxy(t, testenv.StopAfterWrites(n, func() { (<-victim).signal(syscall.SIGKILL) }))
		p := startPayloadCommand(t, proxy.Access, "apply", release, "--mode", "update")
		victim <- p
		p.exits(-1)
		proxy.Set(nil)
		startPayloadCommand(t, user, "apply", release, "--mode", "update").exits(0)
		if got := written(audit); len(got) != 3 {
			t.Errorf("killed after %d writes, the two runs wrote %v", n, got)
		}
	}
}

func TestApplyWatch(t *testing.T) {
	t.Parallel()
	c := testenv.CommonCluster(t)
	release := writePayload(t, "watched", "v1 ConfigMap a", "policy/v1beta1 PodDisruptionBudget b")
	start := func(access testenv.Access, metrics, health string) *process {
		return startPayloadCommand(t, access, "apply", release, "--watch", "--interval", "50ms", "--unsupported=skip",
			"--metrics-addr", metrics, "--health-addr", health)
	}
	// Once armed, the proxy deletes the ConfigMap just before each look at it.
	proxy := c.User(t, "leader", "system:masters").Proxy(t, nil)
	shared, health := unusedAddress(t), unusedAddress(t)
	leader := start(proxy.Access, shared, shared)
	leader.awaitStderr(`"msg":"pass finished"`)
	audit := c.Audit(t, "standby")
	standby := start(c.User(t, "standby", "system:masters"), "127.0.0.1:0", health)
	standby.awaitStderr("to acquire leader lease")
	proxy.Set(func(r *http.Request) testenv.Fault {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/configmaps/a") {
			_ = c.Client.Delete(r.Context(), testenv.Object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: watched}}`))
		}
		return testenv.NoFault
	})
	leader.awaitStderr(`"msg":"rewritten on consecutive passes"`)

	host := "http://" + shared
	start(proxy.Access, shared, "").exits(command.ExitNotStarted)
	for path, want := range map[string]string{"/healthz": "ok", "/readyz": "ok"} {
		awaitPage(t, host+path, want)
		awaitPage(t, "http://"+health+path, want)
	}
	awaitPage(t, host+"/metrics",
		`purser_payload_applies_total{kind="ConfigMap",result="created"}`,
		`purser_payload_refused_manifests{api_version="policy/v1beta1",component="web",kind="PodDisruptionBudget"} 1`,
		`purser_payload_rewritten_objects{kind="ConfigMap",name="a",namespace="watched"}`,
		`purser_payload_pass_duration_seconds_count`, "go_goroutines", "process_cpu_seconds_total")
	if writes := audit.Writes(); len(writes) > 0 {
		t.Errorf("the standby wrote %v", writes)
	}

	leader.signal(syscall.SIGTERM).exits(0)
	standby.awaitStderr(`"msg":"pass finished"`)

	lease := c.Get(t, "coordination.k8s.io/v1", "Lease", "kube-system", "purser-payload-apply")
	if err := c.Client.Patch(t.Context(), lease, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":"another"}}`))); err != nil {
		t.Fatal(err)
	}
	standby.awaitStderr("lost the Lease")
	standby.exits(command.ExitNo)
	if log := standby.stderr.String(); strings.Contains(log, "deadline exceeded") {
		t.Errorf("it went on until renewing timed out:\n%s", log)
	}
}

func unusedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func awaitPage(t *testing.T, url string, wants ...string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		response, err := http.Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		for _, want := range wants {
			if !strings.Contains(string(page), want) {
				return fmt.Errorf("no %s in:\n%s", want, page)
			}
		}
		return err
	})
}
