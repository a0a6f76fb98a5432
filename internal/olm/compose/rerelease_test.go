package compose_test

import (
	"io/fs"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
)

var bothOLMs = []catalog.OLM{catalog.OLMv0, catalog.OLMv1}

func loadValid(t *testing.T, fsys fs.FS) *catalog.Package {
	t.Helper()
	findings, err := catalog.Validate(fsys)
	if err != nil || diag.Count(findings, diag.Error) > 0 {
		t.Fatalf("the catalog is not valid: %v %v", err, findings)
	}
	c, err := catalog.Load(fsys)
	if err != nil {
		t.Fatal(err)
	}
	return c.Packages[0]
}

func TestAnySequenceOfRereleasesStrandsNobody(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			deprecate := seed%3 == 0
			generated, versions := catalogtest.Random(r, deprecate)
			fsys := generated.FS([]string{"json", "yaml"}[seed%2])
			before := loadValid(t, fsys)
			for release := range 1 + r.IntN(5) {
				version, release := versions[r.IntN(len(versions))], strconv.Itoa(release+1)
				next, err := catalogtest.Rerelease(t.Context(), fsys, version, release)
				// Below a deprecated head, OLMv1 would never leave a supported release.
				if err != nil && deprecate && strings.Contains(err.Error(), "could not upgrade to the channel head under OLMv1") {
					continue
				}
				if err != nil && strings.Contains(err.Error(), "under OLMv1 [stranded]") && invitesADowngrade(before, version) {
					continue
				}
				if err != nil {
					t.Fatal(err)
				}
				after := loadValid(t, next)
				for _, channel := range before.Channels {
					compareChannels(t, channel, after.Channel(channel.Name), after.Bundle(catalogtest.Name(version, release)), after)
				}
				fsys, before = next, after
			}
		})
	}
}

// invitesADowngrade reports whether an edge leads down to version from a deprecated
// bundle, which OLMv1 would leave for a supported re-release.
func invitesADowngrade(pkg *catalog.Package, version string) bool {
	for _, c := range pkg.Channels {
		for _, to := range c.Entries {
			for _, from := range c.Entries {
				if to.Bundle.Version.Base().String() == version && from.Bundle.Deprecation != "" &&
					from.Bundle.Version.Semver.GT(to.Bundle.Version.Semver) && to.Succeeds(from.Bundle) {
					return true
				}
			}
		}
	}
	return false
}

func compareChannels(t *testing.T, before, after *catalog.Channel, added *catalog.Bundle, pkg *catalog.Package) {
	t.Helper()
	hasVersion := false
	for _, e := range before.Entries {
		isBase := e.Bundle.Version.Semver.EQ(added.Version.Semver)
		hasVersion = hasVersion || isBase
		for _, olm := range bothOLMs {
			if !catalogtest.Arrives(olm, before, e.Bundle) {
				continue
			}
			if !catalogtest.Arrives(olm, after, pkg.Bundle(e.Name)) {
				t.Errorf("%s: %s strands %s under %s", before.Name, added.Name, e.Name, olm)
			}
			if isBase && !catalogtest.Arrives(olm, after, added) {
				t.Errorf("%s: %s is stranded under %s", before.Name, added.Name, olm)
			}
		}
		if last := after.Entries[len(after.Entries)-1]; isBase && (last.Bundle != added || !last.Succeeds(e.Bundle)) {
			t.Errorf("%s: %s does not supersede %s", before.Name, added.Name, e.Name)
		}
	}
	if !hasVersion && len(after.Entries) != len(before.Entries) {
		t.Errorf("%s lacks the version, and gained an entry", before.Name)
	}
	// OLMv0 ends on the head without reading a release, so that must be the newest.
	head := catalogtest.Head(after).Bundle
	if releases := pkg.Releases(head.Version); head != releases[len(releases)-1] || head.Version.Semver.NE(catalogtest.Head(before).Bundle.Version.Semver) {
		t.Errorf("%s: the head is %s", before.Name, head.Name)
	}
}

func TestAnInterruptedRunIsFinishedByTheNext(t *testing.T) {
	c := catalogtest.Chain(2)
	c.Channels = append(c.Channels, catalogtest.Channel("fast", c.Channels[0].Entries...))
	fsys := fstest.MapFS{}
	for i, blob := range c.Blobs() {
		fsys[strconv.Itoa(i)+".json"] = &fstest.MapFile{Data: blob}
	}
	whole, err := catalogtest.Rerelease(t.Context(), fsys, "1.0.1", "1")
	if err != nil {
		t.Fatal(err)
	}
	for _, written := range []string{"demo-v1.0.1-1.json", "1.json", "2.json"} {
		fsys[written] = whole[written]
		finished, err := catalogtest.Rerelease(t.Context(), fsys, "1.0.1", "1")
		if err != nil || len(finished) != len(whole) {
			t.Fatalf("after %s: %d files, %v", written, len(finished), err)
		}
		for name, file := range whole {
			if string(finished[name].Data) != string(file.Data) {
				t.Errorf("after %s, %s is\n%s", written, name, finished[name].Data)
			}
		}
	}
}

func TestASupportedReleaseCanUpgradePastADeprecatedVersion(t *testing.T) {
	c := catalogtest.Chain(3)
	for i := range c.Channels[0].Entries {
		c.Channels[0].Entries[i].SkipRange = ""
	}
	for _, name := range []string{"demo.v1.0.0", "demo.v1.0.1"} {
		c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: fbc.Reference{Schema: fbc.SchemaBundle, Name: name}, Message: "has a CVE"})
	}
	fsys, err := catalogtest.Rerelease(t.Context(), c.FS("yaml"), "1.0.0", "1")
	if err != nil {
		t.Fatal(err)
	}
	pkg := loadValid(t, fsys)
	if next := catalogtest.Next(catalog.OLMv1, pkg.Channels[0], pkg.Bundle("demo-v1.0.0-1")); next.Name != "demo.v1.0.2" {
		t.Errorf("the re-release goes to %s", next.Name)
	}
}

func TestARereleaseBelowADeprecatedHeadIsNoDeadEnd(t *testing.T) {
	c := catalogtest.Chain(5)
	entries := c.Channels[0].Entries
	for i := range entries {
		entries[i].SkipRange = ""
	}
	for _, i := range []int{0, 1, 4} {
		reference := fbc.Reference{Schema: fbc.SchemaBundle, Name: entries[i].Name}
		c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: reference, Message: "has a CVE"})
	}
	fsys, err := catalogtest.Rerelease(t.Context(), c.FS("yaml"), "1.0.0", "1")
	if err != nil {
		t.Fatal(err)
	}
	pkg := loadValid(t, fsys)
	if end := pkg.Channels[0].Graph().End(catalog.OLMv1, pkg.Bundle("demo.v1.0.0")); end.Name != "demo.v1.0.3" {
		t.Errorf("the original ends on %s", end.Name)
	}
}
