package lint

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/payload"
)

// gatedNamespace has a variant of one Namespace for each list of gates, and one user of it.
func gatedNamespace(t *testing.T, gates []string) *payload.Payload {
	t.Helper()
	const profile = `include.release.openshift.io/self-managed-high-availability: "true"`
	files := fstest.MapFS{"0000_50_a_user.yaml": {Data: []byte(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: gated, annotations: {` + profile + `}}}`)}}
	for i, list := range gates {
		files[fmt.Sprintf("0000_%d_b_%d.yaml", 10+i%2*60, i)] = &fstest.MapFile{Data: fmt.Appendf(nil,
			`{apiVersion: v1, kind: Namespace, metadata: {name: gated, annotations: {%s, release.openshift.io/feature-gate: %q}}}`,
			profile, list)}
	}
	p, err := payload.Load(files, payload.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func gaveUp(findings []diag.Finding) bool {
	return slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Rule == searchLimit.ID })
}

func TestUnrelatedGatesAreNotTriedInEveryCombination(t *testing.T) {
	var gates []string
	for i := range 60 {
		gates = append(gates, fmt.Sprintf("-A%d,-B%[1]d", i))
	}
	// These four leave no cluster without the Namespace, which shows only after the others are settled.
	p := gatedNamespace(t, append(gates, "-X,-Y", "X,-Y", "-X,Y", "X,Y"))
	if _, findings := Diff(p, p, payload.Target{}); len(findings) > 0 {
		t.Errorf("diff: %v", findings)
	}
	if gaveUp(Check(p, Options{})) {
		t.Error("check gave up")
	}
}

// To lack the Namespace, a cluster would have to seat eleven pigeons in ten holes.
func TestASearchPastItsLimitIsReported(t *testing.T) {
	var gates []string
	for pigeon := range 11 {
		var unseated []string
		for hole := range 10 {
			unseated = append(unseated, fmt.Sprintf("-P%dH%d", pigeon, hole))
			for other := range pigeon {
				gates = append(gates, fmt.Sprintf("P%dH%d,P%dH%[2]d", pigeon, hole, other))
			}
		}
		gates = append(gates, strings.Join(unseated, ","))
	}
	if !gaveUp(Check(gatedNamespace(t, gates), Options{})) {
		t.Error("check does not say that it gave up")
	}
}

func TestTheFilesOfAPayloadShareOneLimit(t *testing.T) {
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nx: &x " + strings.Repeat("x", 1<<20) + "\nz: [*x, *x, *x, *x, *x, *x]\n"
	files := fstest.MapFS{}
	for i := range 3 {
		files[fmt.Sprint(i, ".yaml")] = &fstest.MapFile{Data: []byte(text)}
		if _, err := payload.Load(files, payload.Options{}); (err != nil) != (i == 2) {
			t.Errorf("%d files: %v", i+1, err)
		}
	}
}
