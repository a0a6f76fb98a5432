package check_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/payload"
	"github.com/purser/purser/payload/check"
)

func object(apiVersion, kind, name, annotations, rest string) string {
	const form = "---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s: 'true', %s}}\n%s\n"
	return fmt.Sprintf(form, apiVersion, kind, name, "include.release.openshift.io/"+payload.DefaultProfile, annotations, rest)
}

func configMap(name, annotations string) string {
	return object("v1", "ConfigMap", name+", namespace: demo", annotations, "")
}

// directory takes names and contents in turn.
func directory(files ...string) fstest.MapFS {
	dir := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		dir[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return dir
}

func review(t *testing.T, base, overlay fstest.MapFS) *check.Report {
	t.Helper()
	release := directory("0000_10_other_a.yaml", object("v1", "Namespace", "demo", "capability.openshift.io/name: Console", ""))
	p, err := payload.Load(release, payload.Options{Component: "demo", OverlayPath: "m", Base: base, Overlay: overlay})
	if err != nil {
		t.Fatal(err)
	}
	report, err := check.Review(p, check.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestReviewReportsOnlyWhatIsNew(t *testing.T) {
	const console = "capability.openshift.io/name: Console"
	a, b, fine := configMap("a", ""), configMap("b", ""), configMap("fine", console)
	typo := func(name string) string { return configMap(name, console+", release.openshift.io/create-only: 'ture'") }
	for name, c := range map[string]struct {
		base, overlay fstest.MapFS
		want          string
	}{
		"an old problem":             {directory("x.yaml", a), directory("x.yaml", a), ""},
		"victims reordered":          {directory("x.yaml", a+b), directory("x.yaml", b+a), ""},
		"victims split across files": {directory("x.yaml", a+b), directory("y.yaml", a, "z.yaml", b), ""},
		"one victim fixed":           {directory("x.yaml", a+b), directory("x.yaml", configMap("a", console)+b), "implicit-capability"},
		"a victim in the same file":  {directory("x.yaml", a), directory("x.yaml", a+b), "missing-dependency"},
		"a victim in another file":   {directory("x.yaml", a), directory("x.yaml", a, "y.yaml", b), "missing-dependency"},
		"a typo moved":               {directory("x.yaml", typo("a")), directory("y.yaml", fine+typo("a")), ""},
		"a typo copied":              {directory("x.yaml", typo("a")), directory("x.yaml", typo("a")+typo("b")), "bad-annotation"},
		"a third copy": {
			directory("x.yaml", fine, "y.yaml", fine), directory("x.yaml", fine, "y.yaml", fine, "z.yaml", fine), "duplicate-object",
		},
		"copies that now diverge": {
			directory("x.yaml", fine+"data: {k: a}", "y.yaml", fine+"data: {k: a}"),
			directory("x.yaml", fine+"data: {k: a}", "y.yaml", fine+"data: {k: b}"), "duplicate-object",
		},
	} {
		var rules []string
		for _, f := range review(t, c.base, c.overlay).Findings {
			if f.Severity != diag.Note {
				rules = append(rules, f.Rule)
			}
		}
		if got := strings.Join(rules, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSecretValuesAreNeverReported(t *testing.T) {
	secret := func(value string) string {
		return object("v1", "Secret", "s, namespace: demo", "", "stringData: {password: "+value+"}\ndata: {key: "+value+"}")
	}
	report := review(t, directory("x.yaml", secret("c2VjcmV0b2xk")), directory("x.yaml", secret("c2VjcmV0bmV3"), "y.yaml", secret("c2VjcmV0dHdv")))
	text, err := json.Marshal(report)
	if err != nil || strings.Contains(string(text), "c2VjcmV0") || !strings.Contains(string(text), "data.key") || report.Summary.Changed != 1 {
		t.Errorf("want the changed fields without their values, got %s, %v", text, err)
	}
}

func TestAllowlist(t *testing.T) {
	allowlist, err := check.ReadAllowlist("list", strings.NewReader("version: 1"))
	if err != nil {
		t.Fatal(err)
	}
	dir := directory("x.yaml", object("scheduling.k8s.io/v1", "PriorityClass", "p", "", "value: 1\npreemptionPolicy: Never"))
	unnamed, _ := payload.Load(dir, payload.Options{})
	if _, err := check.Check(unnamed, check.Options{Allowlist: allowlist}); !errors.Is(err, check.ErrUnknownComponent) {
		t.Errorf("with no component name: %v", err)
	}
	named, _ := payload.Load(dir, payload.Options{Component: "demo"})
	for list, want := range map[*check.Allowlist]int{allowlist: 1, {}: 0, nil: 0} {
		if report, err := check.Check(named, check.Options{Allowlist: list}); err != nil || len(report.Findings) != want {
			t.Errorf("got %+v, %v; want %d findings", report, err, want)
		}
	}
}

func TestNilAndZeroValuesAreRefused(t *testing.T) {
	if _, err := check.ReadAllowlist("", nil); err == nil {
		t.Error("ReadAllowlist accepts a nil reader")
	}
	diff := func(p *payload.Payload, opts check.Options) (*check.Report, error) { return check.Diff(p, p, opts) }
	for name, run := range map[string]func(*payload.Payload, check.Options) (*check.Report, error){
		"Check": check.Check, "Review": check.Review, "Diff": diff,
	} {
		for _, p := range []*payload.Payload{nil, {}} {
			if _, err := run(p, check.Options{}); err == nil {
				t.Errorf("%s accepts %v", name, p)
			}
		}
	}
}
