package conformance

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	configv1 "github.com/openshift/api/config/v1"
	upstream "github.com/openshift/library-go/pkg/manifest"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/purser/purser/internal/testenv/seeded"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

var (
	profiles    = []string{payload.DefaultProfile, payload.HostedProfile}
	featureSets = []string{"Default", "TechPreviewNoUpgrade", "DevPreviewNoUpgrade", "CustomNoUpgrade", "OKD"}
	// These need no gate, so upstream's known capabilities are the same for every cluster.
	capabilities = []string{"Console", "Insights", "baremetal"}
	objects      = []manifest.ID{
		{Kind: "ConfigMap", Namespace: "a", Name: "x"},
		{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: "x"},
		{Group: "config.openshift.io", Kind: "FeatureGate", Name: "x"},
	}
)

// list draws up to three items, mostly good ones, and joins them.
func list(separator string, good []string, bad ...string) *rapid.Generator[any] {
	items := rapid.SliceOfN(rapid.SampledFrom(slices.Concat(good, good, good, bad)), 0, 3)
	return rapid.Map(items, func(items []string) any { return strings.Join(items, separator) })
}

func drawAnnotations(t *rapid.T) map[string]any {
	flag := rapid.SampledFrom([]any{"true", "true", "true", "true", "true", "true", "false", "True", "", nil, true, 1})
	values := map[string]*rapid.Generator[any]{
		"include.release.openshift.io/" + profiles[0]: flag,
		"include.release.openshift.io/" + profiles[1]: flag,
		"exclude.release.openshift.io/hosted":         flag,
		"exclude.release.openshift.io/":               flag,
		"release.openshift.io/feature-set":            list(",", featureSets, " OKD", "", "LatencySensitive", "default"),
		"release.openshift.io/feature-gate":           list(",", []string{"A", "-A", "B", "-B"}, " A", "- A", "", "-", "--A"),
		"release.openshift.io/major-version":          list(",", []string{"4", "5", "-4", "-5"}, " 5", "+5", "05", "five", "", "-", "--5"),
		"capability.openshift.io/name":                list("+", capabilities, " Console", "console", "", "Console,Insights"),
	}
	annotations := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if rare := rapid.IntRange(0, 3).Draw(t, "has "+key) == 3; rare != strings.HasPrefix(key, "include") {
			annotations[key] = values[key].Draw(t, key)
		}
	}
	return annotations
}

func drawTarget(t *rapid.T) payload.Target {
	override := rapid.Custom(func(t *rapid.T) payload.Override {
		id := rapid.SampledFrom(objects).Draw(t, "overridden")
		id.Namespace = rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "namespace")
		return payload.Override{ID: id, Unmanaged: rapid.Bool().Draw(t, "unmanaged")}
	})
	return payload.Target{
		Profile:              rapid.SampledFrom(profiles).Draw(t, "profile"),
		FeatureSet:           rapid.SampledFrom(featureSets).Draw(t, "feature set"),
		ReportedGates:        map[string]bool{"A": rapid.Bool().Draw(t, "A"), "B": rapid.Bool().Draw(t, "B")},
		BaselineCapabilities: "None",
		Capabilities:         rapid.SliceOf(rapid.SampledFrom(capabilities)).Draw(t, "capabilities"),
		ExcludeID:            rapid.SampledFrom([]string{"", "hosted"}).Draw(t, "exclude id"),
		MajorVersion:         rapid.Uint64Range(4, 6).Draw(t, "major version"),
		Overrides:            rapid.SliceOfN(override, 0, 2).Draw(t, "overrides"),
	}
}

func upstreamIncludes(t *rapid.T, text []byte, target payload.Target) error {
	parsed, err := upstream.ParseManifests(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	status := &configv1.ClusterVersionCapabilitiesStatus{KnownCapabilities: configv1.KnownClusterVersionCapabilities}
	for _, name := range target.Capabilities {
		status.EnabledCapabilities = append(status.EnabledCapabilities, configv1.ClusterVersionCapability(name))
	}
	var overrides []configv1.ComponentOverride
	for _, o := range target.Overrides {
		overrides = append(overrides, configv1.ComponentOverride{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Unmanaged: o.Unmanaged})
	}
	gates := sets.New[string]()
	for gate, enabled := range target.ReportedGates {
		if enabled {
			gates.Insert(gate)
		}
	}
	return parsed[0].Include(&target.ExcludeID, &target.FeatureSet, &target.Profile, status, overrides, gates, &target.MajorVersion)
}

func TestSelectionAgreesWithLibraryGo(t *testing.T) {
	outcomes := map[payload.Rule]int{}
	seeded.Check(t, 20000, func(t *rapid.T) {
		id, target := rapid.SampledFrom(objects).Draw(t, "object"), drawTarget(t)
		text, err := json.Marshal(map[string]any{
			"apiVersion": strings.TrimPrefix(id.Group+"/v1", "/"), "kind": id.Kind,
			"metadata": map[string]any{"name": id.Name, "namespace": id.Namespace, "annotations": drawAnnotations(t)},
		})
		if err != nil {
			t.Fatal(err)
		}
		p, err := payload.Load(fstest.MapFS{"object.json": {Data: text}}, payload.Options{})
		if err != nil {
			t.Fatal(err)
		}
		ours, err := p.Select(target)
		if err != nil {
			t.Fatal(err)
		}
		verdicts := ours.Cluster.Explain(ours.All[0])
		if theirs := upstreamIncludes(t, text, target); (theirs == nil) != (len(ours.Included) == 1) {
			t.Fatalf("%s\nlibrary-go: %v\npurser: %v", text, theirs, verdicts)
		}
		var deciding payload.Rule
		if at := slices.IndexFunc(verdicts, func(v payload.Verdict) bool { return !v.Passed }); at >= 0 {
			deciding = verdicts[at].Rule
		}
		outcomes[deciding]++
	})
	if len(outcomes) != 10 {
		t.Errorf("the cases should show inclusion, and exclusion by each of the nine rules, but show %v", outcomes)
	}
}
