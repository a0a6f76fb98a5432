package cli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

// convertMachine converts the fields of the test's Machine that differ between v1beta1 and v1beta2.
func convertMachine(u *unstructured.Unstructured, _, to string) error {
	const group = "infrastructure.cluster.x-k8s.io"
	spec, _ := u.Object["spec"].(map[string]any)
	ref, _ := spec["infrastructureRef"].(map[string]any)
	if ref == nil {
		return nil // the server also converts parts of objects, to track their owners
	}
	delete(u.Object, "status")
	if to == "v1beta2" {
		spec["infrastructureRef"] = map[string]any{"apiGroup": group, "kind": ref["kind"], "name": ref["name"]}
		if spec["nodeDrainTimeout"] == "5m" {
			spec["deletion"] = map[string]any{"nodeDrainTimeoutSeconds": int64(300)}
		}
		delete(spec, "nodeDrainTimeout")
		return nil
	}
	spec["infrastructureRef"] = map[string]any{
		"apiVersion": group + "/v1beta2", "kind": ref["kind"], "name": ref["name"], "namespace": u.GetNamespace(),
	}
	if spec["deletion"] != nil {
		spec["nodeDrainTimeout"] = "5m"
	}
	delete(spec, "deletion")
	return nil
}

func TestRealMachinesSurviveAdoptionAndMigration(t *testing.T) {
	t.Parallel()
	const name = "machines.cluster.x-k8s.io"
	older := standin.Load(t, testenv.Shared(t, "capi/older-crds/cluster.x-k8s.io_machines.yaml"))
	dir := testenv.Shared(t, "capi/hypershift-crds/cluster-api")
	cluster := testenv.StartCluster(t)
	crds := func(exit int, args ...string) string {
		t.Helper()
		cmd := exec.Command("purser", append(append([]string{"crds"}, args...), "--settle=0", "--kubeconfig", cluster.Kubeconfig)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != exit {
			t.Fatalf("%v: %s, want exit code %d\n%s", args, cmd.ProcessState, exit, out)
		}
		return string(out)
	}
	stored := func(want string) {
		t.Helper()
		crd := cluster.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
		if got, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions"); fmt.Sprint(got) != want {
			t.Fatalf("storedVersions is %v, want %s", got, want)
		}
	}
	machine := testenv.Object(t, `{apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, metadata: {namespace: default, name: m},
		spec: {clusterName: c, bootstrap: {dataSecretName: s}, nodeDrainTimeout: 5m,
		infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachine, name: m, namespace: default}}}`)
	writes := 0
	intact := func() {
		t.Helper()
		writes++
		got, patch := machine.DeepCopy(), fmt.Appendf(nil, `{"metadata":{"labels":{"write":"%d"}}}`, writes)
		if err := cluster.Client.Patch(t.Context(), got, client.RawPatch(types.MergePatchType, patch)); err != nil {
			t.Fatalf("the Machine is not writable: %v", err)
		}
		if !reflect.DeepEqual(got.Object["spec"], machine.Object["spec"]) {
			t.Fatalf("the Machine's spec is %v, want %v", got.Object["spec"], machine.Object["spec"])
		}
	}
	standin.Install(t, cluster, "earlier", older...)
	standin.Install(t, cluster, "user", machine)

	for _, args := range [][]string{{"adopt", dir}, {"adopt", dir, "--conversion-service", "hypershift/operator"}} {
		wantText(t, crds(0, args...), "the storage version stays v1beta1")
		stored("[v1beta1]")
		intact()
	}

	webhook := testenv.StartConversionWebhook(t, convertMachine)
	input, file := standin.Load(t, filepath.Join(dir, "*_machines.yaml"))[0], filepath.Join(t.TempDir(), "machines.json")
	spec := input.Object["spec"].(map[string]any)
	save := func() string {
		t.Helper()
		data, err := json.Marshal(input)
		if err == nil {
			err = os.WriteFile(file, data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	spec["conversion"] = map[string]any{"strategy": "Webhook", "webhook": map[string]any{
		"conversionReviewVersions": []string{"v1"},
		"clientConfig":             map[string]any{"url": webhook.URL, "caBundle": base64.StdEncoding.EncodeToString(webhook.CABundle)},
	}}
	wantText(t, crds(0, "adopt", save()), "run: purser crds migrate "+name+" --retire v1beta1")
	stored("[v1beta1 v1beta2]")
	intact()

	delete(spec, "conversion")
	spec["versions"] = spec["versions"].([]any)[1:]
	wantText(t, crds(1, "adopt", save(), "--drop-conversion"), "[stored-version-dropped]", "crds migrate")
	crds(0, "migrate", name, "--retire", "v1beta1")
	stored("[v1beta2]")
	crds(0, "adopt", file, "--drop-conversion")
	webhook.SetDown(true)

	machine.SetAPIVersion("cluster.x-k8s.io/v1beta2")
	_ = convertMachine(machine, "v1beta1", "v1beta2") // never fails
	applied := testenv.Object(t, `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine,
		metadata: {namespace: default, name: m, labels: {applied: "yes"}}}`)
	standin.Install(t, cluster, "user", applied)
	intact()
}

func TestLongPlanFitsOnAScreen(t *testing.T) {
	t.Parallel()
	var input strings.Builder
	for i := range 82 {
		fmt.Fprintf(&input, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "r%02[1]d.c.test"},
			"spec": {"group": "c.test", "names": {"plural": "r%02[1]d", "kind": "R%[1]d"}, "versions": [{"name": "v1", "storage": true}]}}`, i)
	}
	plan := func(flags ...string) string {
		cmd := exec.Command("purser", append([]string{"crds", "plan", "-", "--dry-run=client"}, flags...)...)
		cmd.Stdin = strings.NewReader(input.String())
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	short := plan()
	wantText(t, short, "r00.c.test and 81 more", "--verbose shows every change", "82 to create")
	if lines := strings.Count(short, "\n"); lines > 24 {
		t.Errorf("the plan has %d lines:\n%s", lines, short)
	}
	if rows := strings.Count(plan("--verbose"), ".c.test "); rows != 82 {
		t.Errorf("--verbose shows %d CRDs", rows)
	}
}
