package payload_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

func ExamplePayload_Select() {
	p, err := payload.Load(os.DirFS("../examples/payload"), payload.Options{})
	if err != nil {
		panic(err)
	}
	selection, err := p.Select(payload.Target{Profile: payload.HostedProfile})
	if err != nil {
		panic(err)
	}
	for _, m := range selection.Included {
		fmt.Println(m.Level, m.ID)
	}
	// Output:
	// 30 Namespace openshift-harbour
	// 30 ClusterRoleBinding.rbac.authorization.k8s.io harbour-operator
	// 30 Deployment.apps openshift-harbour/harbour-operator
	// 30 NetworkPolicy.networking.k8s.io openshift-harbour/default-deny
}

const standalone = `include.release.openshift.io/self-managed-high-availability: "true"`

func configMap(name string, annotations ...string) string {
	return fmt.Sprintf("---\nkind: ConfigMap\nmetadata: {name: %s, annotations: {%s}}\n", name, strings.Join(append(annotations, standalone), ", "))
}

func load(t *testing.T, files map[string]string) *payload.Payload {
	t.Helper()
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	p, err := payload.Load(fsys, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func selection(t *testing.T, p *payload.Payload, target payload.Target) *payload.Selection {
	t.Helper()
	s, err := p.Select(target)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func names(manifests []*payload.Manifest) string {
	var all []string
	for _, m := range manifests {
		all = append(all, m.ID.Name)
	}
	return strings.Join(all, " ")
}

func capabilityCRD(featureSet, enum string) string {
	return `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "clusterversions.config.openshift.io",
	"annotations": {"release.openshift.io/feature-set": "` + featureSet + `"}}, "spec": {"versions": [{"schema": {"openAPIV3Schema": {"properties": {"spec":
	{"properties": {"capabilities": {"properties": {"baselineCapabilitySet": {"enum": ["None", "v9.1", "vCurrent"]},
	"additionalEnabledCapabilities": {"items": {"enum": [` + enum + `]}}}}}}}}}}]}}`
}

func TestNamesComeFromANewerPayload(t *testing.T) {
	p := load(t, map[string]string{
		"0000_00_a_default.json": capabilityCRD("Default", `"Console", "Teleport"`),
		"0000_00_a_preview.json": capabilityCRD("NextPreview", `"Console", "Teleport", "Warp"`),
		// As in 2024, only the spec tells the feature set.
		"0000_00_a_gates.yaml": `{apiVersion: config.openshift.io/v1, kind: FeatureGate, spec: {featureSet: NextPreview},
  metadata: {name: cluster, annotations: {include.release.openshift.io/self-managed-high-availability: false-except-for-the-config-operator}},
  status: {featureGates: [{enabled: [{name: Hover}]}]}}`,
		"0000_10_a_users.yaml": configMap("teleport", "capability.openshift.io/name: Teleport") + configMap("warp", "capability.openshift.io/name: Warp") +
			configMap("hover", "release.openshift.io/feature-gate: Hover") + configMap("next", "release.openshift.io/feature-set: NextPreview"),
	})
	for want, target := range map[string]payload.Target{
		"teleport":                 {},
		"teleport warp hover next": {FeatureSet: "NextPreview"},
		"warp hover next":          {FeatureSet: "NextPreview", BaselineCapabilities: "None", Capabilities: []string{"Warp"}},
	} {
		if got := names(selection(t, p, target).Included); got != want {
			t.Errorf("%+v: got %q, want %q", target, got, want)
		}
	}
	if _, err := p.Select(payload.Target{BaselineCapabilities: "v9.1"}); err == nil || !strings.Contains(err.Error(), "only its CVO knows the members") {
		t.Errorf("a set whose members we cannot know: %v", err)
	}
}

func TestImplicitCapabilities(t *testing.T) {
	target := payload.Target{BaselineCapabilities: "None"}
	running := selection(t, load(t, map[string]string{"a.yaml": configMap("kept") + configMap("idle", "capability.openshift.io/name: Build")}), target)
	next := selection(t, load(t, map[string]string{"a.yaml": configMap("kept", "capability.openshift.io/name: Console") +
		configMap("idle", "capability.openshift.io/name: Build+Storage") + configMap("new", "capability.openshift.io/name: Insights")}), target)
	if got := next.Implicit(running.Included); !slices.Equal(got, []string{"Console"}) {
		t.Errorf("got %v, want only the capability that a running object gains", got)
	}
}

func TestFeatureGateEntryIsChosenByVersion(t *testing.T) {
	const two = `status: {featureGates: [{version: 5.1.0, enabled: [{name: New}]}, {version: 5.0.0, enabled: [{name: Old}]}]}`
	for _, tt := range []struct{ body, version, want string }{
		{two, "5.0.0", "Default map[Old:true]"},
		{two, "5.2.0", "Default map[]"},
		{`status: {featureGates: [{enabled: [{name: A}], disabled: [{name: B}]}]}`, "5.0.0", "Default map[A:true B:false]"},
		{`spec: {featureSet: CustomNoUpgrade, customNoUpgrade: {enabled: [A], disabled: [B]}}`, "5.0.0", "CustomNoUpgrade map[A:true B:false]"},
	} {
		file, err := manifest.Read("f", strings.NewReader("kind: FeatureGate\nmetadata: {name: cluster}\n"+tt.body))
		if err != nil {
			t.Fatal(err)
		}
		var target payload.Target
		err = target.UseFeatureGate(file.Manifests[0], tt.version)
		if got := fmt.Sprint(target.FeatureSet, " ", target.ReportedGates); err != nil || got != tt.want {
			t.Errorf("%s for %s: got %s, %v; want %s", tt.body, tt.version, got, err, tt.want)
		}
	}
}
