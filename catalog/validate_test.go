package catalog_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/testenv"
)

// validDemo has one blob or entry on each line, so that lines are easy to tell.
const validDemo = `{"schema": "olm.package", "name": "demo", "defaultChannel": "stable"}
{"schema": "olm.channel", "package": "demo", "name": "stable", "entries": [
  {"name": "demo.v1.0.0"},
  {"name": "demo.v1.1.0"},
  {"name": "demo-v1.1.0-1", "replaces": "demo.v1.0.0", "skips": ["demo.v1.1.0"]},
  {"name": "demo.v2.0.0", "replaces": "demo-v1.1.0-1", "skipRange": "<2.0.0"}]}
{"schema": "olm.bundle", "package": "demo", "name": "demo.v1.0.0", "image": "r.example/a", "properties": [{"type": "olm.package", "value": {"packageName": "demo", "version": "1.0.0"}}]}
{"schema": "olm.bundle", "package": "demo", "name": "demo.v1.1.0", "image": "r.example/b", "properties": [{"type": "olm.package", "value": {"packageName": "demo", "version": "1.1.0"}}]}
{"schema": "olm.bundle", "package": "demo", "name": "demo-v1.1.0-1", "image": "r.example/c", "properties": [{"type": "olm.package", "value": {"packageName": "demo", "version": "1.1.0", "release": "1"}}]}
{"schema": "olm.bundle", "package": "demo", "name": "demo.v2.0.0", "image": "r.example/d", "properties": [{"type": "olm.package", "value": {"packageName": "demo", "version": "2.0.0"}}]}
`

func deprecating(schema, name string) string {
	return fmt.Sprintf(`{"schema": "olm.deprecations", "package": "demo", "entries": [{"reference": {"schema": %q, "name": %q}, "message": "old"}]}`, schema, name)
}

const providing = `{"type": "olm.gvk", "value": {"group": "demo.example.com", "version": "v1", "kind": "Demo"}}`

func requiring(pkg, versions string) string {
	return fmt.Sprintf(`{"type": "olm.package.required", "value": {"packageName": %q, "versionRange": %q}}`, pkg, versions)
}

// withProperties is the edit that gives the last bundle more properties.
func withProperties(properties ...string) []string {
	return []string{`"version": "2.0.0"}}`, `"version": "2.0.0"}}, ` + strings.Join(properties, ", ")}
}

func withProperty(propertyType, value string) []string {
	return withProperties(fmt.Sprintf(`{"type": %q, "value": %s}`, propertyType, value))
}

func embedding(manifest string) []string {
	return withProperty("olm.bundle.object", `{"data": "`+base64.StdEncoding.EncodeToString([]byte(manifest))+`"}`)
}

// operator returns a CSV whose Deployment selects an app, with more fields in its spec.
func operator(app, more string) string {
	return `{"kind": "ClusterServiceVersion", "spec": {"customresourcedefinitions": {"owned": [{"name": "as.example"}]},
	"install": {"strategy": "deployment", "spec": {"deployments": [{"name": "op", "spec": {
	"selector": {"matchLabels": {"app": "` + app + `"}},
	"template": {"metadata": {"labels": {"app": "a"}}, "spec": {"containers": [{"name": "op", "image": "op"}]}}}}]}}` + more + `}}`
}

func converting(crds string, names ...string) string {
	webhooks := make([]string, len(names))
	for i, name := range names {
		webhooks[i] = fmt.Sprintf(`{"generateName": %q, "type": "ConversionWebhook", "deploymentName": "op", "sideEffects": "None",
		"admissionReviewVersions": ["v1"], "conversionCRDs": [%s]}`, name, crds)
	}
	return `, "webhookdefinitions": [` + strings.Join(webhooks, ", ") + "]"
}

// validateCases change validDemo by the pairs in edit, and add a line. They want
// exactly the findings "line severity rule", and says somewhere in their text.
var validateCases = []struct {
	name       string
	edit       []string
	add        string
	want, says string
}{
	{name: "valid"},
	{name: "broken JSON hides what seems missing", edit: []string{`"image": "r.example/d"`, `"image" "r.example/d"`}, want: "10 error unreadable-file"},
	{name: "byte order mark loses what is needed", edit: []string{`{"schema": "olm.package", "name"`, "\ufeff" + `{"schema": "olm.package", "name"`}, want: "1 error untidy-file", says: "only 1 of the file's 6"},
	{name: "no schema", add: `{"name": "x"}`, want: "11 error malformed-blob"},
	{name: "template entry", add: `{"schema": "olm.bundle", "image": "r.example/e"}`, want: "11 error malformed-blob", says: "catalog template"},
	{name: "unquoted release is one problem", edit: []string{`"release": "1"`, `"release": 1`}, want: "9 error malformed-blob", says: "in quotes"},
	{name: "misspelled release", edit: []string{`"release": "1"`, `"relase": "1"`}, want: "8 error duplicate-version, 9 warning misspelt-field", says: `did you mean "release"`},
	{name: "misspelled schema", add: `{"schema": "olm.deprecation", "package": "demo"}`, want: "11 warning misspelt-field"},
	{name: "other letter case", edit: []string{"skipRange", "skiprange"}, want: "6 note misspelt-field"},
	{name: "repeated key", edit: []string{`"image": "r.example/d"`, `"image": "r.example/e", "image": "r.example/d"`}, want: "10 warning repeated-key"},
	{name: "package twice", add: `{"schema": "olm.package", "name": "demo", "defaultChannel": "stable"}`, want: "11 error duplicate-blob", says: "catalog.json:1"},
	{name: "misspelled package", add: `{"schema": "olm.deprecations", "package": "demos"}`, want: "11 error unknown-package", says: `did you mean "demo"`},
	{name: "package name", edit: []string{`"demo"`, `"Demo"`, "demo-v", "Demo-v"}, want: "1 error invalid-package-name"},
	{name: "default channel", edit: []string{`"defaultChannel": "stable"`, `"defaultChannel": "stabel"`}, want: "1 error default-channel", says: `did you mean "stable"`},
	{name: "deprecation of nothing", add: deprecating("olm.bundle", "demo.v9"), want: "11 error invalid-deprecation"},
	{name: "other packageName", edit: []string{`"demo", "version": "2.0.0"`, `"other", "version": "2.0.0"`}, want: "10 error bundle-identity"},
	{name: "version with a v", edit: []string{`"version": "2.0.0"`, `"version": "v2.0.0"`}, want: "10 error invalid-version"},
	{name: "release in capitals", edit: []string{`"release": "1"`, `"release": "RC"`, "1.1.0-1", "1.1.0-RC"}, want: "9 warning invalid-release"},
	{name: "dot before the v", edit: []string{"demo-v", "demo.v"}, want: "9 error release-name", says: "demo-v1.1.0-1"},
	{name: "image", edit: []string{"r.example/a", "r.example/A"}, want: "7 error invalid-image"},
	{name: "orphan", edit: []string{`{"name": "demo.v1.0.0"},`, ""}, want: "7 error orphan-bundle"},
	{name: "short range", edit: []string{"<2.0.0", "<2.0"}, want: "6 error invalid-entry"},
	{name: "range that would panic", edit: []string{"<2.0.0", "1.0.0 || a || <2.0.0"}, want: "6 warning invalid-entry", says: `write "1.0.0 || <2.0.0"`},
	{name: "entry without bundle", edit: []string{`"name": "demo.v1.0.0", "image"`, `"name": "demo.1.0.0", "image"`}, want: "3 error missing-bundle, 7 error orphan-bundle", says: `did you mean "demo.1.0.0"`},
	{name: "two heads", edit: []string{`"replaces": "demo-v1.1.0-1", `, ""}, want: "5 error channel-head", says: "its skipRange does not count"},
	{name: "a forgotten replaces is not fixed by a skip", edit: []string{`"replaces": "demo-v1.1.0-1", `, ""}, want: "5 error channel-head", says: `set the replaces of "demo.v2.0.0" to "demo-v1.1.0-1";`},
	{name: "a fork is fixed by a skip", edit: []string{`"replaces": "demo-v1.1.0-1"`, `"replaces": "demo.v1.0.0"`}, want: "5 error channel-head", says: `add "demo-v1.1.0-1" to the skips of "demo.v2.0.0"`},
	{name: "a second head that replaces a pruned bundle", edit: []string{`"replaces": "demo-v1.1.0-1"`, `"replaces": "demo.v1.9.9"`}, want: "5 error channel-head", says: `to "demo-v1.1.0-1", and add "demo.v1.9.9" to its skips`},
	{name: "replaces nearly matches", edit: []string{`"replaces": "demo-v1.1.0-1"`, `"replaces": "demo.v1.1.0-1"`}, want: "6 error misspelt-edge", says: `write "demo-v1.1.0-1"`},
	{name: "skip nearly matches", edit: []string{`"skipRange"`, `"skips": ["demo.1.1.0"], "skipRange"`}, want: "6 warning misspelt-edge"},
	{name: "a pruned bundle may be named", edit: []string{`{"name": "demo.v1.0.0"}`, `{"name": "demo.v1.0.0", "replaces": "demo.v0.9.0"}`}},
	{name: "cycle", edit: []string{`{"name": "demo.v1.0.0"}`, `{"name": "demo.v1.0.0", "replaces": "demo-v1.1.0-1"}`}, want: "3 error replaces-cycle"},
	{name: "skip cuts the chain", edit: []string{`"skipRange": "<2.0.0"`, `"skips": ["demo-v1.1.0-1", "demo.v1.1.0"]`}, want: "6 error stranded", says: `under OLMv0`},
	{name: "deprecated head", add: deprecating("olm.bundle", "demo.v2.0.0"), want: "3 warning stranded", says: "under OLMv1"},
	{name: "no edge from the base", edit: []string{`, "skips": ["demo.v1.1.0"]`, "", `"skipRange"`, `"skips": ["demo.v1.1.0"], "skipRange"`}, want: "5 warning release-not-superseding", says: `add "demo.v1.1.0" to the skips of "demo-v1.1.0-1"`},
	{name: "channel without the release", add: `{"schema": "olm.channel", "package": "demo", "name": "old", "entries": [{"name": "demo.v1.1.0"}]}`, want: "11 note release-not-superseding"},
	{name: "base keeps its range", edit: []string{`{"name": "demo.v1.1.0"}`, `{"name": "demo.v1.1.0", "skipRange": "<1.1.0"}`}, want: "5 warning release-lacks-edges", says: `skipRange "<1.1.0"`},
	{name: "release has a wider range", edit: []string{`{"name": "demo.v1.1.0"}`, `{"name": "demo.v1.1.0", "skipRange": ">=1.0.0 <1.1.0"}`, `"skips"`, `"skipRange": "<=1.1.0", "skips"`}},
	{name: "pre-release", edit: []string{`"1.1.0", "release": "1"`, `"1.1.0-1"`}, want: "5 warning prerelease-as-release"},
	{name: "skip of a higher version", add: `{"schema": "olm.channel", "package": "demo", "name": "z", "entries": [{"name": "demo.v1.0.0", "skips": ["demo.v2.0.0"]}]}`, want: "11 warning downgrade-edge"},
	{name: "open range", edit: []string{"<2.0.0", ">=1.0.0"}, want: "6 warning skiprange-above"},
	{name: "range with metadata", edit: []string{"<2.0.0", "<2.0.0+1"}, want: "6 warning skiprange-build-metadata"},
	{name: "empty range", edit: []string{"<2.0.0", ">=2.0.0 <2.0.0"}, want: "6 warning skiprange-empty"},
	{name: "bound misses a build that has another way", edit: []string{`"version": "1.0.0"`, `"version": "1.0.0-7"`, "<2.0.0", ">= 1.0.0 <2.0.0"}, want: "6 note skiprange-near-miss", says: `">=1.0.0-0 <2.0.0"`},
	{name: "range takes a re-release back", add: `{"schema": "olm.channel", "package": "demo", "name": "z", "entries": [{"name": "demo.v1.1.0", "skipRange": "1.1.0"}, {"name": "demo-v1.1.0-1", "replaces": "demo.v1.1.0"}]}`, want: "11 warning upgrade-loop"},
	{name: "no way into the default channel", edit: []string{`"defaultChannel": "stable"`, `"defaultChannel": "new"`, `]},
  {"name": "demo.v2.0.0", "replaces": "demo-v1.1.0-1", "skipRange": "<2.0.0"}`, "]}\n"}, add: `{"schema": "olm.channel", "package": "demo", "name": "new", "entries": [{"name": "demo.v2.0.0"}]}`, want: "11 warning channel-unreachable"},
	{name: "requirement that does not parse", edit: withProperties(requiring("db", "^1.0.0")), want: "10 warning invalid-requirement", says: `"^1.0.0"`},
	{name: "requirement that opm refuses", edit: withProperties(`{"type": "olm.package.required", "value": {"packageName": 1}}`), want: "10 error malformed-blob"},
	{name: "requirement for another catalog", edit: withProperties(requiring("db", ">=1.0.0")), want: "10 note unmet-requirement", says: "--with"},
	{name: "requirement that no version can meet", edit: withProperties(requiring("db", ">2.0.0 <1.0.0")), want: "10 warning unmet-requirement"},
	{name: "requirement that the bundle meets", edit: withProperties(requiring("demo", "2.0.0"))},
	{name: "requirement for another version of the package", edit: withProperties(requiring("demo", "1.0.0")), want: "10 note unmet-requirement"},
	{name: "CEL", edit: withProperties(`{"type": "olm.constraint", "value": {"cel": {"rule": "false"}}}`), want: "10 note requirement-not-evaluated"},
	{name: "CEL that the bundle itself may meet", edit: withProperties(`{"type": "olm.constraint", "value": {"all": {"constraints": [{"cel": {"rule": "true"}}, {"package": {"packageName": "demo", "versionRange": "2.0.0"}}]}}}`), want: "10 note requirement-not-evaluated"},
	{name: "API twice", edit: withProperties(providing, providing, providing), want: "10 warning repeated-gvk"},
	{name: "empty related image", edit: []string{`"r.example/d"`, `"r.example/d", "relatedImages": [{"name": "a", "image": ""}]`}, want: "10 warning related-image"},
	{name: "version limit", edit: withProperty("olm.maxOpenShiftVersion", `4.18`)},
	{name: "version limit that YAML changed", edit: withProperty("olm.maxOpenShiftVersion", `4.2`), want: "10 warning max-openshift-version", says: "4.20"},
	{name: "summary without install modes", edit: withProperty("olm.csv.metadata", `{}`)},
	{name: "no install mode", edit: withProperty("olm.csv.metadata", `{"installModes": [{"type": "OwnNamespace"}]}`), want: "10 warning install-modes"},
	{name: "broken examples", edit: withProperty("olm.csv.metadata", `{"annotations": {"alm-examples": "[{"}}`), want: "10 warning invalid-examples"},
	{name: "embedded CSV", edit: embedding(`{"kind": "ClusterServiceVersion", "spec": {"minKubeVersion": "1.25"}}`), want: "10 warning invalid-csv", says: `"1.25.0"`},
	{name: "embedded operator", edit: embedding(operator("a", ""))},
	{name: "embedded selector", edit: embedding(operator("b", "")), want: "10 warning invalid-deployment", says: "{app=b}"},
	{name: "embedded value of the wrong type", edit: embedding(operator("a", `, "skips": 1`)), want: "10 warning invalid-csv", says: "spec.skips"},
	{name: "embedded webhook", edit: embedding(operator("a", converting("", "1"))), want: "10 warning invalid-webhook", says: "converts no CRD"},
	{name: "embedded conversion", edit: embedding(operator("a", converting(`"as.example"`, "1", "2"))), want: "10 warning conversion-defined-twice"},
	{name: "embedded Job", edit: embedding(`{"spec": {"kind": "Secret"}, "apiVersion": "batch/v1", "kind": "Job"}`), want: "10 warning unsupported-kind"},
	{name: "embedded YAML of a removed API", edit: embedding("apiVersion: policy/v1beta1\nkind: PodDisruptionBudget"), want: "10 warning removed-api"},
}

func brief(findings []diag.Finding) (summary, text string) {
	var lines []string
	for _, f := range findings {
		lines, text = append(lines, fmt.Sprintf("%d %s %s", f.Line, f.Severity, f.Rule)), text+f.Message+"; "+f.Remedy+"\n"
	}
	return strings.Join(lines, ", "), text
}

func TestValidate(t *testing.T) {
	seen := map[string]bool{"stray-file": true} // see TestFilesThatOPMStumblesOver
	for _, c := range validateCases {
		t.Run(c.name, func(t *testing.T) {
			findings, err := catalog.Validate(fstest.MapFS{"catalog.json": {Data: []byte(strings.NewReplacer(c.edit...).Replace(validDemo) + c.add)}})
			if got, text := brief(findings); err != nil || got != c.want || !strings.Contains(text, c.says) {
				t.Errorf("got %q, %v; want %q saying %q\n%s", got, err, c.want, c.says, text)
			}
		})
		for _, rule := range catalog.Rules() {
			seen[rule.ID] = seen[rule.ID] || strings.Contains(c.want, rule.ID)
		}
	}
	for id, tested := range seen {
		if !tested {
			t.Errorf("no case has the rule %s", id)
		}
	}
}

func TestFilesThatOPMStumblesOver(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"README":                  {map[string]string{"README.md": "Built nightly.\n"}, "1 error stray-file"},
		"README of headings":      {map[string]string{"README.md": "# Catalog\n"}, "1 error stray-file"},
		"Dockerfile":              {map[string]string{"a/Dockerfile": "FROM opm\nLABEL a: b: c\n"}, "1 error stray-file"},
		"empty file":              {map[string]string{".gitkeep": ""}, ""},
		"ignored":                 {map[string]string{"a/README.md": "x", "a/keep.md": `{"schema": "x"}`, ".indexignore": "*.md\r\n", "a/.indexignore": "!keep.md"}, ""},
		"brought back":            {map[string]string{"a/keep.md": "x", ".indexignore": "*.md", "a/.indexignore": "!keep.md"}, "1 error stray-file"},
		"ignore file with a mark": {map[string]string{"README.md": "x", ".indexignore": "\ufeffREADME.md\n"}, "1 error untidy-file"},
		"each empty document":     {map[string]string{"x.yaml": "# header\n---\nschema: x\n---\n# gone\n---\nschema: x\n"}, "1 error untidy-file, 4 error untidy-file"},
		"comment after a marker":  {map[string]string{"x.yaml": "---\n# header\n\nschema: x\n---\n"}, ""},
		"mark before one blob":    {map[string]string{"x.json": "\ufeff{\"schema\": \"x\"}\n"}, ""},
		"mark loses custom blobs": {map[string]string{"x.json": "\ufeff{\"schema\": \"x\"}\n{\"schema\": \"z\"}\n"}, "1 warning untidy-file"},
		"list":                    {map[string]string{"x.json": `[{"schema": "x"}]`}, "1 error untidy-file"},
	} {
		fsys := fstest.MapFS{"catalog.json": {Data: []byte(validDemo)}}
		for file, text := range c.files {
			fsys[file] = &fstest.MapFile{Data: []byte(text)}
		}
		findings, err := catalog.Validate(fsys)
		if got, text := brief(findings); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q\n%s", name, got, err, c.want, text)
		}
		if _, err := catalog.Load(fsys); (err != nil) != strings.Contains(c.want, "stray-file") && name != "README of headings" {
			t.Errorf("%s: loading gives %v", name, err)
		}
	}
}

func TestValidateHasOPMsRecordedVerdicts(t *testing.T) {
	dir := testenv.Shared(t, "catalogs/cases")
	data, err := os.ReadFile(filepath.Join(dir, "verdicts.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		row := strings.Split(line, "\t")
		findings, err := catalog.Validate(os.DirFS(filepath.Join(dir, row[0])))
		errors := diag.Count(findings, diag.Error)
		if err != nil || (errors > 0) != (row[1] == "refuse") || row[0] == "three-problems" && errors != 3 {
			t.Errorf("%s: opm would %s it, and we find %v, %v", row[0], row[1], findings, err)
		}
	}
}

func TestValidateFindsTheStrandedOfARealCatalog(t *testing.T) {
	findings, err := catalog.Validate(os.DirFS(testenv.Shared(t, "catalogs/mixed")))
	if err != nil || diag.Count(findings, diag.Error) > 0 {
		t.Fatal(findings, err)
	}
	var got []string
	for _, f := range findings {
		if _, under, ok := strings.Cut(f.Message, " under "); ok && f.Rule == "stranded" {
			got = append(got, slices.Repeat([]string{filepath.Dir(f.File) + " " + under[:len("OLMv0")]}, len(f.Objects))...)
		}
	}
	want := slices.Concat(
		slices.Repeat([]string{"aws-neuron-operator OLMv1"}, 8), slices.Repeat([]string{"clusterpulse OLMv0"}, 4),
		slices.Repeat([]string{"kubernaut-operator OLMv0"}, 3), slices.Repeat([]string{"rhtas-operator OLMv0"}, 5))
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzValidate wants no panic, whatever validates to load, and whatever loads to
// be written and resolved.
func FuzzValidate(f *testing.F) {
	for _, c := range validateCases {
		f.Add(strings.NewReplacer(c.edit...).Replace(validDemo) + c.add)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fsys := fstest.MapFS{"catalog.json": {Data: []byte(text)}}
		findings, _ := catalog.Validate(fsys)
		blobs, _, err := catalog.Read(fsys)
		if err != nil && len(findings) == 0 {
			t.Fatalf("no finding, but reading gives %v", err)
		}
		if err := catalog.Write(io.Discard, blobs, catalog.JSON); err != nil {
			t.Fatalf("what was read cannot be written: %v", err)
		}
		c, err := catalog.New(blobs)
		if err != nil {
			t.Fatalf("what was read cannot be loaded: %v", err)
		}
		for _, p := range c.Packages {
			for _, b := range p.Bundles {
				for _, req := range []catalog.Request{{OLM: catalog.OLMv0}, {OLM: catalog.OLMv1}, {OLM: catalog.OLMv1, ReleaseSupport: true, Version: "2.0.0"}} {
					req.Package, req.Installed = p.Name, b
					if res, err := catalog.Resolve(req, catalog.Source{Catalog: c}); err == nil && res.Next == nil {
						t.Fatalf("%+v gives neither a bundle nor an error", req)
					}
				}
			}
		}
	})
}
