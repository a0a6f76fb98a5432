package compose_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/testenv"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func printed(blobs []catalog.Blob) string {
	var text bytes.Buffer
	if err := catalog.Write(&text, blobs, catalog.JSON); err != nil {
		panic(err)
	}
	return text.String()
}

func asFS(blobs []catalog.Blob) fstest.MapFS {
	return fstest.MapFS{"catalog.json": {Data: []byte(printed(blobs))}}
}

func readShared(t *testing.T, name string) []catalog.Blob {
	t.Helper()
	blobs, _, err := catalog.Read(os.DirFS(testenv.Shared(t, "catalogs/"+name)))
	if err != nil {
		t.Fatal(err)
	}
	return blobs
}

// unwire takes the rebuilds' edges out, and points later versions back at the
// originals. The replaces that led into a version goes to its original, or is lost.
func unwire(blobs []catalog.Blob, keepReplaces, keepEntries bool) []catalog.Blob {
	original := func(name string) string {
		base, _, _ := strings.Cut(name, "-0.1")
		return base
	}
	blobs = slices.Clone(blobs)
	for i, blob := range blobs {
		if blob.Schema != fbc.SchemaChannel {
			continue
		}
		channel, _ := fbc.DecodeAs[fbc.Channel](blob.JSON)
		replaces := map[string]string{}
		for _, e := range channel.Entries {
			if e.Replaces != "" && (keepReplaces || original(e.Name) == e.Name) {
				replaces[original(e.Name)] = original(e.Replaces)
			}
		}
		var entries []fbc.Entry
		for _, e := range channel.Entries {
			if original(e.Name) == e.Name {
				entries = append(entries, fbc.Entry{Name: e.Name, Replaces: replaces[e.Name], Skips: e.Skips, SkipRange: e.SkipRange})
			} else if keepEntries {
				entries = append(entries, fbc.Entry{Name: e.Name})
			}
		}
		channel.Entries = entries
		blobs[i].JSON = must(fbc.Marshal(channel))
	}
	return blobs
}

func TestConvertRestoresRealFreshmakerGraphs(t *testing.T) {
	real := readShared(t, "freshmaker/gatekeeper-4-17")
	for name, broken := range map[string][]catalog.Blob{
		"originals have the replaces": unwire(real, true, true),
		"the replaces are lost":       unwire(real, false, true),
		"rebuilds are in no channel":  unwire(real, true, false),
	} {
		t.Run(name, func(t *testing.T) {
			if diag.Count(catalog.Check(broken), diag.Error) == 0 {
				t.Fatal("the input is valid already")
			}
			converted := must(compose.Convert(broken)).Blobs
			if findings := catalog.Check(converted); len(findings) > 0 {
				t.Errorf("findings: %v", findings)
			}
			pkg, want := loadValid(t, asFS(converted)), loadValid(t, asFS(real))
			for _, channel := range pkg.Channels {
				if got, want := catalogtest.Head(channel).Name, catalogtest.Head(want.Channel(channel.Name)).Name; got != want {
					t.Errorf("%s: the head is %s, want %s", channel.Name, got, want)
				}
				requireSuperseded(t, channel)
				for _, e := range channel.Entries {
					if !catalogtest.Arrives(catalog.OLMv0, channel, e.Bundle) || !catalogtest.Arrives(catalog.OLMv1, channel, e.Bundle) {
						t.Errorf("%s: %s is stranded", channel.Name, e.Name)
					}
				}
			}
			if printed(must(compose.Convert(converted)).Blobs) != printed(converted) {
				t.Error("converting again changes the catalog")
			}
		})
	}
}

// requireSuperseded wants the newest rebuild of each version to follow all others.
func requireSuperseded(t *testing.T, c *catalog.Channel) {
	t.Helper()
	var newest *catalog.Entry
	for _, e := range slices.Backward(c.Ascending()) {
		if newest == nil || newest.Bundle.Version.Semver.NE(e.Bundle.Version.Semver) {
			newest = e
		} else if !slices.Contains(newest.Skips, e.Name) {
			t.Errorf("%s: %s does not skip %s", c.Name, newest.Name, e.Name)
		}
	}
}

func TestConvertLeavesRealCatalogsAlone(t *testing.T) {
	for _, name := range []string{"gatekeeper-4-14", "gatekeeper-4-17", "gatekeeper-4-19"} {
		blobs := readShared(t, "freshmaker/"+name)
		if result := must(compose.Convert(blobs)); printed(result.Blobs) != printed(blobs) || len(result.Notes) > 0 {
			t.Errorf("%s changes: %v", name, result.Notes)
		}
	}
}

// addRebuilds gives some versions rebuilds that are in no channel.
func addRebuilds(r *rand.Rand, c *catalogtest.Catalog, versions []string) {
	for _, version := range versions {
		base := catalogtest.Name(version, "")
		for _, build := range []string{"0.1700000001.p", "0.1700000002.p"}[:r.IntN(3)] {
			b := catalogtest.Bundle(version+"+"+build, "")
			b.Name = catalogtest.Name(version+"-"+build, "")
			b.Image = catalogtest.Image(b.Name)
			b.Properties = append(b.Properties, must(fbc.NewProperty(fbc.TypeCSVMetadata, fbc.CSVMetadata{Annotations: map[string]string{fbc.SubstitutesFor: base}})))
			c.Bundles, base = append(c.Bundles, b), b.Name
		}
	}
}

func TestConvertAndItsTemplateStrandNobody(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 3))
		generated, versions := catalogtest.Random(r, false)
		before := loadValid(t, generated.FS("json"))
		addRebuilds(r, generated, versions)
		blobs, _, _ := catalog.Read(generated.FS("json"))

		converted, err := compose.Convert(blobs)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if printed(must(compose.Convert(converted.Blobs)).Blobs) != printed(converted.Blobs) {
			t.Errorf("seed %d: converting again changes the catalog", seed)
		}
		text := bytes.NewReader(must(compose.AsTemplate(blobs)).Blobs[0].JSON)
		rendered, err := compose.Render(t.Context(), "template", text, &compose.Bundles{Reuse: blobs})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for how, result := range map[string]*compose.Result{"converted": converted, "rendered": rendered} {
			after := loadValid(t, asFS(result.Blobs))
			for i, channel := range before.Channels {
				requireSuperseded(t, after.Channels[i])
				for _, e := range channel.Entries {
					for _, olm := range bothOLMs {
						for _, b := range after.Releases(e.Bundle.Version) {
							if catalogtest.Arrives(olm, channel, e.Bundle) && !catalogtest.Arrives(olm, after.Channels[i], b) {
								t.Errorf("seed %d, %s, %s: %s is stranded under %s", seed, how, channel.Name, b.Name, olm)
							}
						}
					}
				}
			}
		}
	}
}

// No edge to such a head helps, so adding edges has to stop.
func TestConvertRefusesAHeadWithoutABundle(t *testing.T) {
	blobs, _, err := catalog.Read(os.DirFS(testenv.Root(t) + "/examples/catalog-freshmaker"))
	if err != nil {
		t.Fatal(err)
	}
	blobs = slices.DeleteFunc(blobs, func(b catalog.Blob) bool { return b.Name == "lighthouse.v1.2.0" })
	if _, err := compose.Convert(blobs); err == nil || !strings.Contains(err.Error(), "[missing-bundle]") {
		t.Errorf("got %v", err)
	}
}
