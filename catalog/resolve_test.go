package catalog_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/catalogtest"
)

// ask makes a request of words such as "on installed=1.0.0 version=1.1.0".
func ask(words string) catalog.Request {
	req := catalog.Request{OLM: catalog.OLMv1, Package: catalogtest.Package}
	for word := range strings.FieldsSeq(words) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "v0":
			req.OLM = catalog.OLMv0
		case "on":
			req.ReleaseSupport = true
		case "self":
			req.SelfCertified = true
		case "package":
			req.Package = value
		case "channel":
			req.Channels = append(req.Channels, value)
		case "version":
			req.Version = value
		case "release":
			req.Release = &value
		case "start":
			req.StartingBundle = catalogtest.Sketched(value).Name
		case "installed":
			req.Installed = sketch("any: " + value).Catalog.Packages[0].Bundles[0]
		}
	}
	return req
}

// answer gives the versions of the path, "stays", or the failure and its message.
func answer(req catalog.Request, sources ...catalog.Source) string {
	res, err := catalog.Resolve(req, sources...)
	if failure, ok := errors.AsType[*catalog.ResolveError](err); ok {
		return string(failure.Failure) + ": " + failure.Message
	} else if err != nil {
		return "invalid: " + err.Error()
	}
	var versions []string
	for _, b := range res.Path {
		versions = append(versions, b.Version.String())
	}
	if res.Blocked != nil {
		versions = append(versions, "blocked: "+res.Blocked.Error())
	}
	return cmp.Or(strings.Join(versions, " "), "stays")
}

// matches compares got with want, in which "..." stands for any text.
func matches(got, want string) bool {
	first, rest, open := strings.Cut(want, "...")
	return got == want || open && strings.HasPrefix(got, first) && strings.Contains(got[len(first):], rest)
}

func sketch(channels ...string) catalog.Source {
	return catalog.Source{Name: "main", Catalog: catalogtest.Sketch(channels...).Model()}
}

func TestResolve(t *testing.T) {
	for name, tc := range map[string]struct {
		channels []string
		answers  map[string]string
	}{
		"re-releases with their edges": {
			[]string{"stable: 1.0.0; 1.1.0; 1.1.0+1; 1.1.0+2 replaces=1.0.0 skips=1.1.0,1.1.0+1; 1.2.0 replaces=1.1.0+2 skips=1.1.0,1.1.0+1"},
			map[string]string{
				"on":                 "1.2.0",
				"on installed=1.0.0": "1.1.0+2 1.2.0",
				"on version=1.1.0":   "1.1.0+2",
				"v0 installed=1.0.0": "1.1.0+2 1.2.0",
				"v0 start=1.1.0+1":   "1.1.0+1 1.2.0",

				"on version=1.1.0 release=1":                        "1.1.0+1",
				"on version=v1.1.0+1":                               "1.1.0+1",
				"on version=1.1.0 release=":                         "1.1.0",
				"on version=1.1.0 release= installed=1.0.0":         "1.1.0",
				"on version=1.1.0 release=1 installed=1.1.0+1":      "stays",
				"on version=1.1.0 installed=1.1.0+1":                "1.1.0+2",
				"on version=1.1.0 release=1 installed=1.1.0+2":      `LowerRelease: ...lower than the installed release "2"`,
				"on version=1.1.0 release=1 installed=1.1.0+2 self": "1.1.0+1",
				"on version=1.1.0 release=9 installed=1.1.0+1":      `UnknownRelease: release "9" ...exist are "" (the original), "1", "2"`,
				"on version=1.1.0+nosuch":                           `UnknownRelease: release "nosuch" ...`,
				"on version=1.5.0 release=1":                        "UnknownVersion: ...the versions are 1.0.0, 1.1.0, 1.2.0",
				"on version=1.2.0 installed=1.0.0":                  "NotASuccessor: ...demo.v1.0.0 -> demo-v1.1.0-2 -> demo.v1.2.0; ask for the versions 1.1.0+2, 1.2.0",
				"version=1.2.0 installed=1.0.0":                     "NotASuccessor: ...ask for the versions 1.1.0, 1.2.0",
				"version=1.2.0 installed=1.0.0 self":                "1.2.0",
				"version=1.0.0 installed=1.2.0":                     "NotASuccessor: ...no upgrade path leads to it",

				"version=1.1.0 installed=1.1.0":        "stays",
				"version=1.1.0 installed=1.1.0+2":      "stays",
				"version=1.1.0 installed=1.1.0+3":      "stays",
				"version=1.1.0 installed=1.1.0+1 self": "stays",
				"version=1.1.0+nosuch":                 "1.1.0+2",

				"version=1.1.0 release=1":      "invalid: ...BundleReleaseSupport",
				"on version=1.1 release=1":     "invalid: ...needs an exact version",
				"on release=1":                 "invalid: ...needs an exact version",
				"on version=1.1.0+2 release=1": `invalid: ...names release "2"`,
				"on version=1.1.0 release=01":  "invalid: ...leading zero",
				"on version=1.1.0+1||1.2.0":    "invalid: ...inside a range",
				"v0 version=1.1.0":             "invalid: OLMv0 only follows upgrade edges...",
				"package=dmeo":                 `UnknownPackage: no bundles found for package "dmeo"...demo`,
				"channel=stabel":               "UnknownChannel: ...stable",
				"v0 start=9.9.9":               "UnknownVersion: ...demo.v9.9.9",
			},
		},
		"only the base has the edge": {
			[]string{"stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.1.0+1; 1.1.0+2 deprecated", "fast: 1.1.0+3"},
			map[string]string{
				"on channel=stable installed=1.0.0":         "1.1.0+1",
				"on channel=stable installed=1.1.0":         "1.1.0+1",
				"on installed=1.0.0":                        "1.1.0+3",
				"channel=stable installed=1.0.0":            "1.1.0",
				"on channel=stable installed=1.1.0+2":       "stays",
				"on channel=stable installed=1.1.0+2 self":  "1.0.0 1.1.0+1",
				"channel=stable installed=1.1.0+2":          "stays",
				"on channel=stable installed=1.1.0+3":       "stays",
				"on channel=stable version=1.1.0+2":         "1.1.0+2",
				"on channel=stable version=1.1.0 release=3": "UnknownRelease: ...it is in channels [fast]",
				"v0 channel=stable":                         "NoSingleHead: ...has 3 heads",
			},
		},
		"freshmaker": {
			[]string{"stable: 1.0.0; 1.0.0+0.1.p; 1.0.0+0.2.p skips=1.0.0,1.0.0+0.1.p"},
			map[string]string{
				"installed=1.0.0":                "1.0.0+0.2.p",
				"on version=1.0.0+0.1.p":         "1.0.0+0.1.p",
				"on version=1.0.0 release=0.1.p": "1.0.0+0.1.p",
				"version=1.0.0+0.1.p":            "1.0.0+0.2.p",
			},
		},
		"a range that contains its own version hides no other successor": {
			[]string{"stable: 1.0.0 range=<=1.0.0; 1.0.0+1 deprecated; 1.1.0 replaces=1.0.0+1 deprecated"},
			map[string]string{"on installed=1.0.0+1": "1.1.0"},
		},
		"an edge that leads down": {
			[]string{"stable: 2.0.0; 1.0.0 replaces=2.0.0"},
			map[string]string{"v0 installed=2.0.0": "1.0.0", "installed=2.0.0": "stays", "v0 installed=3.0.0": "stays"},
		},
		"a loop": {
			[]string{"stable: 1.0.0 range=2.0.0; 2.0.0 replaces=1.0.0"},
			map[string]string{"v0 installed=1.0.0": "2.0.0 1.0.0 blocked: ...loop forever"},
		},
	} {
		source := sketch(tc.channels...)
		for words, want := range tc.answers {
			if got := answer(ask(words), source); !matches(got, want) {
				t.Errorf("%s: %s:\n got %s\nwant %s", name, words, got, want)
			}
		}
	}
}

func TestResolveAcrossCatalogs(t *testing.T) {
	named := func(name string, priority int32, channel string) catalog.Source {
		s := sketch(channel)
		s.Name, s.Priority = name, priority
		return s
	}
	low, twin := named("low", 0, "stable: 2.0.0"), named("a-twin", 0, "stable: 3.0.0")
	high, old := named("high", 1, "stable: 1.0.0"), named("old", 2, "stable: 4.0.0 deprecated")
	needy := named("needy", 0, "stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0")
	needy.Catalog.Packages[0].Bundles[2].Requires = []string{"olm.gvk.required"}
	for _, tc := range []struct {
		words, want string
		sources     []catalog.Source
	}{
		{"", "1.0.0", []catalog.Source{low, twin, high}},
		{"version=2.x", "2.0.0", []catalog.Source{low, twin, high}},
		{"", "2.0.0", []catalog.Source{low, old}},
		{"", `Ambiguous: found bundles for package "demo" in multiple catalogs with the same priority [a-twin low]`, []catalog.Source{low, twin}},
		{"on version=2.0.0+1", "UnknownRelease: ...(in catalog low)", []catalog.Source{high, low}},
		{"", "HasDependencies: ...olm.gvk.required", []catalog.Source{needy}},
		{"installed=1.0.0", "1.1.0 blocked: ...olm.gvk.required", []catalog.Source{needy}},
		{"installed=1.0.0", "stays", nil},
		{"installed=1.0.0 version=1.0.0", "stays", nil},
		{"installed=1.0.0 version=2.0.0", "UnknownPackage: ...no catalog", nil},
	} {
		if got := answer(ask(tc.words), tc.sources...); !matches(got, tc.want) {
			t.Errorf("%s: got %s, want %s", tc.words, got, tc.want)
		}
	}
}

// Without releases there is no step beyond upstream, so the resolver must give the literal rule's answer.
func TestResolveAgreesWithTheLiteralRule(t *testing.T) {
	for seed := range uint64(300) {
		generated, _ := catalogtest.Random(rand.New(rand.NewPCG(seed, 2)), true)
		source := catalog.Source{Catalog: generated.Model()}
		pkg := source.Catalog.Packages[0]
		for _, e := range pkg.Channels[0].Entries {
			for _, words := range []string{"v0", "on", ""} {
				req := ask(words + " channel=" + pkg.Channels[0].Name)
				req.Installed = e.Bundle
				res, err := catalog.Resolve(req, source)
				if want := catalogtest.Next(req.OLM, pkg.Channels[0], e.Bundle); err != nil || res.Next != want || len(res.Losers) != len(pkg.Bundles)-1 {
					t.Fatalf("seed %d, %q from %s: got %+v, %v; want %s", seed, words, e.Name, res, err, want.Name)
				}
			}
		}
	}
}

// Each step of a printed route must itself resolve.
func TestRoutesCanBeFollowed(t *testing.T) {
	routes := 0
	for seed := range uint64(200) {
		generated, versions := catalogtest.Random(rand.New(rand.NewPCG(seed, 3)), true)
		source := catalog.Source{Catalog: generated.Model()}
		req := ask("installed=" + versions[0] + " version=" + versions[len(versions)-1])
		req.ReleaseSupport = seed%2 == 0
		_, err := catalog.Resolve(req, source)
		failure, _ := errors.AsType[*catalog.ResolveError](err)
		if failure == nil || failure.Route == nil {
			continue
		}
		routes++
		for _, hop := range failure.Route {
			req.Version = hop.Version.String()
			if res, err := catalog.Resolve(req, source); err != nil || res.Next != hop {
				t.Fatalf("seed %d: the step from %s to %s fails: %v", seed, req.Installed.Name, hop.Name, err)
			}
			req.Installed = hop
		}
	}
	if routes < 20 {
		t.Errorf("only %d routes were tried", routes)
	}
}

// A pin gives the very release that it names, or an error.
func FuzzPin(f *testing.F) {
	for _, seed := range [][2]string{{"1.1.0", "1"}, {"1.1.0+0.1.p", "-"}, {" = v1.1.0", ""}, {">=1.1.0+1", "-"}, {"1.1.0+2 || 1", "-"}, {"1.1.0+01", "01"}} {
		f.Add(seed[0], seed[1])
	}
	source := sketch("stable: 1.0.0; 1.1.0; 1.1.0+1; 1.1.0+2; 1.1.0+0.1.p")
	f.Fuzz(func(t *testing.T, version, pin string) {
		req := ask("on")
		if req.Version = version; pin != "-" {
			req.Release = &pin
		}
		res, err := catalog.Resolve(req, source)
		if err != nil {
			return
		}
		if _, build, ok := strings.Cut(strings.TrimSpace(version), "+"); ok && !strings.ContainsAny(version, "<>~^ \t\n\r\f") {
			pin = build
		}
		if got := res.Next.Version.Release.String(); pin != "-" && got != pin {
			t.Errorf("version %q, release %q gave release %q", version, pin, got)
		}
	})
}

func BenchmarkResolve(b *testing.B) {
	for _, n := range []int{500, 5000} {
		source := catalog.Source{Catalog: catalogtest.Chain(n).Model()}
		b.Run(fmt.Sprint(n, " bundles"), func(b *testing.B) {
			for b.Loop() {
				if _, err := catalog.Resolve(ask("on installed=1.0.0"), source); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOLMv0ListsPutReReleasesFirst(t *testing.T) {
	channel := sketch("stable: 1.0.0; 1.1.0+2 skips=1.0.0; 1.1.0 replaces=1.0.0; 1.1.0+10 skips=1.0.0; 1.2.0").Catalog.Packages[0].Channels[0]
	var got []string
	for _, e := range channel.NewestFirst() {
		got = append(got, e.Bundle.Version.String())
	}
	if want := []string{"1.2.0", "1.1.0+10", "1.1.0+2", "1.1.0", "1.0.0"}; !slices.Equal(got, want) {
		t.Errorf("NewestFirst = %v, want %v", got, want)
	}
	if got := channel.Replacement("demo.v1.0.0"); got.Name != "demo-v1.1.0-10" || channel.Replacement("demo.v1.2.0") != nil {
		t.Errorf("Replacement = %s", got.Name)
	}
}
