package mirror

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/olm/resolution"
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture is a source, as a model and as blobs.
type fixture struct {
	*catalog.Catalog
	blobs []catalog.Blob
}

func load(fsys fs.FS) fixture {
	blobs, _, err := catalog.Read(fsys)
	return fixture{must(catalog.Load(fsys)), must(blobs, err)}
}

// configOf takes the inside of an entry of mirror.operators, in YAML's flow style.
func configOf(entry string) *imageset.Config {
	text := "kind: ImageSetConfiguration\nmirror:\n  operators:\n  - {catalog: example, " + entry + "}\n"
	return must(imageset.Read(must(document.One("imageset.yaml", strings.NewReader(text)))))
}

// outcome is a plan that has been carried out. Its catalog is read back from the blobs.
type outcome struct {
	*catalog.Catalog
	blobs   []catalog.Blob
	summary *Summary
	found   []diag.Finding
}

func (f fixture) carryOut(t failer, plan *Plan) outcome {
	t.Helper()
	var o outcome
	for _, blob := range f.blobs {
		blob, kept, err := plan.Copy(blob)
		if err != nil {
			t.Fatalf("copy: %v", err)
		}
		if kept {
			o.blobs = append(o.blobs, blob)
		}
	}
	var err error
	if o.summary, o.found, err = plan.Finish(); err != nil {
		t.Fatalf("finish: %v", err)
	}
	o.Catalog = must(catalog.New(o.blobs))
	return o
}

// filter also checks that the result is valid, and that each bundle has a reason.
func (f fixture) filter(t failer, request Request) outcome {
	t.Helper()
	plan, err := Filter(f.Catalog, request)
	if err != nil {
		t.Fatalf("filter: %v\n%s", err, sketch(f.Catalog))
	}
	o := f.carryOut(t, plan)
	if found := catalog.Check(o.blobs); diag.Count(found, diag.Error) > 0 {
		t.Fatalf("the result is invalid: %v\n%s", found, sketch(o.Catalog))
	}
	for _, b := range o.summary.Bundles {
		if len(b.Reasons) == 0 {
			t.Fatalf("%s has no reason", b.Name)
		}
	}
	return o
}

// rules returns "SEVERITY RULE" for each finding, except for those that every sketched bundle gets.
func (o outcome) rules() string {
	var rules []string
	for _, f := range o.found {
		if !slices.Contains([]string{imageByTag.ID, imageNotCopied.ID, headWithoutMetadata.ID}, f.Rule) {
			rules = append(rules, string(f.Severity)+" "+f.Rule)
		}
	}
	slices.Sort(rules)
	return strings.Join(rules, ", ")
}

// sketch writes a catalog as "anvil/stable: 1.0.0; 1.1.0 replaces=1.0.0", a channel on each line. The default has a star.
func sketch(c *catalog.Catalog) string {
	var lines []string
	for _, p := range c.Packages {
		short := func(name string) string {
			if version, ok := strings.CutPrefix(name, p.Name+"-v"); ok {
				return strings.Replace(version, "-", "+", 1)
			}
			return strings.TrimPrefix(name, p.Name+".v")
		}
		for _, channel := range p.Channels {
			var entries []string
			for _, e := range channel.Entries {
				text := short(e.Name)
				if e.Replaces != "" {
					text += " replaces=" + short(e.Replaces)
				}
				for _, name := range e.Skips {
					text += " skips=" + short(name)
				}
				if e.SkipRange != "" {
					text += " range=" + e.SkipRange
				}
				if e.Bundle != nil && e.Bundle.Deprecation != "" {
					text += " deprecated"
				}
				entries = append(entries, text)
			}
			star := ""
			if channel.Name == p.DefaultChannel && len(p.Channels) > 1 {
				star = "*"
			}
			lines = append(lines, fmt.Sprintf("%s/%s%s: %s", p.Name, channel.Name, star, strings.Join(entries, "; ")))
		}
	}
	return strings.Join(lines, "\n")
}

func asCatalog(c *catalog.Catalog) *resolution.Catalog {
	return &resolution.Catalog{Name: "mirror", Content: resolution.NewContent(c)}
}

// install adds a bundle as a Subscription to a channel would. The bundle need not be in the source.
func (in *Installations) install(pkg, channel, name string, previous bool) {
	in.add(&installed{pkg: in.source.Package(pkg), bundle: in.named(pkg, name), channels: []string{channel}, previous: previous, owner: "a test"})
}
