package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv/seeded"
	"github.com/purser/purser/payload"
)

// The small world that generated payloads live in. The last gate and capability
// are tied to each other in the CVO.
var (
	worldProfiles     = []string{payload.DefaultProfile, payload.HostedProfile}
	worldSets         = []string{"Default", "TechPreviewNoUpgrade", payload.CustomFeatureSet}
	worldGates        = []string{"A", "B", "ClusterAPIMachineManagement"}
	worldCapabilities = []string{"Console", "Insights", "ClusterAPI"}
)

func subsets(names []string) [][]string {
	all := [][]string{nil}
	for _, name := range names {
		for _, subset := range all {
			all = append(all, append(slices.Clip(subset), name))
		}
	}
	return all
}

func everyConfiguration() []payload.Target {
	var all []payload.Target
	for _, profile := range worldProfiles {
		for _, set := range worldSets {
			for _, on := range subsets(worldGates) {
				if on != nil && set != payload.CustomFeatureSet {
					continue
				}
				gates := map[string]bool{}
				for _, gate := range on {
					gates[gate] = true
				}
				for _, capabilities := range subsets(worldCapabilities) {
					all = append(all, payload.Target{Profile: profile, FeatureSet: set, FeatureGates: gates, BaselineCapabilities: "None", Capabilities: capabilities})
				}
			}
		}
	}
	return all
}

func someOf(t *rapid.T, label string, names []string) []string {
	return rapid.SampledFrom(subsets(names)).Draw(t, label)
}

func drawAnnotations(t *rapid.T) string {
	var lines []string
	for _, profile := range rapid.SampledFrom(append(subsets(worldProfiles), worldProfiles, worldProfiles)).Draw(t, "profiles") {
		lines = append(lines, `include.release.openshift.io/`+profile+`: "true"`)
	}
	style := rapid.IntRange(0, 9).Draw(t, "style")
	if sets := someOf(t, "sets", worldSets); style >= 7 && sets != nil {
		lines = append(lines, fmt.Sprintf("release.openshift.io/feature-set: %q", strings.Join(sets, ",")))
	}
	if style >= 3 && style <= 7 {
		conditions := slices.Concat(someOf(t, "on", worldGates), someOf(t, "off", []string{"-A", "-B", "-" + worldGates[2]}))
		lines = append(lines, fmt.Sprintf("release.openshift.io/feature-gate: %q", strings.Join(conditions, ",")))
	}
	if rapid.Bool().Draw(t, "has capabilities") {
		lines = append(lines, fmt.Sprintf("capability.openshift.io/name: %q", strings.Join(someOf(t, "capabilities", worldCapabilities), "+")))
	}
	return strings.Join(lines, ", ")
}

// drawPayload gives variants of one Namespace and of ConfigMaps in it, each in a file of its own.
func drawPayload(t *rapid.T) *payload.Payload {
	fsys := fstest.MapFS{"release-metadata": {Data: []byte(`{"kind": "cincinnati-metadata-v0", "version": "5.0.0"}`)}}
	for _, profile := range worldProfiles {
		for _, set := range worldSets[:2] {
			var enabled []string
			for _, gate := range someOf(t, "enabled", worldGates) {
				enabled = append(enabled, "{name: "+gate+"}")
			}
			fsys["0000_00_gates_"+profile+set+".yaml"] = &fstest.MapFile{Data: fmt.Appendf(nil,
				"apiVersion: config.openshift.io/v1\nkind: FeatureGate\nspec: {featureSet: %s}\nstatus: {featureGates: [{enabled: [%s], disabled: [{name: A}, {name: B}, {name: %s}]}]}\n"+
					"metadata: {name: cluster, annotations: {include.release.openshift.io/%s: false-except-for-the-config-operator}}",
				set, strings.Join(enabled, ","), worldGates[2], profile)}
		}
	}
	var texts [][]byte
	for i := range rapid.IntRange(2, 6).Draw(t, "manifests") {
		object := rapid.SampledFrom([]string{"Namespace\nmetadata: {name: ns", "ConfigMap\nmetadata: {name: a, namespace: ns", "ConfigMap\nmetadata: {name: b, namespace: ns"}).Draw(t, "object")
		text := fmt.Appendf(nil, "apiVersion: v1\nkind: %s, annotations: {%s}}", object, drawAnnotations(t))
		if i > 0 && rapid.IntRange(0, 4).Draw(t, "repeat") == 4 {
			text = rapid.SampledFrom(texts).Draw(t, "original")
		}
		texts = append(texts, text)
		fsys[fmt.Sprintf("0000_%d0_c_%d.yaml", rapid.IntRange(1, 2).Draw(t, "level"), i)] = &fstest.MapFile{Data: text}
	}
	p, err := payload.Load(fsys, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func included(p *payload.Payload, target payload.Target) []*payload.Manifest {
	all, _ := p.Render(target)
	cluster := p.Resolve(target)
	return filter(all, func(m *payload.Manifest) bool { return cluster.Includes(m) })
}

// faultsOn returns the "rule file" of each problem that one cluster suffers.
func faultsOn(p *payload.Payload, target payload.Target) []string {
	var problems []string
	selected := included(p, target)
	for i, m := range selected {
		if slices.ContainsFunc(selected[:i], func(earlier *payload.Manifest) bool { return earlier.ID == m.ID }) {
			problems = append(problems, "duplicate-object "+m.File)
		}
		all, _ := p.Render(target)
		isNamespace := func(m *payload.Manifest) bool { return m.ID.Kind == "Namespace" }
		inTime := func(other *payload.Manifest) bool { return isNamespace(other) && other.Level <= m.Level }
		if !isNamespace(m) && slices.ContainsFunc(all, isNamespace) && !slices.ContainsFunc(selected, inTime) {
			problems = append(problems, "missing-dependency "+m.File)
		}
		namespaces := filter(selected, isNamespace)
		canComeFirst := func(other *payload.Manifest) bool { return other.Level != m.Level || other.File < m.File }
		if !isNamespace(m) && len(namespaces) > 0 && !slices.ContainsFunc(namespaces, canComeFirst) {
			problems = append(problems, "apply-order "+m.File)
		}
	}
	return problems
}

func targetOf(w *diag.Witness) payload.Target {
	return payload.Target{Profile: w.Profile, FeatureSet: w.FeatureSet, FeatureGates: w.FeatureGates, BaselineCapabilities: w.BaselineCapabilities, Capabilities: w.Capabilities}
}

func TestCheckEqualsBruteForce(t *testing.T) {
	configurations, fired := everyConfiguration(), map[string]int{}
	seeded.Check(t, 300, func(t *rapid.T) {
		p := drawPayload(t)
		want := map[string]bool{}
		all, _ := p.Render(payload.Target{})
		for _, m := range filter(all, func(m *payload.Manifest) bool { return m.ID.Kind != "FeatureGate" }) {
			want["never-selected "+m.File] = true
		}
		for _, target := range configurations {
			for _, m := range included(p, target) {
				delete(want, "never-selected "+m.File)
			}
			for _, problem := range faultsOn(p, target) {
				want[problem] = true
			}
		}
		got := map[string]bool{}
		for _, f := range Check(p, Options{}) {
			if f.Rule == "layout" || f.Rule == "bad-annotation" {
				continue
			}
			key := f.Rule + " " + f.File
			got[key] = true
			fired[f.Rule]++
			if f.Rule != "never-selected" && !slices.Contains(faultsOn(p, targetOf(f.Witness)), key) {
				t.Fatalf("%s: the witness %v does not show it", key, f.Witness.Flags())
			}
			// The other victims of a missing Namespace are among the related locations.
			for _, m := range all {
				if isAboutOrder(f) && m.ID.Kind == "ConfigMap" && slices.Contains(f.Related, m.Pos) {
					got[f.Rule+" "+m.File] = true
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("check: %v\nbrute force: %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
		}
	})
	if len(fired) != 4 {
		t.Errorf("the payloads should show all four rules, but show %v", fired)
	}
}

// updateFaultsOn returns what one cluster suffers in the update, by the CVO's own steps.
func updateFaultsOn(before, after *payload.Payload, target payload.Target) (orphans []string, implicit bool) {
	running := included(before, target)
	all, _ := after.Render(target)
	target.ImplicitCapabilities = (&payload.Selection{Cluster: after.Resolve(target), All: all}).Implicit(running)
	next := included(after, target)
	for _, m := range running {
		if !slices.ContainsFunc(next, func(n *payload.Manifest) bool { return n.ID == m.ID }) {
			orphans = append(orphans, m.ID.String())
		}
	}
	return orphans, target.ImplicitCapabilities != nil
}

func TestDiffEqualsBruteForce(t *testing.T) {
	configurations := everyConfiguration()
	seeded.Check(t, 200, func(t *rapid.T) {
		before, after := drawPayload(t), drawPayload(t)
		if slices.ContainsFunc(Check(before, Options{}), func(f diag.Finding) bool { return f.Rule == "duplicate-object" }) {
			return // which copy the CVO compares with is then undefined
		}
		want, got := map[string]bool{}, map[string]bool{}
		for _, target := range configurations {
			orphans, _ := updateFaultsOn(before, after, target)
			for _, id := range orphans {
				want[id] = true
			}
		}
		_, findings := Diff(before, after, payload.Target{})
		for _, f := range findings {
			orphans, implicit := updateFaultsOn(before, after, targetOf(f.Witness))
			if f.Rule == "orphaned-object" {
				got[f.Object] = true
			}
			if f.Rule == "orphaned-object" && !slices.Contains(orphans, f.Object) || f.Rule == "implicit-capability" && !implicit {
				t.Fatalf("%s: the witness %v does not show it", f.Message, f.Witness.Flags())
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("diff: %v\nbrute force: %v", got, want)
		}
		if summary, findings := Diff(after, after, payload.Target{}); len(findings)+len(summary.Components) > 0 {
			t.Fatalf("a payload differs from itself: %+v %+v", summary, findings)
		}
	})
}
