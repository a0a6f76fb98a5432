package rehearsal

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/lint"
	"github.com/purser/purser/internal/testenv/seeded"
	"github.com/purser/purser/payload"
)

// drawFiles deals out two Namespaces, a CRD, their users and perhaps a Job among levels and components.
func drawFiles(t *rapid.T) (all files, providers []string) {
	providers = []string{namespace("@-a"), namespace("@-b"), crd("")}
	manifests := slices.Concat(providers, rapid.SliceOfNDistinct(rapid.SampledFrom([]string{
		configMap("@-a/c", ""), configMap("@-b/c", ""), configMap("@-b/d", ""), thing(""),
		object("batch/v1", "Job", "default/@", "spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: example.invalid/c}]}}}"),
	}), 1, 4, rapid.ID).Draw(t, "users"))
	all = files{}
	for i, text := range rapid.Permutation(manifests).Draw(t, "order") {
		// The last form is a name that does not fit.
		form := rapid.SampledFrom([]string{"10_x_%d", "10_y_%d", "10_x_%d", "10_y_%d", "50_x_%d", "50_y_%d", "10_xx%d"}).Draw(t, "file")
		all[fmt.Sprintf(form, i)] = text
	}
	return all, providers
}

// stalls returns the location of each late object that an error on order names first.
func stalls(findings []diag.Finding, rules ...string) map[string]bool {
	late := map[string]bool{}
	for _, f := range findings {
		if f.Severity == diag.Error && slices.Contains(rules, f.Rule) {
			late[f.Related[0].File] = true
		}
	}
	return late
}

func TestOrderRulesAgreeWithRehearsal(t *testing.T) {
	verdicts := map[string]int{}
	seeded.Check(t, 40, func(r *rapid.T) {
		unique := uniqueName()
		manifests, providers := drawFiles(r)
		after := manifests.load(r, "4.21.0", unique)
		var before *Release
		predicted := stalls(lint.Check(after.Payload, lint.Options{}), "apply-order")
		if rapid.Bool().Draw(r, "update") {
			old := files{"00_old_0": namespace("@-old")}
			for i, text := range rapid.SliceOfNDistinct(rapid.SampledFrom(providers), 0, 2, rapid.ID).Draw(r, "old") {
				old[fmt.Sprint("10_old_", i)] = text
			}
			before = old.load(r, "4.20.0", unique)
			_, findings := lint.Diff(before.Payload, after.Payload, payload.Target{})
			predicted = stalls(findings, "missing-dependency")
		}
		c, err := play(t, before, after)
		if err != nil {
			r.Fatal(err)
		}
		seen := stalls(c.findings, stalled.ID)
		if diag.Count(c.findings, diag.Error) != len(seen) || fmt.Sprint(seen) != fmt.Sprint(predicted) {
			r.Fatalf("the rules find %v late, and the rehearsal %v\nfiles: %q\nfindings: %v", predicted, seen, manifests, c.findings)
		}
		verdicts[fmt.Sprint(before != nil, len(seen) > 0)]++
	})
	if len(verdicts) != 4 {
		t.Errorf("installs and updates should each both pass and stall, but the counts are %v", verdicts)
	}
}
