package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/api/crds"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/olm/forecast"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/manifest"
)

func checkCluster(t *testing.T, args ...string) (report forecast.Report, stderr string) {
	t.Helper()
	var errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "purser", slices.Concat([]string{"cluster", "check", "-o", "json"}, args)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PURSER_CACHE_DIR="), &errs
	out, _ := cmd.Output() // findings make it fail
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("%v\n%s", err, &errs)
	}
	return report, errs.String()
}

func TestClusterCheckAgreesWithOLMv0(t *testing.T) {
	t.Parallel()
	answers, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "olmv0-scenarios"), "*", "expected.json"))
	if len(answers) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, answer := range answers {
		dir := filepath.Dir(answer)
		want := forecast.Namespace{Name: "team-a"}
		if !strings.Contains(filepath.Base(dir), "-cel") { // purser says that it does not know
			if err := json.Unmarshal(contentOf(t, answer), &want); err != nil {
				t.Fatal(err)
			}
		}
		args := []string{"--from", filepath.Join(dir, "cluster.yaml")}
		catalogs, _ := filepath.Glob(filepath.Join(dir, "catalogs", "*"))
		for _, c := range catalogs {
			args = append(args, "--catalog", filepath.Base(c)+"="+c)
		}
		if got, _ := checkCluster(t, args...); !reflect.DeepEqual(got.Namespaces, []forecast.Namespace{want}) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", filepath.Base(dir), got.Namespaces, want)
		}
	}
}

func contentOf(t *testing.T, path ...string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func openShiftCRD(kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]s.config.openshift.io},
  spec: {group: config.openshift.io, scope: Cluster, names: {kind: %[1]s, plural: %[2]s}, versions: [{name: v1, served: true,
    storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		kind, strings.ToLower(kind)+"s")
}

// createWithStatus waits for the kind of each object to be served.
func createWithStatus(t *testing.T, c *testenv.Cluster, objects ...string) {
	t.Helper()
	for _, text := range objects {
		object := testenv.Object(t, text)
		status := object.Object["status"]
		testenv.Eventually(t, func() error { return c.Client.Create(t.Context(), object) })
		if status == nil || object.GetKind() == "CustomResourceDefinition" {
			continue
		}
		object.Object["status"] = status
		if err := c.Client.Status().Update(t.Context(), object); err != nil {
			t.Fatal(err)
		}
	}
}

// exampleCluster starts a cluster that has the example's objects, a ClusterExtension and a copied CSV. Its catalogs
// have the given image. The user "checker" has the role from the manual.
func exampleCluster(t *testing.T, image string) *testenv.Cluster {
	t.Helper()
	c, root := testenv.StartCluster(t), testenv.Root(t)
	for _, crd := range []any{crds.Subscription(), crds.ClusterServiceVersion(), crds.OperatorGroup(), crds.CatalogSource(), crds.InstallPlan()} {
		text, err := json.Marshal(crd)
		if err != nil {
			t.Fatal(err)
		}
		createWithStatus(t, c, string(text))
	}
	for _, plural := range []string{"clustercatalogs", "clusterextensions"} {
		createWithStatus(t, c, string(contentOf(t, root, "internal/olm/extension/crds/olm.operatorframework.io_"+plural+".yaml")))
	}
	createWithStatus(t, c, openShiftCRD("ClusterVersion"), openShiftCRD("ClusterOperator"), openShiftCRD("ImageTagMirrorSet"))
	for _, name := range []string{"openshift-marketplace", "coast", "harbor"} {
		createWithStatus(t, c, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	}
	dump := bytes.ReplaceAll(contentOf(t, root, "examples/cluster/dump.yaml"), []byte("registry.example.com/operators:v4.20"), []byte(image))
	example, err := manifest.Read("dump.yaml", bytes.NewReader(dump))
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range example.Manifests {
		createWithStatus(t, c, string(m.JSON()))
	}
	createWithStatus(t, c, string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(contentOf(t, root, "docs/cluster.md"))[1]),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: checker},
  roleRef: {kind: ClusterRole, name: purser-cluster-check}, subjects: [{kind: User, name: checker}]}`,
		`{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, spec: {displayName: Copy, install: {strategy: deployment}},
  metadata: {name: tides.v1.0.0, namespace: coast, labels: {olm.copiedFrom: harbor}}}`,
		`{apiVersion: olm.operatorframework.io/v1, kind: ClusterCatalog, metadata: {name: operators},
  spec: {source: {type: Image, image: {ref: "`+image+`"}}}}`,
		`{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: tides},
  spec: {namespace: coast, serviceAccount: {name: installer}, source: {sourceType: Catalog, catalog: {packageName: tides}}},
  status: {install: {bundle: {name: tides.v1.0.0, version: 1.0.0}}}}`)
	return c
}

func TestClusterCheckOnALiveCluster(t *testing.T) {
	t.Parallel()
	examples := filepath.Join(testenv.Root(t), "examples/cluster")
	origin, mirror := testenv.NewRegistry(t), testenv.NewRegistry(t)
	defer origin.Close()
	defer mirror.Close()
	mirror.PushCatalog("mirrored/operators:v4.20", filepath.Join(examples, "catalog-4.20"))
	c := exampleCluster(t, origin.Host+"/team/operators:v4.20")
	checker := c.User(t, "checker")
	update := []string{"--next-catalog", "operators=" + filepath.Join(examples, "catalog-4.21"), "--to-version", "4.21"}
	given := append([]string{"--catalog", "operators=" + filepath.Join(examples, "catalog-4.20")}, update...)
	live := []string{"--kubeconfig", checker.Kubeconfig}
	for i := range 251 { // more than a page
		plan := testenv.Object(t, fmt.Sprintf(`{apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan,
  metadata: {name: old-%d, namespace: coast}, spec: {approval: Automatic, approved: true, clusterServiceVersionNames: []}}`, i))
		testenv.Eventually(t, func() error { return c.Client.Create(t.Context(), plan) })
	}
	audit := c.Audit(t, "checker")
	want, _ := checkCluster(t, slices.Concat(live, given)...)
	if len(want.Operators) != 4 || len(want.Steps) != 3 {
		t.Fatalf("%+v", want)
	}

	t.Run("a dump gives the same report", func(t *testing.T) {
		dump, err := exec.CommandContext(t.Context(), testenv.Kubectl(t), "--kubeconfig", c.Unaudited.Kubeconfig, "--cache-dir", t.TempDir(),
			"get", "olm,clusterextensions,clustercatalogs,clusterversions,clusteroperators", "-A", "-o", "yaml").Output()
		path := filepath.Join(t.TempDir(), "dump.yaml")
		if err != nil || os.WriteFile(path, dump, 0o600) != nil {
			t.Fatal("cannot save the cluster: ", err)
		}
		if got, _ := checkCluster(t, append(given, "--from", path)...); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})

	t.Run("pull uses the cluster's mirrors and the user's credentials", func(t *testing.T) {
		createWithStatus(t, c, fmt.Sprintf(`{apiVersion: config.openshift.io/v1, kind: ImageTagMirrorSet, metadata: {name: mirror},
  spec: {imageTagMirrors: [{source: "%s/team", mirrors: ["%s/mirrored"]}]}}`, origin.Host, mirror.Host))
		login := filepath.Join(t.TempDir(), "auth.json")
		if err := os.WriteFile(login, mirror.RequireLogin("user", "password"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _ := checkCluster(t, slices.Concat(live, update, []string{"--pull", "--registry-config", login})...); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		got, notes := checkCluster(t, append(live, "--pull")...)
		if !strings.Contains(notes, "does not serve imagedigestmirrorsets") {
			t.Errorf("a missing API is not named: %s", notes)
		}
		if got.Namespaces[0].Resolves != nil || !strings.Contains(fmt.Sprint(got.Findings), "could not be pulled") {
			t.Errorf("without the login: %+v", got)
		}
	})

	t.Run("catalog filter serves the same cluster", func(t *testing.T) {
		out, err := outputOf(t, slices.Concat([]string{"catalog", "filter", filepath.Join(examples, "catalog-4.20"),
			"--from-cluster", "--to", t.TempDir()}, live)...)
		if err != nil || !regexp.MustCompile(`tides.v1.0.0 .*by Subscription harbor/tides; installed by ClusterExtension tides\n`).MatchString(out) {
			t.Errorf("%v\n%s", err, out)
		}
	})

	t.Run("it only lists, in pages and without copies", func(t *testing.T) {
		for _, r := range audit.Requests() {
			copies := r.Resource == "clusterserviceversions" && !strings.Contains(r.URI, "labelSelector=%21olm.copiedFrom")
			if r.Code == 403 || r.Resource != "" && (r.Verb != "list" || r.Group == "" || copies || !strings.Contains(r.URI, "limit=")) {
				t.Error(r)
			}
		}
		laterPage := regexp.MustCompile(`continue=\w`)
		if len(audit.Where(func(r testenv.Request) bool { return laterPage.MatchString(r.URI) })) == 0 {
			t.Error("no list had a second page")
		}
	})

	t.Run("a missing permission narrows the report", func(t *testing.T) {
		role := c.Get(t, "rbac.authorization.k8s.io/v1", "ClusterRole", "", "purser-cluster-check")
		rules, _, _ := unstructured.NestedSlice(role.Object, "rules")
		rules[0].(map[string]any)["resources"] = []any{"subscriptions", "operatorgroups", "catalogsources", "installplans"}
		role.Object["rules"] = rules
		if err := c.Client.Update(t.Context(), role); err != nil {
			t.Fatal(err)
		}
		var got forecast.Report
		testenv.Eventually(t, func() error {
			got, _ = checkCluster(t, slices.Concat(live, given)...)
			if !strings.Contains(fmt.Sprint(got.Findings), "may not list clusterserviceversions") {
				return fmt.Errorf("the permission is not named: %v", got.Findings)
			}
			return nil
		})
		if got.Namespaces[0].Resolves != nil || got.Operators[0].Verdict != forecast.Unknown || !reflect.DeepEqual(got.Operators[3], want.Operators[3]) {
			t.Errorf("%+v", got)
		}
	})
}
