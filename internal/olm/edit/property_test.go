package edit_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/edit"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var versions = []string{"0.9.0", "1.0.0-rc.1", "1.0.0", "1.0.1", "1.0.5", "1.1.0", "1.1.1", "1.2.0", "1.10.0", "2.0.0", "2.1.0", "3.0.0"}

// published has every version with its first three releases.
var published = func() *compose.Bundles {
	bundles := &compose.Bundles{}
	for _, version := range versions {
		for _, rel := range []string{"", "1", "2", "3"} {
			bundles.Reuse = append(bundles.Reuse, must(catalog.NewBlob("published", catalogtest.Bundle(version, rel))))
		}
	}
	return bundles
}()

// subject is a catalog or a template that is edited in memory.
type subject struct {
	files    fstest.MapFS
	template string
}

// step is one edit.
type step struct{ verb, name, channel string }

func (s *subject) plan(t *testing.T, do step) (*edit.Plan, error) {
	targets := []edit.Target{{FS: s.files, Template: s.template, Placement: compose.Placement{Channels: []string{do.channel}}}}
	switch image := catalogtest.Image(do.name); do.verb {
	case "add":
		return edit.Add(t.Context(), image, published, func(release.Version) ([]edit.Target, error) { return targets, nil })
	case "rerelease":
		return edit.Rerelease(t.Context(), image, published, targets)
	}
	return edit.Remove(t.Context(), do.name, published, targets, edit.RemoveOptions{AllowHead: do.verb == "withdraw"})
}

// do makes an edit, and checks that a rerun changes nothing.
func (s *subject) do(t *testing.T, do step) error {
	t.Helper()
	plan, err := s.plan(t, do)
	if err != nil {
		return err
	}
	for _, change := range plan.Files() {
		if s.files[change.Path] = (&fstest.MapFile{Data: change.New}); change.Remove {
			delete(s.files, change.Path)
		}
	}
	if slices.ContainsFunc(plan.Outcomes[0].Notes, func(note string) bool { return strings.Contains(note, "rewritten") }) {
		t.Errorf("%v: %v", do, plan.Outcomes[0].Notes)
	}
	if len(plan.Files()) > 0 {
		if again, err := s.plan(t, do); err != nil || len(again.Files()) > 0 {
			t.Fatalf("%v is not done after one run: %v\n%s", do, err, s.text())
		}
	}
	return nil
}

func (s *subject) text() (text string) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		text += string(s.files[name].Data)
	}
	return text
}

func (s *subject) blobs(t *testing.T) []catalog.Blob {
	if s.template != "" {
		return must(compose.Render(t.Context(), s.template, strings.NewReader(s.text()), published)).Blobs
	}
	blobs, _, err := catalog.Read(s.files)
	return must(blobs, err)
}

func printed(blobs []catalog.Blob, format catalog.Format) string {
	var text bytes.Buffer
	must(0, catalog.Write(&text, blobs, format))
	return text.String()
}

func templateOf(fsys fs.FS, schema string, format catalog.Format) *subject {
	var basic compose.BasicWriter
	must(0, basic.ReadCatalog(fsys))
	text := bytes.Replace(must(basic.Bytes(format)), []byte(fbc.SchemaBasic), []byte(schema), 1)
	return &subject{fstest.MapFS{"template": {Data: text}}, "template"}
}

// installs remembers every bundle that a channel ever offered with a way to its head.
type installs map[install]*catalog.Bundle

type install struct {
	channel, name string
	olm           catalog.OLM
}

// check holds a catalog against the literal model of each OLM.
func (seen installs) check(t *testing.T, blobs []catalog.Blob, history []step) *catalog.Package {
	t.Helper()
	if err := compose.RequireValid(blobs); err != nil {
		t.Fatalf("after %v: %v", history, err)
	}
	pkg := must(catalog.New(blobs)).Packages[0]
	for i, b := range seen {
		if now := pkg.Bundle(i.name); now != nil {
			b = now
		}
		if !catalogtest.Arrives(i.olm, pkg.Channel(i.channel), b) {
			t.Fatalf("after %v, %v is stranded in\n%s", history, i, sketch(pkg))
		}
	}
	for _, c := range pkg.Channels {
		for _, e := range c.Entries {
			for _, olm := range []catalog.OLM{catalog.OLMv0, catalog.OLMv1} {
				if catalogtest.Arrives(olm, c, e.Bundle) {
					seen[install{c.Name, e.Name, olm}] = e.Bundle
				}
			}
		}
	}
	return pkg
}

func sketch(pkg *catalog.Package) (text string) {
	for _, c := range pkg.Channels {
		for _, e := range c.Entries {
			text += fmt.Sprintf("%s: %s %s replaces=%s skips=%v %s\n", c.Name, e.Name, e.Bundle.Deprecation, e.Replaces, e.Skips, e.SkipRange)
		}
	}
	return text
}

func randomStep(r *rand.Rand, pkg *catalog.Package, channels ...string) step {
	b, channel := pkg.Bundles[r.IntN(len(pkg.Bundles))], channels[r.IntN(len(channels))]
	switch r.IntN(7) {
	case 0, 1:
		return step{"add", catalogtest.Name(versions[r.IntN(len(versions))], ""), channel}
	case 2:
		return step{"add", b.Name, channel}
	case 3, 4:
		return step{"rerelease", catalogtest.Name(b.Version.Base().String(), strconv.Itoa(1+r.IntN(3))), ""}
	}
	return step{"remove", b.Name, ""}
}

const seeds = 32

func TestATemplateAndItsCatalogStayEqualAndStrandNobody(t *testing.T) {
	done := map[string]int{}
	for seed := range uint64(seeds) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 3))
			format := []catalog.Format{catalog.YAML, catalog.JSON}[seed%2]
			generated, _ := catalogtest.Random(r, seed%3 == 0)
			template := templateOf(generated.FS("json"), fbc.SchemaBasic, format)
			rendered := &subject{files: fstest.MapFS{"catalog": {Data: []byte(printed(template.blobs(t), format))}}}
			seen, history := installs{}, []step{}
			pkg := seen.check(t, rendered.blobs(t), nil)
			for range 10 {
				do := randomStep(r, pkg, "channel-0", "channel-1", "new")
				err, templateErr := rendered.do(t, do), template.do(t, do)
				if (err == nil) != (templateErr == nil) {
					t.Fatalf("%v: the catalog gives %v, and the template %v", do, err, templateErr)
				}
				if err != nil {
					continue
				}
				done[do.verb]++
				history = append(history, do)
				blobs := template.blobs(t)
				if want := printed(blobs, format); rendered.text() != want {
					t.Fatalf("after %v, the catalog is\n%s\nand the template gives\n%s", history, rendered.text(), want)
				}
				pkg = seen.check(t, blobs, history)
			}
		})
	}
	requireDone(t, done, seeds)
}

// requireDone keeps a test from passing because everything was refused.
func requireDone(t *testing.T, done map[string]int, least int) {
	t.Helper()
	if min(done["add"], done["remove"], done["rerelease"]) < least {
		t.Errorf("too few edits were made: %v", done)
	}
}

func TestEditsOfASubstitutesTemplateStrandNobody(t *testing.T) {
	done := map[string]int{}
	for seed := range uint64(seeds / 2) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 4))
			generated, _ := catalogtest.Random(r, seed%3 == 0)
			runRandomly(t, r, templateOf(generated.FS("json"), fbc.SchemaSubstitutes, catalog.YAML), done, "channel-0", "new")
		})
	}
	requireDone(t, done, seeds/4)
}

func TestEditsOfASemverTemplateStrandNobody(t *testing.T) {
	done := map[string]int{}
	for seed := range uint64(seeds / 4) {
		text := fmt.Sprintf("Schema: olm.semver\nGenerateMajorChannels: %t\nFast:\n  Bundles:\n  - Image: %s\n",
			seed%2 == 0, catalogtest.Image("demo.v1.0.1"))
		s := &subject{fstest.MapFS{"template": {Data: []byte(text)}}, "template"}
		runRandomly(t, rand.New(rand.NewPCG(seed, 5)), s, done, "Fast", "Stable")
	}
	if done["remove"] > 0 || min(done["add"], done["rerelease"]) < seeds/4 {
		t.Errorf("the edits that were made: %v", done)
	}
}

func runRandomly(t *testing.T, r *rand.Rand, s *subject, done map[string]int, channels ...string) {
	seen, history := installs{}, []step{}
	pkg := seen.check(t, s.blobs(t), nil)
	for range 10 {
		do := randomStep(r, pkg, channels...)
		if s.do(t, do) != nil {
			continue
		}
		done[do.verb]++
		history = append(history, do)
		if pkg = seen.check(t, s.blobs(t), history); (pkg.Bundle(do.name) == nil) != (do.verb == "remove") {
			t.Fatalf("%v had no effect on\n%s", do, s.text())
		}
	}
}
