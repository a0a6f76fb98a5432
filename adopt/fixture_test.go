package adopt_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

func TestMain(m *testing.M) {
	code := m.Run()
	testenv.StopCommonCluster()
	os.Exit(code)
}

type object = *unstructured.Unstructured

const (
	machines = "machines.cluster.x-k8s.io"
	clusters = "clusters.cluster.x-k8s.io"
	boats    = "boats.infrastructure.cluster.x-k8s.io"
	ipam     = "ipaddresses.ipam.cluster.x-k8s.io"
)

// newCRD returns a small CRD. Its last version is the stored one. Each is
// written as its name and, after a colon, the fields of its spec.
func newCRD(t testing.TB, name string, versions ...string) object {
	plural, group, _ := strings.Cut(name, ".")
	var list []string
	for i, version := range versions {
		version, fields, _ := strings.Cut(version, ":")
		properties := []string{"id: {type: string}"}
		for field := range strings.FieldsSeq(fields) {
			properties = append(properties, field+": {type: object, properties: {inner: {type: string}}}")
		}
		list = append(list, fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}",
			version, i == len(versions)-1, strings.Join(properties, ", ")))
	}
	kind := strings.ToUpper(plural[:1]) + strings.TrimSuffix(plural[1:], "s")
	return testenv.Object(t, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
		spec: {group: %s, scope: Namespaced, names: {plural: %s, kind: %s}, versions: [%s]}}`, name, group, plural, kind, strings.Join(list, ", ")))
}

// with returns a copy of u with a value, in YAML, at a path.
func with(t testing.TB, u object, value string, path ...string) object {
	u = u.DeepCopy()
	if err := unstructured.SetNestedField(u.Object, testenv.Object(t, "{kind: X, v: "+value+"}").Object["v"], path...); err != nil {
		t.Fatal(err)
	}
	return u
}

func text(u object, path ...string) string {
	value, _, _ := unstructured.NestedString(u.Object, path...)
	return value
}

// scene is one test's use of a cluster. The ClusterAPI object is a singleton,
// so the tests on the common cluster take turns, and each removes its CRDs.
type scene struct {
	*testing.T
	cluster *testenv.Cluster
	access  testenv.Access
	audit   *testenv.Audit
}

var users atomic.Int32

func newScene(t *testing.T) *scene {
	s := sceneOn(t, testenv.CommonCluster(t))
	t.Cleanup(func() {
		var leftovers []object
		for _, name := range []string{machines, clusters, boats, ipam} {
			leftovers = append(leftovers, newCRD(t, name))
		}
		standin.Remove(t, s.cluster, append(leftovers, newWebhooks(t, ""))...)
	})
	return s
}

func sceneOn(t *testing.T, cluster *testenv.Cluster) *scene {
	user := fmt.Sprint("adopter", users.Add(1))
	return &scene{t, cluster, cluster.User(t, user, "system:masters"), cluster.Audit(t, user)}
}

func (s *scene) operator(mode standin.Mode, shipped ...object) *standin.Operator {
	return standin.Start(s.T, s.cluster, mode, shipped...)
}

func (s *scene) live(name string) object {
	return s.cluster.Get(s.T, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
}

func (s *scene) bundle(objects ...object) *adopt.Bundle {
	s.Helper()
	var all []runtime.Object
	for _, u := range objects {
		all = append(all, u)
	}
	bundle, err := adopt.NewBundle(all...)
	if err != nil {
		s.Fatal(err)
	}
	return bundle
}

// run adopts, with the audit log reset.
func (s *scene) run(options adopt.Options, objects ...object) (*adopt.Report, error) {
	s.Helper()
	s.audit.Reset()
	options.Hints = map[string]string{"Force": "--force", "AdoptIPAM": "--adopt-ipam", "CCAPIO": "--ccapio",
		"KeepCompatible": "--keep-compatible", "DropConversion": "--drop-conversion"}
	options.Settle = cmp.Or(options.Settle, time.Nanosecond)
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	return adopt.Run(s.Context(), s.access.Config, s.bundle(objects...), options)
}

func (s *scene) succeed(options adopt.Options, objects ...object) *adopt.Report {
	s.Helper()
	report, err := s.run(options, objects...)
	if err != nil {
		s.Fatalf("the adoption failed: %v", err)
	}
	return report
}

// converge adopts, and checks that a rerun has nothing to write.
func (s *scene) converge(options adopt.Options, objects ...object) *adopt.Report {
	s.Helper()
	report := s.succeed(options, objects...)
	s.succeed(options, objects...)
	if tried := s.audit.Where(testenv.Request.Mutating); len(tried) > 0 {
		s.Errorf("an unchanged rerun sent %v", tried)
	}
	return report
}

func (s *scene) fail(options adopt.Options, objects ...object) *adopt.Report {
	s.Helper()
	report, err := s.run(options, objects...)
	if err == nil || report == nil {
		s.Fatalf("got report %+v and error %v, want both", report, err)
	}
	return report
}

// refuse checks that an adoption fails without a write.
func (s *scene) refuse(options adopt.Options, objects ...object) *adopt.Report {
	s.Helper()
	report := s.fail(options, objects...)
	s.wrote()
	return report
}

// wrote checks the names of the objects that the last run wrote, in any order.
func (s *scene) wrote(want ...string) {
	s.Helper()
	var got []string
	for _, w := range s.audit.Writes() {
		got = append(got, w.Name)
	}
	s.same("writes", slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want)))
}

func (s *scene) same(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// finds checks that a finding has the severity and rule, and all the parts in its message or remedy.
func (s *scene) finds(findings []diag.Finding, severity diag.Severity, rule string, parts ...string) {
	s.Helper()
	if !slices.ContainsFunc(findings, func(f diag.Finding) bool {
		return f.Severity == severity && f.Rule == rule &&
			!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(f.Message+"\n"+f.Remedy, part) })
	}) {
		s.Errorf("no %s %s with %q among %+v", severity, rule, parts, findings)
	}
}

func rules(findings []diag.Finding) []string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

func actions(steps []adopt.Step) map[adopt.Action]int {
	counts := map[adopt.Action]int{}
	for _, step := range steps {
		counts[step.Action]++
	}
	return counts
}

// certificate returns some real certificate, as a caBundle.
func (s *scene) certificate() string {
	return base64.StdEncoding.EncodeToString(s.access.Config.CAData)
}

// newWebhooks returns a configuration whose one webhook, which cannot be reached, guards a resource.
func newWebhooks(t testing.TB, resource string) object {
	plural, group, _ := strings.Cut(resource, ".")
	return testenv.Object(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: adopter}
webhooks:
- name: guard.adopter.test
  clientConfig: {service: {namespace: default, name: absent}, caBundle: Cg==}
  rules: [{apiGroups: [%q], apiVersions: ["*"], resources: [%q], operations: [CREATE]}]
  admissionReviewVersions: [v1]
  sideEffects: None`, group, plural))
}

// hasField returns an error unless the spec of the live CRD has the field, or lacks it, as wanted.
func (s *scene) hasField(name, field string, want bool) error {
	if got := strings.Contains(fmt.Sprint(s.live(name).Object["spec"]), field+":map[properties:map[inner"); got != want {
		return fmt.Errorf("%s has field %s: %t", name, field, got)
	}
	return nil
}
