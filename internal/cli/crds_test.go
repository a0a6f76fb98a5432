package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	authenticationv1 "k8s.io/api/authentication/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

// ccapioCommand is "ccapio MODE PATTERN": it runs a stand-in for the Cluster
// CAPI Operator, shipping the CRDs in those files, on the script's own cluster.
func ccapioCommand(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(testingKey{}).(testing.TB)
	standin.Start(t, ts.Value(clusterKey{}).(*scriptCluster).cluster, standin.Mode(args[0]), standin.Load(t, args[1])...)
}

// helmRelease drives the real helm, and plays the Job controller and the kubelet that the cluster lacks.
type helmRelease struct {
	*testing.T
	cluster *testenv.Cluster
	chart   string
}

const releaseServiceAccount = "system:serviceaccount:default:r-capi-crds-adopt"

func (r helmRelease) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r helmRelease) run(cmd *exec.Cmd) string {
	r.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func (r helmRelease) generate(args ...string) {
	r.Helper()
	r.run(exec.Command("purser", append([]string{"crds", "chart", "--to", r.chart}, args...)...))
}

func (r helmRelease) helm(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), testenv.Helm(r.T), args...)
	home := r.TempDir()
	cmd.Env = append(os.Environ(), "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home, "KUBECACHEDIR="+home,
		"KUBECONFIG="+r.cluster.Unaudited.Kubeconfig, "HELM_NAMESPACE=default")
	return cmd
}

// deploy installs or upgrades the release, and returns the arguments and the output of its Job.
func (r helmRelease) deploy(args ...string) ([]string, string) {
	r.Helper()
	var helmOutput bytes.Buffer
	helm := r.helm(append([]string{"upgrade", "--install", "r", r.chart}, args...)...)
	helm.Stdout, helm.Stderr = &helmOutput, &helmOutput
	r.must(helm.Start())
	ended := make(chan error, 1)
	go func() { ended <- helm.Wait() }()

	var job batchv1.Job
	for r.cluster.Client.Get(r.Context(), client.ObjectKey{Namespace: "default", Name: "r-capi-crds-adopt"}, &job) != nil {
		select {
		case err := <-ended:
			r.Fatalf("helm ended without a Job: %v\n%s", err, &helmOutput)
		case <-time.After(25 * time.Millisecond):
		}
	}
	// The first rule that matches decides, and an evicted pod exits with 1 as a refused one does.
	if first := job.Spec.PodFailurePolicy.Rules[0]; first.Action != batchv1.PodFailurePolicyActionIgnore ||
		first.OnPodConditions[0].Type != corev1.DisruptionTarget {
		r.Errorf("an eviction meets the rule %+v", first)
	}
	cmd := r.podCommand(&job.Spec.Template.Spec)
	output := r.run(cmd)

	now := metav1.Now()
	job.Status = batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1, Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue}, {Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
	}}
	r.must(r.cluster.Client.Status().Update(r.Context(), &job))
	if err := <-ended; err != nil {
		r.Fatalf("helm: %v\n%s", err, &helmOutput)
	}
	return cmd.Args, output
}

// podCommand returns the pod's own command, with its volume and a token of its ServiceAccount.
func (r helmRelease) podCommand(pod *corev1.PodSpec) *exec.Cmd {
	r.Helper()
	container, dir := pod.Containers[0], r.TempDir()
	var input corev1.ConfigMap
	r.must(r.cluster.Client.Get(r.Context(), client.ObjectKey{Namespace: "default", Name: pod.Volumes[0].ConfigMap.Name}, &input))
	for name, data := range input.BinaryData {
		r.must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: pod.ServiceAccountName}}
	var token authenticationv1.TokenRequest
	r.must(r.cluster.Client.SubResource("token").Create(r.Context(), account, &token))
	kubeconfig, err := clientcmd.LoadFromFile(r.cluster.Kubeconfig)
	r.must(err)
	for user := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	r.must(clientcmd.WriteToFile(*kubeconfig, filepath.Join(dir, "kubeconfig")))
	// A pod takes longer to start than the server takes to learn of its permissions.
	testenv.Eventually(r.T, func() error { return r.canI("list", "customresourcedefinitions") })

	kubelet := strings.NewReplacer("$$", "$", container.VolumeMounts[0].MountPath+"/", dir+"/")
	cmd := exec.Command(container.Command[0], container.Command[1:]...)
	for _, arg := range container.Args {
		cmd.Args = append(cmd.Args, kubelet.Replace(arg))
	}
	cmd.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(dir, "kubeconfig"))
	return cmd
}

func (r helmRelease) canI(verb, resource string) error {
	return exec.Command(testenv.Kubectl(r.T), "--kubeconfig", r.cluster.Unaudited.Kubeconfig, "--cache-dir", r.TempDir(),
		"auth", "can-i", verb, resource, "--as", releaseServiceAccount).Run()
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestChartOfRealCRDsWithoutCCAPIO(t *testing.T) {
	t.Parallel()
	crds := testenv.Shared(t, "capi/hypershift-crds")
	r := helmRelease{t, testenv.StartCluster(t), filepath.Join(t.TempDir(), "chart")}
	audit := r.cluster.Audit(t, releaseServiceAccount)
	r.generate(crds, "--bundle-version", "1.0.0")
	r.run(r.helm("lint", "--strict", r.chart))

	_, output := r.deploy()
	wantText(t, output, "CCAPIO is absent", "done: 82 created; 0 errors, 0 warnings")
	for _, request := range audit.Requests() {
		if strings.Contains(request.Group, "openshift.io") {
			t.Errorf("a request to CCAPIO's APIs beyond discovery: %v", request)
		}
	}
	audit.Reset()
	_, output = r.deploy()
	wantText(t, output, "done: 82 unchanged")
	if sent := audit.Where(testenv.Request.Mutating); len(sent) > 0 {
		t.Errorf("an upgrade that changes nothing sent %v", sent)
	}
}

func TestChartBesideCCAPIO(t *testing.T) {
	t.Parallel()
	const name, manager = "boatmachines.infrastructure.cluster.x-k8s.io", `{{ fail "x" }} $(HOME) "a": #b`
	examples := filepath.Join(testenv.Root(t), "examples", "crds")
	r := helmRelease{t, testenv.StartCluster(t), filepath.Join(t.TempDir(), "chart")}
	operator := standin.Start(t, r.cluster, standin.Releasing, standin.Load(t, filepath.Join(examples, "boatmachines.yaml"))...)
	r.generate(examples, "--manager", manager, "--settle", "0")
	r.run(r.helm("lint", "--strict", r.chart))
	if out, err := r.helm("template", r.chart, "--set", "adoptIpam=true").CombinedOutput(); err == nil {
		t.Errorf("a misspelled value is accepted:\n%s", out)
	}
	wantText(t, r.run(r.helm("template", r.chart)), "resourceNames: [\""+name+"\"]", `resourceNames: ["boats"]`, "$$(HOME)",
		"resources: [\"boatmachines\"]\n  verbs: [get, list]")
	if out := r.run(r.helm("template", r.chart, "--set", "checkObjects=false")); strings.Contains(out, `["boatmachines"]`) {
		t.Errorf("the Job may read objects although checkObjects is off:\n%s", out)
	}

	_, output := r.deploy()
	wantText(t, output, "done: 1 adopted, 1 created; 0 errors, 0 warnings")

	values := filepath.Join(t.TempDir(), "values.yaml")
	r.must(os.WriteFile(values, fmt.Appendf(nil, `{bundleVersion: 2.0.0, force: true, ccapio: "on", alsoUnmanage: [%[1]s], adoptIPAM: true,
  keepCompatible: true, dropConversion: true,
  timeout: 90s, conversionService: boats/webhook, webhookNamespaceSelector: "a in (b,c)", webhookObjectSelector: "!d",
  contract: v1beta2, contractLabels: {%[1]s: v1beta1_v1beta2}}`, name), 0o600))
	args, output := r.deploy("--values", values)
	wantText(t, output, "done: 2 updated", "the Service does not exist")
	want := []string{
		"--adopt-ipam=true", "--bundle-version=2.0.0", "--ccapio=on", "--contract=v1beta2", "--conversion-service=boats/webhook",
		"--drop-conversion=true", "--force=true", "--keep-compatible=true",
		"--manager=" + manager, "--settle=0s", "--timeout=90s", "--webhook-namespace-selector=a in (b,c)", "--webhook-object-selector=!d",
		"--also-unmanage=" + name, "--contract-label=" + name + "=v1beta1_v1beta2",
	}
	if !slices.Equal(args[4:], want) {
		t.Errorf("the Job's options are\n%q, want\n%q", args[4:], want)
	}

	r.run(r.helm("uninstall", "r"))
	crd := r.cluster.Get(t, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
	if crd == nil || crd.GetDeletionTimestamp() != nil || crd.GetAnnotations()["adopt.purser.dev/adopter"] != manager {
		t.Errorf("after the uninstall, the CRD is %v", crd)
	}
	if list := operator.Unmanaged(); !slices.Equal(list, []string{name}) {
		t.Errorf("after the uninstall, the unmanaged list is %v", list)
	}
}

func TestOversizedCRDInputIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	refused := func(file string, content []byte, want string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o600); err != nil {
			t.Fatal(err)
		}
		out, _ := exec.Command("purser", "crds", "chart", filepath.Join(dir, file), "--to", filepath.Join(dir, "chart")).CombinedOutput()
		wantText(t, string(out), want)
		if _, err := os.Stat(filepath.Join(dir, "chart")); err == nil {
			t.Errorf("%s: a chart was written", file)
		}
	}
	noise := make([]byte, 400<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	refused("noisy.json", fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "a.c.test"},
		"spec": {"group": "c.test", "names": {"plural": "a"}, "versions": [{"name": "v1", "storage": true, "schema": {"openAPIV3Schema": {"description": %q}}}]}}`,
		base64.StdEncoding.EncodeToString(noise)), "limit is 1024 KiB; make several charts")

	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	fmt.Fprint(w, "---\n", strings.Repeat("# "+strings.Repeat("x", 1021)+"\n", 1024))
	w.Close()
	refused("bomb.yaml.gz", bytes.Repeat(member.Bytes(), 1000), "unpacks to more than the limit of 64 MiB")
}
