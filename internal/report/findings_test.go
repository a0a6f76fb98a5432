package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/purser/purser/diag"
)

const hostile = "a\"b\n\x1b[31m\u202e{{x}} <i> | [l](u)"

func hostileFindings() *Findings {
	return &Findings{
		Command: "purser test", Version: "v1", Rules: []diag.Rule{{ID: "r", Doc: "Doc."}, {ID: "quiet", Doc: "Doc."}},
		List: []diag.Finding{{
			Rule: "r", Severity: diag.Error, Pos: diag.Pos{File: "a b#é.yaml", Line: 3}, Object: hostile, Message: hostile, Remedy: hostile,
			Witness: &diag.Witness{Profile: "it's; ls", FeatureSet: "Default"},
		}},
	}
}

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var buf bytes.Buffer
	if err := write(&buf); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(buf.String(), "\x1b") {
		t.Errorf("an escape code got through: %q", buf.String())
	}
	return buf.String()
}

func TestTextStaysText(t *testing.T) {
	got := render(t, func(w io.Writer) error { return hostileFindings().WriteText(w, false) })
	const clean = `a"b\n\x1b[31m\u202e{{x}} <i> | [l](u)`
	want := "a b#é.yaml:3: error: " + clean + " [r]\n    remedy: " + clean + "\n    witness: --profile 'it'\\''s; ls' --feature-set Default\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestMarkdownStaysText(t *testing.T) {
	if got := render(t, hostileFindings().WriteMarkdown); !strings.Contains(got, `\<i\> \| \[l\](u)`) {
		t.Errorf("got:\n%s", got)
	}
}

func TestJSONKeepsTheValue(t *testing.T) {
	var got struct{ Findings []diag.Finding }
	if err := json.Unmarshal([]byte(render(t, hostileFindings().WriteJSON)), &got); err != nil || got.Findings[0].Message != hostile || got.Findings[0].Line != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
	if got := render(t, new(Findings).WriteJSON); got != "{\n  \"findings\": []\n}\n" {
		t.Errorf("no findings give %q", got)
	}
}

func TestSARIF(t *testing.T) {
	text := render(t, hostileFindings().WriteSARIF)
	for _, want := range []string{`"version": "2.1.0"`, `"ruleId": "r"`, `"level": "error"`, `"uri": "a%20b%23%C3%A9.yaml"`, `"startLine": 3`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in:\n%s", want, text)
		}
	}
	if again := render(t, hostileFindings().WriteSARIF); again != text || !json.Valid([]byte(text)) {
		t.Error("the report is not JSON, or differs from run to run")
	}
}

func TestJUnitFailsWhatFailsTheRun(t *testing.T) {
	for strict, failures := range map[bool]int{false: 1, true: 2} {
		f := hostileFindings()
		f.Strict, f.List = strict, append(f.List, diag.Finding{Rule: "r", Severity: diag.Warning})
		var got junitSuites
		if err := xml.Unmarshal([]byte(render(t, f.WriteJUnit)), &got); err != nil || got.Suite.Tests != 3 || got.Suite.Failures != failures {
			t.Errorf("strict %v: got %+v, %v", strict, got, err)
		}
	}
}

func TestBaselineMatchesRuleAndObjectUpToItsSeverity(t *testing.T) {
	accepted := diag.Finding{Rule: "r", Object: "o", Severity: diag.Warning, Pos: diag.Pos{File: "a", Line: 1}}
	moved, other, worse := accepted, accepted, accepted
	moved.Pos, other.Object, worse.Severity = diag.Pos{File: "b", Line: 9}, "p", diag.Error
	left := NewBaseline([]diag.Finding{accepted}).Filter([]diag.Finding{moved, other, worse})
	if len(left) != 2 || left[0].Object != "p" || left[1].Severity != diag.Error {
		t.Errorf("left %+v", left)
	}
}
