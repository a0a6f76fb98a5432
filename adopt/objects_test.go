package adopt_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/purser/purser/adopt"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crds/migrate"
	"github.com/purser/purser/internal/testenv"
	"github.com/purser/purser/internal/testenv/standin"
)

func newBoat(t testing.TB, version, name, spec string) object {
	return testenv.Object(t, fmt.Sprintf(
		"{apiVersion: infrastructure.cluster.x-k8s.io/%s, kind: Boat, metadata: {namespace: default, name: %s}, spec: %s}",
		version, name, spec))
}

// installBoats installs a CRD whose v1 has the field a, and an object that uses it.
func (s *scene) installBoats() {
	standin.Install(s.T, s.cluster, "earlier", newCRD(s.T, boats, "v1:a"))
	standin.Install(s.T, s.cluster, "user", newBoat(s.T, "v1", "one", "{a: {inner: kept}}"))
}

// stores checks the storage version of the CRD of boats, which its record has to name too.
func (s *scene) stores(want string) {
	s.Helper()
	live := s.live(boats)
	for _, item := range live.Object["spec"].(map[string]any)["versions"].([]any) {
		if version := item.(map[string]any); version["storage"] == true {
			s.same("storage version", version["name"], want)
		}
	}
	s.same("recorded storage version", live.GetAnnotations()["adopt.purser.dev/storage-version"], want)
}

// label writes an object, and returns what the server has stored.
func (s *scene) label(u object) object {
	s.Helper()
	u = u.DeepCopy()
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"write":"n%d"}}}`, users.Add(1))
	if err := s.cluster.Client.Patch(s.Context(), u, client.RawPatch(types.MergePatchType, patch)); err != nil {
		s.Fatalf("the object is not writable: %v", err)
	}
	return u
}

func (s *scene) migrate(name string, retire ...string) {
	s.Helper()
	results, err := migrate.Run(s.Context(), s.access.Config, migrate.Options{Names: []string{name}, Retire: retire})
	if err != nil || results[0].Err != nil {
		s.Fatalf("migrate: %v, %+v", err, results)
	}
}

func convertedBy(t testing.TB, crd object, webhook *testenv.ConversionWebhook) object {
	return converted(t, crd, fmt.Sprintf("{url: %q, caBundle: %q}", webhook.URL, base64.StdEncoding.EncodeToString(webhook.CABundle)))
}

// renameField converts between v1, whose spec has a, and v2, whose spec has b.
func renameField(u object, from, to string) error {
	fields, spec := map[string]string{"v1": "a", "v2": "b"}, u.Object["spec"].(map[string]any)
	if value, ok := spec[fields[from]]; ok {
		delete(spec, fields[from])
		spec[fields[to]] = value
	}
	return nil
}

func TestStorageVersionWaitsForConversion(t *testing.T) {
	s := newScene(t)
	s.installBoats()
	both, boat := newCRD(t, boats, "v1:a", "v2:b"), newBoat(t, "v1", "one", "{}")
	held := func(report *adopt.Report, why string) {
		t.Helper()
		s.finds(report.Findings, diag.Warning, "storage-version-held", "stays v1", why)
		s.stores("v1")
		s.same("contract", s.live(boats).GetLabels()["cluster.x-k8s.io/v1beta1"], "v1")
		s.same("field", text(s.label(boat), "spec", "a", "inner"), "kept")
		if got := fmt.Sprint(report); strings.Contains(got, "migration-needed") || strings.Contains(got, "store objects as") {
			t.Errorf("the report speaks of a move: %s", got)
		}
	}
	held(s.succeed(defaults, both), "v2 lacks spec.a")
	held(s.succeed(adopt.Options{ConversionService: "default/absent"}, both), "the Service does not exist")
	held(s.succeed(defaults, both), "the Service does not exist")
	s.wrote()

	s.finds(s.refuse(defaults, unserveFirst(both.DeepCopy())).Findings, diag.Error, "storage-version-held", "stops serving v1")

	// Only a call shows that a webhook behind a URL is down: first after the CRD names it, and then in the plan.
	webhook := testenv.StartConversionWebhook(t, renameField)
	webhook.SetDown(true)
	both = convertedBy(t, both, webhook)
	held(s.succeed(defaults, both), webhook.URL)
	held(s.succeed(defaults, both), webhook.URL)
	s.wrote()

	webhook.SetDown(false)
	s.finds(s.succeed(defaults, both).Findings, diag.Warning, "migration-needed", "purser crds migrate "+boats+" --retire v1")
	s.stores("v2")

	// The webhook and v1 can go only after a migration, and v1 only after one that retires it.
	drop, last := adopt.Options{DropConversion: true}, newCRD(t, boats, "v2:b")
	s.finds(s.refuse(drop, newCRD(t, boats, "v1:a", "v2:b")).Findings, diag.Error, "conversion-needed", "spec.a", "crds migrate")
	s.finds(s.refuse(adopt.Options{ConversionService: "default/absent"}, both).Findings,
		diag.Error, "conversion-needed", "could no longer be listed", "the Service does not exist")
	s.finds(s.refuse(drop, last).Findings, diag.Error, "stored-version-dropped", "crds migrate")
	s.migrate(boats)
	s.finds(s.refuse(adopt.Options{DropConversion: true, Strict: true}, newCRD(t, boats, "v1:a", "v2:b")).Findings,
		diag.Warning, "conversion-needed", "spec.a, spec.b")
	s.finds(s.refuse(drop, last).Findings, diag.Error, "version-in-use", "1 of 1 object", "default/one", "--retire v1")
	s.migrate(boats, "v1")
	s.converge(drop, last)
	s.same("conversion", s.live(boats).Object["spec"].(map[string]any)["conversion"], "map[strategy:None]")
	standin.Install(t, s.cluster, "user", newBoat(t, "v2", "one", "{id: new}"))
	s.same("spec", s.label(newBoat(t, "v2", "one", "{}")).Object["spec"], "map[b:map[inner:kept] id:new]")
}

func TestStorageVersionMovesWhenThatIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		objects, webhook bool
		v2               string
	}{
		"no objects":             {v2: "v2:b"},
		"no field is lost":       {objects: true, v2: "v2:a b"},
		"a new webhook converts": {objects: true, webhook: true, v2: "v2:b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.succeed(defaults, newCRD(t, boats, "v1:a"))
			input := newCRD(t, boats, "v1:a", c.v2)
			if c.objects {
				standin.Install(t, s.cluster, "user", newBoat(t, "v1", "one", "{a: {inner: kept}}"))
			}
			if c.webhook {
				input = convertedBy(t, input, testenv.StartConversionWebhook(t, renameField))
				// The CRD cannot be deleted after its webhook has gone.
				t.Cleanup(func() { standin.Remove(t, s.cluster, input) })
			}
			report := s.converge(defaults, input)
			s.stores("v2")
			s.same("written", report.CRDs[0].Written, true)
			s.finds(report.Findings, diag.Warning, "migration-needed")
		})
	}
}

func unserveFirst(crd object) object {
	crd.Object["spec"].(map[string]any)["versions"].([]any)[0].(map[string]any)["served"] = false
	return crd
}

func TestAFailedTrialLeavesObjectsReadable(t *testing.T) {
	s := newScene(t)
	s.installBoats()
	webhook := testenv.StartConversionWebhook(t, renameField)
	webhook.SetDown(true)
	input := convertedBy(t, unserveFirst(newCRD(t, boats, "v1:a", "v2:b")), webhook)
	t.Cleanup(func() { standin.Remove(t, s.cluster, input) })
	report, err := adopt.Run(t.Context(), s.access.Config, s.bundle(input), defaults)
	if err == nil {
		t.Error("the run succeeded")
	}
	s.finds(report.Findings, diag.Error, "storage-version-held", "v1 is still served")
	s.same("field", text(s.label(newBoat(t, "v1", "one", "{}")), "spec", "a", "inner"), "kept")

	webhook.SetDown(false)
	s.converge(defaults, input)
	s.stores("v2")

	// The object is still stored as v1, so now the list fails, and that shows the webhook to be down.
	webhook.SetDown(true)
	defer webhook.SetDown(false)
	next := convertedBy(t, unserveFirst(newCRD(t, boats, "v1:a", "v2:b", "v3:b")), webhook)
	testenv.Eventually(t, func() error {
		report, _ = adopt.Plan(t.Context(), s.access.Config, s.bundle(next), defaults)
		if got := fmt.Sprint(report); !strings.Contains(got, "stays v2") {
			return fmt.Errorf("the storage version moves: %s", got)
		}
		return nil
	})
}

func TestANewWebhookThatStoredObjectsNeedIsTried(t *testing.T) {
	s := newScene(t)
	s.installBoats()
	s.succeed(defaults, newCRD(t, boats, "v1:a", "v2:a"))
	input := convertedBy(t, newCRD(t, boats, "v1:a", "v2:a"), testenv.StartConversionWebhook(t, nil))
	s.succeed(defaults, input)
	dead := testenv.StartConversionWebhook(t, nil)
	t.Cleanup(func() { standin.Remove(t, s.cluster, input) })
	dead.SetDown(true)
	defer dead.SetDown(false)
	report, err := adopt.Run(t.Context(), s.access.Config, s.bundle(convertedBy(t, input, dead)), defaults)
	if err == nil {
		t.Error("the run succeeded")
	}
	s.finds(report.Findings, diag.Error, "conversion-needed", "can no longer be listed", dead.URL)
}

func TestAnUnservedVersionStillPrunes(t *testing.T) {
	s := newScene(t)
	s.installBoats()
	report := s.succeed(defaults, unserveFirst(newCRD(t, boats, "v1", "v2:a")))
	s.finds(report.Findings, diag.Warning, "objects-lose-fields", "1 of 1 object would lose fields in v1", "spec.a")
}

func TestStoredObjectsAreChecked(t *testing.T) {
	s := newScene(t)
	withSpec := func(schema string) object {
		return with(t, newCRD(t, boats), "[{name: v1, served: true, storage: true, schema: {openAPIV3Schema: "+
			"{type: object, properties: {spec: {type: object, "+schema+"}}}}}]", "spec", "versions")
	}
	standin.Install(t, s.cluster, "earlier", withSpec("properties: {id: {type: string}, old: {type: string}}"))
	for i := range 260 { // more than a page
		spec := "{id: ok}"
		if i%60 == 15 {
			spec = "{id: secret-value, old: secret-value}"
		}
		standin.Install(t, s.cluster, "user", newBoat(t, "v1", fmt.Sprintf("b%03d", i), spec))
	}
	input := withSpec(`properties: {id: {type: string, maxLength: 5}}, x-kubernetes-validations: [{rule: "has(self.id)"}]`)
	report, err := adopt.Plan(t.Context(), s.access.Config, s.bundle(input), defaults)
	if err != nil {
		t.Fatal(err)
	}
	const names = "default/b015, default/b075, default/b135 and 2 more"
	s.finds(report.Findings, diag.Warning, "objects-invalid", "5 of 260 objects would be invalid", names, "spec.id")
	s.finds(report.Findings, diag.Warning, "objects-lose-fields", "5 of 260 objects would lose fields", names, "spec.old")
	s.finds(report.Findings, diag.Note, "objects-unchecked", "CEL")
	s.finds(report.Findings, diag.Warning, "schema-change", "spec.id")
	if strings.Contains(fmt.Sprint(report), "secret-value") {
		t.Errorf("the report has a value: %+v", report)
	}

	// What the live schema refuses too is not the doing of the next one.
	s.succeed(defaults, withSpec("properties: {id: {type: string, maxLength: 5}}"))
	report = s.succeed(defaults, withSpec("properties: {id: {type: string, maxLength: 5}, more: {type: string}}"))
	s.same("findings", rules(report.Findings), "[]")
}

func TestObjectsThatCannotBeListed(t *testing.T) {
	s := newScene(t)
	standin.Install(t, s.cluster, "earlier", newCRD(t, boats, "v0", "v1:a"))
	input := newCRD(t, boats, "v1:a", "v2:b")

	standin.Install(t, s.cluster, "test",
		testenv.Object(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: crds-only},
			rules: [{apiGroups: [apiextensions.k8s.io, operator.openshift.io], resources: ["*"], verbs: [get, list, create, patch]}]}`),
		testenv.Object(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: crds-only},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: crds-only}, subjects: [{kind: User, name: crds-only}]}`))
	s.access = s.cluster.User(t, "crds-only")
	testenv.Eventually(t, func() error {
		_, err := adopt.Plan(t.Context(), s.access.Config, s.bundle(input), defaults)
		return err
	})
	report := s.succeed(defaults, input)
	s.finds(report.Findings, diag.Note, "objects-unchecked", "no permission to list", "status.storedVersions alone")
	s.finds(report.Findings, diag.Warning, "storage-version-held", "objects may exist")
	s.stores("v1")
}

func TestVersionStaysWhileObjectsCannotBeRead(t *testing.T) {
	s := newScene(t)
	standin.Install(t, s.cluster, "earlier", newCRD(t, boats, "v0", "v1"))
	standin.Install(t, s.cluster, "user", newBoat(t, "v1", "one", "{}"))
	// The object is stored as v1, and the only served versions take a webhook that does not exist.
	dead := converted(t, newCRD(t, boats, "v0", "v2", "v1"), "{service: {namespace: default, name: absent}}")
	dead.Object["spec"].(map[string]any)["versions"].([]any)[2].(map[string]any)["served"] = false
	standin.Install(t, s.cluster, "earlier", dead)
	defer standin.Install(t, s.cluster, "earlier", newCRD(t, boats, "v0", "v1"))
	testenv.Eventually(t, func() error {
		report, _ := adopt.Plan(t.Context(), s.access.Config, s.bundle(newCRD(t, boats, "v1:a")), defaults)
		if !strings.Contains(fmt.Sprint(report), "conversion webhook for") {
			return fmt.Errorf("the list does not fail: %+v", report)
		}
		return nil
	})
	report := s.refuse(defaults, newCRD(t, boats, "v1:a"))
	s.finds(report.Findings, diag.Error, "request-failed", "drops v0 and v2", "could not be listed")
	s.finds(report.Findings, diag.Warning, "objects-unchecked", "schema of v1")
}

func TestRetiredConversionWebhook(t *testing.T) {
	s := newScene(t)
	live := converted(t, newCRD(t, boats, "v0", "v1"), "{service: {namespace: default, name: retired}, caBundle: "+s.certificate()+"}")
	standin.Install(t, s.cluster, "earlier", with(t, live, `"true"`, "metadata", "annotations", injector))
	input := newCRD(t, boats, "v1")
	for range 2 { // also when nothing is left to write
		s.finds(s.succeed(defaults, input).Findings, diag.Warning, "conversion-kept", "default/retired", "--drop-conversion")
	}
	report := s.converge(adopt.Options{DropConversion: true}, input)
	s.same("findings", rules(report.Findings), "[]")
	s.same("changes", report.CRDs[0].Changes,
		"[{remove conversion by Service default/retired false} {remove annotation "+injector+" false}]")
	s.same("conversion", s.live(boats).Object["spec"].(map[string]any)["conversion"], "map[strategy:None]")
	s.same("injector", s.live(boats).GetAnnotations()[injector], "")

	// A placeholder need not even be base64.
	report = s.converge(defaults, converted(t, newCRD(t, boats, "v0", "v1"), s.urlConfig("${CA}")))
	s.finds(report.Findings, diag.Note, "ca-bundle-placeholder", boats)
}
