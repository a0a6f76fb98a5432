package conformance

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/conformance/internal/opm"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/imageset"
	"github.com/purser/purser/internal/olm/mirror"
	"github.com/purser/purser/internal/testenv"
)

// lightBlobs reads a catalog without its manifests and icons, which decide no verdict here and are nearly all its size.
func lightBlobs(t *testing.T, dir string) []catalog.Blob {
	blobs, _, err := catalog.ReadFunc(os.DirFS(dir), func(blob catalog.Blob) (_ catalog.Blob, err error) {
		decoded := fbc.Decode(blob.JSON, nil)
		if b := decoded.Bundle; b != nil {
			b.Properties = slices.DeleteFunc(b.Properties, func(p fbc.Property) bool { return p.Type == fbc.TypeObject || p.Type == fbc.TypeCSVMetadata })
			b.RelatedImages = nil
		} else if decoded.Package != nil {
			decoded.Package.Icon = nil
		}
		blob.JSON, err = decoded.Canonical()
		return blob, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return blobs
}

// carryOut returns what opm says of a plan's catalog, and the plan's findings.
func carryOut(t *testing.T, plan *mirror.Plan, blobs []catalog.Blob) (found []diag.Finding, refusal error) {
	t.Helper()
	var text bytes.Buffer
	for _, blob := range blobs {
		blob, kept, err := plan.Copy(blob)
		if err != nil {
			t.Fatal(err)
		}
		if kept {
			text.Write(blob.JSON)
		}
	}
	_, found, err := plan.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return found, opm.Validate(t.Context(), fstest.MapFS{"catalog.json": {Data: text.Bytes()}})
}

// Every version is tried as a pin and as a lower bound. opm must accept what we filter, and must refuse
// what our model of oc-mirror leaves exactly where the check says so.
func TestOPMAcceptsEveryFilteredCatalog(t *testing.T) {
	for _, name := range []string{"mixed", "freshmaker/gatekeeper-4-17"} {
		blobs := lightBlobs(t, testenv.Shared(t, "catalogs/"+name))
		source, err := catalog.New(blobs)
		if err != nil {
			t.Fatal(err)
		}
		for _, pkg := range source.Packages {
			t.Run(pkg.Name, func(t *testing.T) {
				t.Parallel()
				for _, b := range pkg.Bundles {
					version := b.Version.Semver.String()
					for _, bounds := range []imageset.Range{{Min: version, Max: version}, {Min: version}} {
						filterAndCheck(t, source, blobs, b, bounds)
					}
				}
			})
		}
	}
}

func filterAndCheck(t *testing.T, source *catalog.Catalog, blobs []catalog.Blob, b *catalog.Bundle, bounds imageset.Range) {
	entry := &imageset.Operators{Packages: []imageset.Package{{Name: b.Package, Range: bounds}}}
	plan, err := mirror.Filter(source, mirror.Request{Operators: entry})
	if err != nil {
		t.Fatalf("%s: %v", bounds.Text(), err)
	}
	if _, refusal := carryOut(t, plan, blobs); refusal != nil {
		t.Errorf("%s: %v", bounds.Text(), refusal)
	}
	kept := plan.Catalog.Package(b.Package).Releases(b.Version)
	if all := source.Package(b.Package).Releases(b.Version); len(kept) == 0 || kept[len(kept)-1] != all[len(all)-1] {
		t.Errorf("%s: the highest release of %s is not kept", bounds.Text(), b.Name)
	}
	predicted := mirror.Check(source, &imageset.Config{}, entry, nil)
	if len(predicted.Catalog.Packages) == 0 { // oc-mirror stops
		return
	}
	found, refusal := carryOut(t, predicted, blobs)
	if slices.ContainsFunc(found, func(f diag.Finding) bool { return f.Rule == "invalid-result" }) != (refusal != nil) {
		t.Errorf("%s: of oc-mirror's result opm says %v, and we find %v", bounds.Text(), refusal, found)
	}
}

func BenchmarkFilterScale(b *testing.B) {
	filter := func(b *testing.B, source string, args ...string) process {
		out := filepath.Join(b.TempDir(), "out")
		p := purser(b, append([]string{"catalog", "filter", source, "--to", out}, args...)...)
		p.before = func() { _ = os.RemoveAll(out) }
		return p
	}
	for name, full := range map[string]string{"heads": "false", "full": "true"} {
		b.Run(name, func(b *testing.B) {
			mixed, config := testenv.Shared(b, "catalogs/mixed"), filepath.Join(b.TempDir(), "imageset.yaml")
			writeFile(b, config, []byte("kind: ImageSetConfiguration\nmirror: {operators: [{catalog: mixed, full: "+full+"}]}\n"))
			scale(b, filter(b, mixed, "--config", config), filter(b, tenfold(b, mixed), "--config", config))
		})
	}
	fromItself := func(b *testing.B, source string) process { return filter(b, source, "--previous", source) }
	b.Run("previous", func(b *testing.B) {
		mixed := testenv.Shared(b, "catalogs/mixed")
		scale(b, fromItself(b, mixed), fromItself(b, tenfold(b, mixed)))
	})
	b.Run("bundles", func(b *testing.B) { scale(b, fromItself(b, chain(b, 500)), fromItself(b, chain(b, 5000))) })
}
