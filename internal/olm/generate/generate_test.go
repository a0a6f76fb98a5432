package generate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// offline plans with no way to reach a registry.
func offline(t *testing.T, dir string) *Result {
	t.Helper()
	result, err := Plan(t.Context(), must(project.Load(dir)), Options{})
	if err != nil || result.Invalid {
		t.Fatalf("%v\n%v", err, result)
	}
	return result
}

func apply(t *testing.T, result *Result) {
	t.Helper()
	for _, change := range result.Changes {
		if !change.Remove {
			write(t, change.Path, string(change.New))
		} else if err := os.Remove(change.Path); err != nil {
			t.Fatal(err)
		}
	}
}

func requireCurrent(t *testing.T, dir string) *Result {
	t.Helper()
	result := offline(t, dir)
	if drifted := result.Drift(); len(drifted) > 0 {
		t.Fatalf("%v\n%s", drifted, result.Changes[0].New)
	}
	return result
}

// demo is a project whose bundles are served from memory.
type demo struct {
	dir     string
	bundles map[string]fs.FS
	pulls   atomic.Int32
}

// newDemo writes the basic template of c, and a purser.yaml with a target for each of the YAML maps.
// With digests, nothing but its content says which bundle an image has.
func newDemo(t *testing.T, c *catalogtest.Catalog, digests bool, targets ...string) *demo {
	d := &demo{dir: t.TempDir(), bundles: map[string]fs.FS{}}
	var entries []json.RawMessage
	for _, blob := range (&catalogtest.Catalog{Channels: c.Channels, Deprecations: c.Deprecations}).Blobs() {
		entries = append(entries, blob)
	}
	for i, b := range c.Bundles {
		id := b.Facts().Identity
		image := "registry.example/demo:" + strings.TrimLeft(b.Name, "demo.-")
		if digests {
			image = fmt.Sprintf("registry.example/demo@sha256:%064d", i)
		}
		d.bundles[image] = catalogtest.BundleDir(id.Version, *cmp.Or(id.Release, new("")))
		entries = append(entries, fmt.Appendf(nil, `{"schema": "olm.bundle", "image": %q}`, image))
	}
	d.setTemplate(t, string(must(json.Marshal(map[string]any{"schema": fbc.SchemaBasic, "entries": entries}))))
	d.setTargets(t, targets...)
	return d
}

func (d *demo) setTemplate(t *testing.T, text string) { write(t, filepath.Join(d.dir, "t.yaml"), text) }

func (d *demo) setTargets(t *testing.T, targets ...string) {
	text := "version: 1\ndefaults: {template: t.yaml}\ntargets:\n"
	for i, target := range targets {
		text += fmt.Sprintf("- {openshift: 4.%d, directory: c%d, %s}\n", 16+i, i, target)
	}
	write(t, filepath.Join(d.dir, project.PurserFile), text)
}

func (d *demo) plan(t *testing.T) (*Result, error) {
	open := func(_ context.Context, image string) (fs.FS, io.Closer, error) {
		if d.pulls.Add(1); d.bundles[image] == nil {
			return nil, nil, fs.ErrNotExist
		}
		return d.bundles[image], nil, nil
	}
	return Plan(t.Context(), must(project.Load(d.dir)), Options{Bundles: compose.Bundles{Open: open}})
}

// generate writes the catalogs, and checks that a second run needs no registry and changes nothing.
func (d *demo) generate(t *testing.T) *Result {
	t.Helper()
	result, err := d.plan(t)
	if err != nil || result.Invalid {
		t.Fatalf("%v\n%v", err, result)
	}
	apply(t, result)
	requireCurrent(t, d.dir)
	return result
}

func (d *demo) load(target int) *catalog.Package {
	return must(catalog.Load(os.DirFS(filepath.Join(d.dir, fmt.Sprint("c", target))))).Package(catalogtest.Package)
}

// sketch writes a package as [catalogtest.Sketch] reads it, after its default channel.
func sketch(pkg *catalog.Package) string {
	text := pkg.DefaultChannel
	for _, c := range pkg.Channels {
		var entries []string
		for _, e := range c.Entries {
			entry := e.Name
			for _, field := range [][2]string{{"replaces", e.Replaces}, {"skips", strings.Join(e.Skips, ",")}, {"range", e.SkipRange}} {
				if field[1] != "" {
					entry += " " + field[0] + "=" + field[1]
				}
			}
			entries = append(entries, entry)
		}
		text += " | " + c.Name + ": " + strings.Join(entries, "; ")
	}
	return strings.NewReplacer("demo.v", "", "demo-v", "").Replace(text)
}

func TestPruning(t *testing.T) {
	chain := "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0; 1.3.0 replaces=1.2.0"
	for name, c := range map[string]struct {
		channels     []string
		target, want string
	}{
		"the lowest entry skips what cannot get up": {[]string{chain}, "minVersion: 1.2",
			"stable | stable: 1.2.0 replaces=1.1.0 skips=1.0.0; 1.3.0 replaces=1.2.0"},
		"a range that leads up is enough": {[]string{"stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0 range=<1.2.0"},
			"minVersion: 1.2", "stable | stable: 1.2.0 replaces=1.1.0 range=<1.2.0"},
		"a bundle that only a pruned edge named": {[]string{"stable: 1.0.0 replaces=0.9.0; 1.1.0 replaces=1.0.0"},
			"minVersion: 1.1", "stable | stable: 1.1.0 replaces=1.0.0 skips=0.9.0"},
		"heads that only a pruned entry joined": {[]string{"stable: 1.0.0; 1.1.0; 1.2.0 skips=1.0.0,1.1.0"},
			"maxVersion: 1.1", "stable | stable: 1.0.0; 1.1.0 skips=1.0.0"},
		"a way through channels that go": {[]string{"v1.0: 1.0.0", "v1.1: 1.1.0 replaces=1.0.0", "v1.2: 1.2.0 replaces=1.1.0"},
			"minVersion: 1.2", "v1.2 | v1.2: 1.2.0 replaces=1.1.0 skips=1.0.0"},
		"no way is made where there was none": {[]string{"v2: 2.0.0", "v1: 1.0.0"}, "minVersion: 2", "v2 | v2: 2.0.0"},
		"the default channel is one like the old": {
			[]string{"stable-v1: 1.0.0", "stable-v2: 2.0.0", "stable-v3: 3.0.0", "fast-v4: 4.0.0"}, "minVersion: 2",
			"stable-v3 | fast-v4: 4.0.0 | stable-v2: 2.0.0 | stable-v3: 3.0.0"},
		"the default channel is not a preview": {[]string{"stable: 1.0.0", "beta: 3.0.0", "fast: 2.0.0"}, "minVersion: 2",
			"fast | beta: 3.0.0 | fast: 2.0.0"},
		"the default channel as configured": {[]string{"a: 1.0.0", "b: 1.0.0"}, "defaultChannel: b", "b | a: 1.0.0 | b: 1.0.0"},
		"releases and deprecations go with their version": {
			[]string{"stable: 1.0.0 deprecated; 1.0.0+1 skips=1.0.0; 1.1.0 replaces=1.0.0+1"}, "minVersion: 1.0.1",
			"stable | stable: 1.1.0 replaces=1.0.0-1 skips=1.0.0"},
	} {
		for _, digests := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/", digests), func(t *testing.T) {
				d := newDemo(t, catalogtest.Sketch(c.channels...), digests, c.target)
				d.generate(t)
				if got := sketch(d.load(0)); got != c.want {
					t.Errorf("got  %s\nwant %s", got, c.want)
				}
			})
		}
	}
}

func TestPruningStrandsNobody(t *testing.T) {
	bounds, pruned := []string{"0", "1.0", "1.0.1", "1.1", "1.1.1", "1.2", "1.10", "2.0", "2"}, 0
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		c, _ := catalogtest.Random(r, false)
		low := r.IntN(len(bounds))
		target := fmt.Sprintf("minVersion: %s, maxVersion: %s", bounds[low], bounds[low+r.IntN(len(bounds)-low)])
		d := newDemo(t, c, seed%2 == 0, target)
		result, err := d.plan(t)
		was := c.Model().Package(catalogtest.Package)
		if err != nil && strings.Contains(err.Error(), "keeps no bundle") {
			continue
		} else if err != nil || result.Invalid {
			t.Errorf("seed %d, %s: %v %v\n%s", seed, target, err, result, sketch(was))
			continue
		}
		apply(t, result)
		requireCurrent(t, d.dir)
		now, keep := d.load(0), must(project.Load(d.dir)).Targets[0].Keep
		pruned += len(was.Bundles) - len(now.Bundles)
		for _, b := range was.Bundles {
			if kept := now.Bundle(b.Name) != nil; kept != (keep.Place(b.Version) == 0) {
				t.Errorf("seed %d, %s: %s is kept: %t", seed, target, b.Name, kept)
			}
			for _, after := range now.Channels {
				installed, head := cmp.Or(now.Bundle(b.Name), b), catalogtest.Head(after).Bundle
				before := was.Channel(after.Name)
				member := slices.ContainsFunc(before.Entries, func(e *catalog.Entry) bool { return e.Bundle == b })
				for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
					hadWay := (member || catalogtest.Next(olm, before, b) != b) && catalogtest.Arrives(olm, before, b)
					if hadWay && b.Version.Compare(head.Version) < 0 && !catalogtest.Arrives(olm, after, installed) {
						t.Errorf("seed %d, %s: %s is stranded in %s under %s\n%s\n%s", seed, target, b.Name, after.Name, olm,
							sketch(was), sketch(now))
					}
				}
			}
		}
	}
	if pruned < 400 {
		t.Errorf("only %d bundles were pruned", pruned)
	}
}

func TestABundleIsPulledOnceForAllTargets(t *testing.T) {
	d := newDemo(t, catalogtest.Chain(5), true, "", "minVersion: 1.0.2", "layout: split", "format: json")
	if result := d.generate(t); d.pulls.Load() != 5 || result.Count != (Count{Pulled: 5}) {
		t.Errorf("%d pulls, counted as %+v", d.pulls.Load(), result.Count)
	}
	if count := offline(t, d.dir).Count; count != (Count{Reused: 5}) {
		t.Errorf("the second run counts %+v", count)
	}
}

// OpenShift 4.16 needs manifests, and its pruned bundles are committed only as summaries.
func TestAJSONCatalogIsCurrentWhereverItsBundlesCameFrom(t *testing.T) {
	d := newDemo(t, catalogtest.Chain(2), true, "format: json", "format: json", "format: json, layout: split")
	d.bundles["registry.example/lighthouse:1"] = os.DirFS("../../../examples/bundle")
	d.setTemplate(t, "schema: olm.semver\nstable:\n  bundles:\n  - image: registry.example/lighthouse:1\n")
	d.generate(t)
	requireCurrent(t, d.dir)
}

func TestAPrunedBundleIsNotPulledForItsForm(t *testing.T) {
	d := newDemo(t, catalogtest.Chain(5), true, "maxVersion: 1.0.2", "")
	d.generate(t)
}

func TestASemverTemplateIsPruned(t *testing.T) {
	versions := []string{"1.0.0", "1.0.1", "1.1.0", "1.1.1", "1.2.0"}
	d := newDemo(t, catalogtest.Sketch("x: "+strings.Join(versions, ";")), false, "minVersion: 1.1, maxVersion: 1.1.0", "minVersion: 1.1")
	text := "schema: olm.semver\nstable:\n  bundles:\n"
	for _, v := range versions {
		text += "  - image: registry.example/demo:v" + v + "\n"
	}
	d.setTemplate(t, text)
	d.generate(t)
	if got, want := sketch(d.load(0)), "stable-v1.1 | stable-v1.1: 1.1.0 replaces=1.0.1 skips=1.0.0"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheRereleasesOfAPrunedBaseAreSkippedAndCanUpgrade(t *testing.T) {
	c := catalogtest.Sketch("stable: 1.0.0; 1.1.0 replaces=1.0.0")
	d := newDemo(t, c, false, "", "minVersion: 1.1")
	d.bundles["registry.example/demo:a"], d.bundles["registry.example/demo:b"] =
		catalogtest.BundleDir("1.0.0", "1"), catalogtest.BundleDir("1.0.0", "2")
	basic := string(must(os.ReadFile(filepath.Join(d.dir, "t.yaml"))))
	d.setTemplate(t, strings.Replace(basic, `"olm.template.basic"`, `"olm.template.substitutes", "substitutions": [
{"name": "registry.example/demo:a", "base": "demo.v1.0.0"}, {"name": "registry.example/demo:b", "base": "demo-v1.0.0-1"}]`, 1))
	result := d.generate(t)
	if got, want := sketch(d.load(1)), "stable | stable: 1.1.0 replaces=1.0.0 range=1.0.0"; got != want || len(d.load(0).Bundles) != 4 {
		t.Errorf("got  %s\nwant %s\nbeside %s", got, want, sketch(d.load(0)))
	}
	if slices.ContainsFunc(result.Findings, func(f diag.Finding) bool { return f.Severity != diag.Note }) {
		t.Errorf("findings: %v", result.Findings)
	}
	d.setTargets(t, "minVersion: 1.1")
	d.generate(t)
}

func TestDeadEnds(t *testing.T) {
	for name, c := range map[string]struct {
		from, to []string
		want     string
	}{
		"kept":                {[]string{"a: 1.0.0"}, []string{"a: 1.0.0"}, ""},
		"one of two has edge": {[]string{"a: 1.0.0; 1.1.0 replaces=1.0.0"}, []string{"a: 1.2.0 replaces=1.1.0"}, "demo.v1.0.0"},
		"by another channel":  {[]string{"a: 1.0.0"}, []string{"b: 2.0.0 range=<2.0.0"}, ""},
		"its channel remains": {[]string{"a: 1.0.0"}, []string{"a: 3.0.0", "b: 2.0.0 range=<2.0.0"}, "demo.v1.0.0"},
		"the next lacks it":   {[]string{"a: 1.0.0; 1.0.0+1 skips=1.0.0"}, []string{"a: 1.0.0"}, "demo-v1.0.0-1"},
	} {
		model := func(channels []string) *catalog.Package { return catalogtest.Sketch(channels...).Model().Packages[0] }
		if got := strings.Join(deadEnds(model(c.from), model(c.to)), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSplitFilesKeepAwkwardText(t *testing.T) {
	for _, text := range []string{"  indented\nplain\n", "\n\nleading", "a\n---\nb\n", "trailing\n\n", "\ttab\n x", "on", "1.10"} {
		pkg := map[string]any{"schema": "x", "list": []any{text, map[string]string{"text": text}}, "text": text}
		want := must(catalog.NewBlob("x", pkg))
		printed := must(printFile([]catalog.Blob{want, want}, project.Target{Layout: project.Split, Format: catalog.YAML}))
		got, _, err := catalog.Read(fstest.MapFS{"a.yaml": {Data: printed}})
		if err != nil || len(got) != 2 || string(got[0].JSON) != string(want.JSON) {
			t.Errorf("%q: %v\n%s", text, err, printed)
		}
	}
}
