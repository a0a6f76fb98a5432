package cli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/cli/command"
	"github.com/purser/purser/internal/testenv"
)

// hostedCluster is a cluster that each subtest leaves bare for the next.
type hostedCluster struct {
	*testenv.Cluster
}

// bootstrap wants a run to succeed.
func (c hostedCluster) bootstrap(t *testing.T, args ...string) apply.Results {
	t.Helper()
	return startPayloadCommand(t, c.Access, append([]string{"bootstrap", "-o", "json"}, args...)...).exits(0).objects()
}

func (c hostedCluster) clear(t *testing.T, objects apply.Results) {
	t.Helper()
	for _, o := range slices.Backward(objects) {
		c.Remove(t, o.APIVersion, o.Kind, o.Namespace, o.Name)
	}
}

func TestBootstrap(t *testing.T) {
	t.Parallel()
	c := hostedCluster{testenv.StartCluster(t)}
	t.Run("killed at each write", c.testKilled)
	t.Run("waits for the server", c.testWaits)
	t.Run("real payload", c.testRealPayload)
	t.Run("each feature set", c.testFeatureSets)
	t.Run("after the script", c.testAfterScript)
}

func (c hostedCluster) testKilled(t *testing.T) {
	release := filepath.Join(testenv.Root(t), "examples", "hosted-release")
	const writes = 7
	for n := 1; n <= writes; n++ {
		audit := c.Audit(t)
		victim := make(chan *process, 1)
		proxy := c.Proxy(t, testenv.StopAfterWrites(n, func() { (<-victim).signal(syscall.SIGKILL) }))
		p := startPayloadCommand(t, proxy.Access, "bootstrap", release)
		victim <- p
		p.exits(-1)
		proxy.Set(nil)
		if got := audit.Writes(); len(got) != n {
			t.Fatalf("killed after %d writes, not %d: %v", len(got), n, got)
		}
		objects := c.bootstrap(t, release)
		if got := audit.Writes(); len(got) != writes {
			t.Errorf("killed after %d writes, the two runs made %d: %v", n, len(got), got)
		}
		c.clear(t, objects)
	}
}

func (c hostedCluster) testWaits(t *testing.T) {
	release := filepath.Join(testenv.Root(t), "examples", "hosted-release")
	proxy := c.Proxy(t, testenv.EveryNth(1, testenv.Cut, testenv.ServerError))
	patient := startPayloadCommand(t, proxy.Access, "bootstrap", release, "-o", "json")
	impatient := startPayloadCommand(t, proxy.Access, "bootstrap", release, "--timeout", "1s")
	impatient.exits(command.ExitNotStarted).awaitStderr("cannot reach the cluster")
	patient.awaitStderr("waiting for the API server")
	proxy.Set(nil)
	c.clear(t, patient.exits(0).objects())
}

func written(audit *testenv.Audit) []string {
	var names []string
	for _, w := range audit.Writes() {
		names = append(names, w.Resource+"/"+w.Name)
	}
	slices.Sort(names)
	return names
}

func (c hostedCluster) testRealPayload(t *testing.T) {
	release, audit := testenv.Shared(t, "payload-2026"), c.Audit(t)
	for _, step := range []struct{ flag, writes string }{
		{"--feature-set=Default", `clusterrolebindings/cluster-version-operator clusterrolebindings/cluster-version-operator-1
			clusterversions/version configmaps/admin-acks configmaps/admin-gates
			customresourcedefinitions/clusteroperators.config.openshift.io customresourcedefinitions/clusterversions.config.openshift.io
			namespaces/openshift-cluster-version namespaces/openshift-config namespaces/openshift-config-managed
			roles/prometheus-k8s serviceaccounts/cluster-version-operator serviceaccounts/update-payload`},
		{"--feature-set=Default", ""},
		{"--exclude-id=", "networkpolicies/default-deny rolebindings/prometheus-k8s services/cluster-version-operator"},
	} {
		audit.Reset()
		c.bootstrap(t, release, step.flag)
		if got := written(audit); !slices.Equal(got, strings.Fields(step.writes)) {
			t.Errorf("%s wrote %v, want %s", step.flag, got, step.writes)
		}
	}
	audit.Reset()
	objects := c.bootstrap(t, release, "--exclude-id=")
	if sent := audit.Where(testenv.Request.Mutating); len(objects) != 16 || len(sent) > 0 {
		t.Errorf("a rerun has %d objects and sent %v", len(objects), sent)
	}
	c.clear(t, objects)
}

func (c hostedCluster) testFeatureSets(t *testing.T) {
	const crd = "clusterversions.config.openshift.io"
	for set, count := range map[string]int{"TechPreviewNoUpgrade": 15, "DevPreviewNoUpgrade": 15, "CustomNoUpgrade": 14, "OKD": 13} {
		audit := c.Audit(t)
		objects := c.bootstrap(t, testenv.Shared(t, "payload-2026"), "--feature-set", set)
		writes := written(audit)
		if len(writes) != count || len(slices.Compact(slices.Clone(writes))) != count || strings.Contains(fmt.Sprint(audit.Requests()), "lightspeed") {
			t.Errorf("%s wrote %v", set, writes)
		}
		live := c.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", crd)
		if got := live.GetAnnotations()["release.openshift.io/feature-set"]; got != set {
			t.Errorf("%s has the CRD of %s", set, got)
		}
		c.clear(t, objects)
	}
}

func (c hostedCluster) testAfterScript(t *testing.T) {
	release, version := testenv.Shared(t, "payload-2026"), filepath.Join(testenv.Root(t), "examples", "clusterversion.json")
	script := testenv.HostedScript(t, c.Access, release, version)
	if out, err := exec.Command(script[0], script[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("the script: %v\n%s", err, out)
	}
	audit := c.Audit(t)
	if objects := c.bootstrap(t, release, "--cluster-version", version); len(objects) != 13 || len(audit.Writes()) > 0 {
		t.Errorf("%d objects, and the writes %v", len(objects), audit.Writes())
	}
	// What the script wrote can be changed.
	c.bootstrap(t, release, "--cluster-version", version, "--capabilities", "Build,Console,Ingress")
	if got := written(audit); !slices.Equal(got, []string{"clusterversions/version"}) {
		t.Errorf("wrote %v", got)
	}
}
