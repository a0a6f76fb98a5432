package ccapio

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/internal/testenv"
)

func denial(lines ...string) string {
	return `admission webhook "` + Checker + `" denied the request: CRD is not compatible with CompatibilityRequirements: ` +
		attribution + strings.Join(lines, "\n"+attribution)
}

func summary(verdicts []Verdict) string {
	var parts []string
	for _, v := range verdicts {
		parts = append(parts, fmt.Sprintf("%s%q", v.Requirement, v.Findings()))
	}
	return strings.Join(parts, " ")
}

func TestParseVerdicts(t *testing.T) {
	verdicts, rest := ParseVerdicts(denial(
		"b: removed field : v1.^.spec.gates[*].type",
		"a: served versions removed : v2, v1alpha1",
		"b: removed field : v1.^.spec.gates",
		"b: a finding of a later checker\nin two lines",
		"b: removed field : v2.^.spec.gates[*].type",
		"b: removed field : v1.^.spec.gates[*]",
	), "an unrelated warning")
	want := `a["version v1alpha1 is no longer served" "version v2 is no longer served"] ` +
		`b["v1: field spec.gates is removed, with 1 below it" "v2: field spec.gates[*].type is removed" "a finding of a later checker\nin two lines"]`
	if got := summary(verdicts); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !slices.Equal(rest, []string{"an unrelated warning"}) {
		t.Errorf("the rest is %q", rest)
	}
}

func TestRecordedAnswersOfTheRealChecker(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "capi/observed-denials.json"))
	if err != nil {
		t.Fatal(err)
	}
	var recording struct {
		Cases []struct{ Body struct{ Message string } }
	}
	if err := json.Unmarshal(data, &recording); err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, c := range recording.Cases {
		verdicts, _ := ParseVerdicts(c.Body.Message)
		all = append(all, summary(verdicts))
		for _, v := range verdicts {
			if len(v.Other) > 0 {
				t.Errorf("not understood: %q", v.Other)
			}
		}
	}
	const want = `ccapio-machines.cluster.x-k8s.io["v1beta2: field spec.providerID is removed" "v1beta2: field spec.readinessGates is removed, with 2 below it"]`
	if !slices.Contains(all, want) {
		t.Errorf("no %s among %q", want, all)
	}
}

// FuzzParseVerdicts checks that each requirement is heard, whatever the order of the lines.
func FuzzParseVerdicts(f *testing.F) {
	f.Add("a: removed field : v1.^.spec.x[*].y", "a: removed field : v1.^.spec.x")
	f.Add("a: served versions removed : v1, v2", "b: removed field : .^")
	f.Add("", ": \xff\x1b[2J")
	f.Fuzz(func(t *testing.T, first, second string) {
		forward, rest := ParseVerdicts(attribution+first, attribution+second)
		backward, _ := ParseVerdicts(attribution+second, attribution+first)
		if !reflect.DeepEqual(forward, backward) {
			t.Errorf("order matters: %s, but %s", summary(forward), summary(backward))
		}
		if len(forward) == 0 || len(rest) > 0 || slices.ContainsFunc(forward, func(v Verdict) bool { return len(v.Findings()) == 0 }) {
			t.Errorf("a finding is lost: %s, %q", summary(forward), rest)
		}
	})
}
