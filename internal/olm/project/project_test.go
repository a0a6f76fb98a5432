package project

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/release"
)

// load writes a configuration at a path in a new working directory, and loads its directory.
func load(t *testing.T, path, text string) (*Project, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(filepath.Dir(path))
}

func wantTargets(t *testing.T, p *Project, err error, want ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, x := range p.Targets {
		form := map[compose.Form]string{compose.Objects: "objects", compose.CSVMetadata: "metadata"}[x.Form()]
		got = append(got, filepath.ToSlash(fmt.Sprintf("%d %s %s %s %s %s [%s,%s] %s%s", x.Pos.Line, x.Template,
			x.OpenShift, form, x.Directory, x.Layout, x.Keep.min, x.Keep.max, x.Schema, x.DefaultChannel)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

const ciText = `reviewers: [someone]
fbc:
  enabled: true
  catalog_mapping:
  - template_name: old.yaml
    type: olm.template.basic
    catalog_names: [v4.9, v4.16, edge]
  - template_name: new.yaml
    type: olm.semver
    catalog_names: [v4.17, v5.0]
`

func TestCIFile(t *testing.T) {
	p, err := load(t, "operators/demo/ci.yaml", ciText)
	const templates = "operators/demo/catalog-templates/"
	wantTargets(t, p, err,
		"7 "+templates+"old.yaml 4.9 objects catalogs/v4.9/demo file [,] olm.template.basic",
		"7 "+templates+"old.yaml 4.16 objects catalogs/v4.16/demo file [,] olm.template.basic",
		"7 "+templates+"old.yaml 0.0 objects catalogs/edge/demo file [,] olm.template.basic",
		"10 "+templates+"new.yaml 4.17 metadata catalogs/v4.17/demo file [,] olm.semver",
		"10 "+templates+"new.yaml 5.0 metadata catalogs/v5.0/demo file [,] olm.semver")
	if groups := p.ByTemplate(); len(groups) != 2 || len(groups[0]) != 3 {
		t.Errorf("the groups are %v", groups)
	}
	t.Chdir("operators/demo")
	if p, err := Load("."); err != nil || filepath.ToSlash(p.Targets[0].Directory) != "../../catalogs/v4.9/demo" {
		t.Errorf("from within the directory: %v, %v", p, err)
	}
}

func TestACIFileOutsideARepositoryHasOnlyTemplates(t *testing.T) {
	p, err := load(t, "demo/ci.yaml", ciText)
	if err != nil || p.Targets[0].Directory != "" || p.RequireDirectories() == nil {
		t.Errorf("%v, %v", p, err)
	}
}

func TestNumbersAreReadAsWritten(t *testing.T) {
	p, err := load(t, "purser.yaml", `version: 1
defaults: {template: t.yaml, layout: split, minVersion: &min 1.10}
targets:
- {openshift: 4.20, directory: 4.20, maxVersion: 2, defaultChannel: 1.10}
- {openshift: "v4.16", directory: old, template: u.yaml, layout: file, minVersion: 1.0.0, maxVersion: *min}
`)
	wantTargets(t, p, err, "4 t.yaml 4.20 metadata 4.20 split [1.10,2] 1.10", "5 u.yaml 4.16 objects old file [1.0.0,1.10] ")

	p, err = load(t, "purser.yaml", `{"version": 1, "targets": [{"template": "t", "openshift": 4.20, "directory": "d"}]}`)
	wantTargets(t, p, err, "1 t 4.20 metadata d file [,] ")
}

func TestRefusals(t *testing.T) {
	const head = "version: 1\ndefaults: {template: t.yaml, openshift: 4.20}\ntargets:\n"
	for _, c := range []struct{ file, text, want string }{
		{PurserFile, "targets: []", `:1: this file is not a purser project`},
		{PurserFile, "version: 2", `:1: this purser reads project version 1, not 2`},
		{PurserFile, head, `:3: targets must list`},
		{PurserFile, head + "- {directory: a}\ntargets: []", `:5: this key repeats the one at line 3`},
		{PurserFile, head + "- {directory: a, minVerison: 1}", `:4: unknown field "minVerison"; `},
		{PurserFile, head + "- {layout: split}", `:4: the target needs a directory`},
		{PurserFile, head + "- {directory: a, layout: spilt}", `:4: unknown layout "spilt"`},
		{PurserFile, head + "- {directory: a, openshift: 3.11}", `:4: "3.11" is not a version of OpenShift 4`},
		{PurserFile, head + "- {directory: a, openshift: [4.20]}", `:4: openshift must be one value`},
		{PurserFile, head + "- {directory: a, <<: {openshift: 4.20}}", `:4: openshift must be one value, in quotes`},
		{PurserFile, head + "- {directory: ../a}", `:4: directory must be a relative path below`},
		{PurserFile, head + "- {directory: .}", `:4: directory must be a relative path below`},
		{PurserFile, head + "- {directory: a/b}\n- {directory: a}", `:5: directory a overlaps that of the target at line 4`},
		{PurserFile, head + "- {directory: a, template: a/catalog.yaml}", `:4: directory a holds the template`},
		{PurserFile, head + "- {directory: a, minVersion: '>=1'}", `:4: ">=1" is not of the form`},
		{PurserFile, head + "- {directory: a, minVersion: 1.10, maxVersion: 1.9.4}", `:4: minVersion 1.10 is above`},
		{PurserFile, head + "- {directory: a, images: [{from: a.example/b}]}", `:4: an image rewrite needs both`},
		{PurserFile, head + "- {directory: a, images: [{from: 'a.example/b:1', to: c.example/b}]}", `takes no tag`},
		{PurserFile, head + "- {directory: a, images: [{from: a.example, to: a.example/b}]}", `would be rewritten again`},
		{CIFile, "updateGraph: semver-mode", `:1: there is no fbc key`},
		{CIFile, "fbc:", `:1: fbc.catalog_mapping must list`},
		{CIFile, strings.Replace(ciText, "true", "false", 1), `:3: fbc.enabled is false`},
		{CIFile, strings.Replace(ciText, "catalog_mapping", "catalog_mappings", 1), `:4: unknown field "catalog_mappings"`},
		{CIFile, strings.Replace(ciText, "v5.0", "v4.9", 1), `:10: catalog "v4.9" is already mapped at line 7`},
		{CIFile, strings.Replace(ciText, "v5.0", "../x", 1), `:10: "../x" is not the name of a directory`},
		{CIFile, strings.Replace(ciText, "v5.0", "4.20", 1), `put the value in quotes`},
		{CIFile, strings.Replace(ciText, "olm.semver", "semver", 1), `:9: unknown template type "semver"`},
		{CIFile, strings.Replace(ciText, "new.yaml", "old.yaml", 1), `:9: template "old.yaml" is also mapped`},
	} {
		if _, err := load(t, c.file, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngave %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestRange(t *testing.T) {
	r := Range{min: bound{1, 2}, max: bound{1, 10, 3}}
	for text, want := range map[string]int{
		"1.1.99": -1, "1.2.0-rc.1": 0, "1.2.0": 0, "1.9.9": 0, "1.10.3+2": 0, "1.10.4-rc.1": 1, "2.0.0": 1,
	} {
		v, err := release.ParseVersion(text)
		if got := r.Place(v); err != nil || got != want || (Range{}).Place(v) != 0 {
			t.Errorf("%s: got %d, want %d (%v)", text, got, want, err)
		}
	}
}

func TestRewrites(t *testing.T) {
	rs := Rewrites{{"stage.example", "all.example"}, {"stage.example/team/bundle", "prod.example/bundle"}}
	for image, want := range map[string]string{
		"stage.example/team/bundle@sha256:1": "prod.example/bundle@sha256:1",
		"stage.example/team/bundle:v1":       "prod.example/bundle:v1",
		"stage.example/team/bundle-2:v1":     "all.example/team/bundle-2:v1",
		"stage.example:5000/team/bundle:v1":  "stage.example:5000/team/bundle:v1",
		"stage.example.org/team/bundle:v1":   "stage.example.org/team/bundle:v1",
	} {
		if got := rs.Published(image); got != want {
			t.Errorf("%s is published as %s, want %s", image, got, want)
		}
	}
	if got := rs.Staged("prod.example/bundle@sha256:1"); !slices.Equal(got, []string{"stage.example/team/bundle@sha256:1"}) {
		t.Errorf("a digest is staged as %v", got)
	}
	if got := rs.Staged("prod.example/bundle:v1"); got != nil {
		t.Errorf("a tag is staged as %v", got)
	}
}
