package mirror

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
)

func TestFilter(t *testing.T) {
	for name, c := range map[string]struct {
		source    []string
		packages  []string
		config    string
		installed []string
		previous  []string // sketches of the last mirror's channels
		want      string
		findings  string
	}{
		"a package is the head of its default channel": {
			source: []string{"a/stable: 1.0.0; 1.1.0", "a/fast: 1.1.0; 2.0.0", "b/stable: 1.0.0"}, packages: []string{"a"},
			want: "a/stable: 1.1.0 replaces=1.0.0",
		},
		"a package of a configuration is the head of every channel": {
			source: []string{"a/stable: 1.0.0; 1.1.0", "a/fast: 1.1.0; 2.0.0"}, config: "packages: [{name: a}]",
			want: "a/fast: 2.0.0 replaces=1.1.0\na/stable*: 1.1.0 replaces=1.0.0",
		},
		"full keeps every entry as it is": {
			source: []string{"a/stable: 1.0.0; 1.1.0 replaces= skips=1.0.0", "b/stable: 1.0.0"}, config: "full: true",
			want: "a/stable: 1.0.0; 1.1.0 skips=1.0.0\nb/stable: 1.0.0",
		},
		"a pin drops the channels that lack it, and moves the default": {
			source: []string{"a/stable: 2.0.0", "a/beta: 1.0.0; 1.1.0", "a/old: 1.0.0"},
			config: "packages: [{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}]",
			want:   "a/beta: 1.0.0\na/old*: 1.0.0", findings: "note default-channel-moved",
		},
		"defaultChannel is followed": {
			source: []string{"a/stable: 1.0.0", "a/fast: 2.0.0"}, config: "packages: [{name: a, defaultChannel: fast}]",
			want: "a/fast*: 2.0.0\na/stable: 1.0.0",
		},
		"a defaultChannel that is not kept is reported": {
			source: []string{"a/stable: 1.0.0", "a/fast: 2.0.0"},
			config: "packages: [{name: a, defaultChannel: fast, channels: [{name: stable}]}]",
			want:   "a/stable: 1.0.0", findings: "warning default-channel-moved",
		},
		"a listed channel that the package's range empties is reported": {
			source: []string{"a/stable: 2.0.0", "a/old: 1.0.0"},
			config: "packages: [{name: a, minVersion: 2.0.0, channels: [{name: stable}, {name: old}]}]",
			want:   "a/stable: 2.0.0", findings: "warning empty-range",
		},
		"a range holds pre-releases, and a partial maximum its patches": {
			source: []string{"a/stable: 1.0.0; 1.1.0-rc.1; 1.1.5; 1.2.0"}, config: `packages: [{name: a, minVersion: v1.0.1, maxVersion: "1.1"}]`,
			want: "a/stable: 1.1.0-rc.1 replaces=1.0.0; 1.1.5 replaces=1.1.0-rc.1",
		},
		"a pin is its highest release": {
			source: []string{"a/stable: 1.0.0; 1.0.0+2; 1.0.0+10; 1.1.0"}, config: "packages: [{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}]",
			want: "a/stable: 1.0.0+10 replaces=1.0.0+2",
		},
		"a pin that names a release keeps that too": {
			source: []string{"a/stable: 1.0.0; 1.0.0+2; 1.0.0+10"}, config: "packages: [{name: a, minVersion: 1.0.0+2, maxVersion: 1.0.0+2}]",
			want: "a/stable: 1.0.0+2 replaces=1.0.0; 1.0.0+10 replaces=1.0.0+2",
		},
		"versions that only a higher one joins bring it along": {
			source: []string{"a/stable: 1.0.1; 1.0.2 replaces=; 1.0.3 replaces= skips=1.0.1 skips=1.0.2; 1.1.0"},
			config: "packages: [{name: a, maxVersion: 1.0.2}]",
			want:   "a/stable: 1.0.1; 1.0.2; 1.0.3 skips=1.0.1 skips=1.0.2", findings: "warning above-max-version",
		},
		"a skipRange joins versions that a dropped head skipped": {
			source: []string{"a/stable: 1.0.1; 1.0.2 replaces= range=<1.0.2; 1.0.3 replaces= skips=1.0.1 skips=1.0.2"},
			config: "packages: [{name: a, maxVersion: 1.0.2}]",
			want:   "a/stable: 1.0.1; 1.0.2 skips=1.0.1 range=<1.0.2",
		},
		"a path takes the skipRange, and the old replaces becomes a skip": {
			source: []string{"a/stable: 1.0.0; 1.1.0; 1.2.0 range=<1.2.0; 1.3.0"}, installed: []string{"a.v1.0.0"},
			want: "a/stable: 1.0.0; 1.2.0 replaces=1.0.0 skips=1.1.0 range=<1.2.0; 1.3.0 replaces=1.2.0",
		},
		"a path is the shortest, and not the one that OLM takes in the source": {
			source: []string{"a/stable: 1.0.0; 1.1.0; 1.2.0 range=1.0.0; 1.3.0; 1.4.0 range=1.1.0"}, installed: []string{"a.v1.0.0"},
			want: "a/stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.4.0 replaces=1.1.0 skips=1.3.0 range=1.1.0",
		},
		"a bundle that its publisher skips is no step": {
			source:    []string{"a/stable: 1.0.0; 1.1.0; 1.2.0; 1.2.1 replaces=1.0.0; 1.3.0 replaces=1.2.0 skips=1.2.1"},
			installed: []string{"a.v1.0.0"},
			want:      "a/stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0; 1.3.0 replaces=1.2.0 skips=1.2.1",
		},
		"an installed bundle counts in every channel that holds it": {
			source: []string{"a/stable: 1.0.0; 1.1.0", "a/fast: 1.0.0; 2.0.0", "a/next: 3.0.0 range=<3.0.0"}, installed: []string{"a.v1.0.0"},
			want: "a/fast: 1.0.0; 2.0.0 replaces=1.0.0\na/stable*: 1.0.0; 1.1.0 replaces=1.0.0",
		},
		"an installed bundle comes with its highest release": {
			source: []string{"a/stable: 1.0.0; 1.0.0+1; 2.0.0 range=<2.0.0"}, installed: []string{"a.v1.0.0"},
			want: "a/stable: 1.0.0; 1.0.0+1 replaces=1.0.0; 2.0.0 replaces=1.0.0+1 range=<2.0.0",
		},
		"an installed bundle that the source has pruned keeps its path": {
			source: []string{"a/stable: 1.1.0 range=<1.1.0; 1.2.0"}, installed: []string{"a.v1.0.0"},
			want: "a/stable: 1.1.0 range=<1.1.0; 1.2.0 replaces=1.1.0", findings: "warning not-in-source",
		},
		"a bundle that the source strands is kept, and reported": {
			source: []string{"a/stable: 1.0.0; 1.1.0 replaces= skips=1.0.0; 1.2.0 replaces= skips=1.1.0"}, installed: []string{"a.v1.0.0"},
			want: "a/stable: 1.0.0; 1.1.0 skips=1.0.0; 1.2.0 skips=1.1.0", findings: "warning stranded-installation",
		},
		"maxVersion is where an installed bundle ends": {
			source: []string{"a/stable: 1.0.0; 1.1.0; 1.2.0; 2.0.0 range=<2.0.0"}, installed: []string{"a.v1.0.0"},
			config: "packages: [{name: a, minVersion: 1.2.0, maxVersion: 1.2.0}]",
			want:   "a/stable: 1.0.0; 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0",
		},
		"an installed bundle above maxVersion is the head": {
			source: []string{"a/stable: 1.0.0; 1.1.0; 1.2.0"}, installed: []string{"a.v1.1.0"}, config: "packages: [{name: a, maxVersion: 1.0.0}]",
			want: "a/stable: 1.0.0; 1.1.0 replaces=1.0.0", findings: "warning above-max-version",
		},
		"the previous mirror needs only paths, in its own channels": {
			source:   []string{"a/stable: 1.0.0; 1.1.0; 1.2.0 range=<1.2.0; 1.3.0", "a/fast: 1.1.0; 2.0.0"},
			previous: []string{"a/stable: 1.0.0; 1.1.0"},
			want:     "a/stable: 1.2.0 replaces=1.1.0 range=<1.2.0; 1.3.0 replaces=1.2.0",
		},
		"what the source has dropped since the previous mirror is reported": {
			source: []string{"a/stable: 1.0.0"}, previous: []string{"a/stable: 1.0.0", "a/old: 0.1.0", "b/stable: 1.0.0"},
			want: "a/stable: 1.0.0", findings: "warning not-in-source, warning stranded-installation",
		},
		"a provider is OLMv0's first choice, and brings its own": {
			source: []string{"a/stable: 1.0.0 needs=b@<2.0.0", "b/stable: 1.0.0; 1.1.0 needs-api=K; 2.0.0", "b/alpha: 1.9.0",
				"c/stable: 1.0.0 api=K", "d/stable: 1.0.0 api=K"},
			packages: []string{"a"}, want: "a/stable: 1.0.0\nb/stable: 1.1.0 replaces=1.0.0\nc/stable: 1.0.0",
		},
		"a provider that is kept anyway will do": {
			source: []string{"a/stable: 1.0.0 needs-api=K", "c/stable: 1.0.0 api=K", "d/stable: 1.0.0 api=K"}, packages: []string{"a", "d"},
			want: "a/stable: 1.0.0\nd/stable: 1.0.0",
		},
		"one provider meets all requirements on its package": {
			source: []string{"a/stable: 1.0.0 needs=b@>=1.0.0 needs-api=K", "b/stable: 1.0.0 api=K; 2.0.0"}, packages: []string{"a"},
			want: "a/stable: 1.0.0\nb/stable: 1.0.0",
		},
		"a provider is on the replaces chain": {
			source: []string{"a/stable: 1.0.0 needs=b@1.0.0", "b/stable: 1.0.0; 1.1.0; 2.0.0 range=<2.0.0"}, packages: []string{"a", "b"},
			want: "a/stable: 1.0.0\nb/stable: 1.0.0; 2.0.0 replaces=1.0.0 skips=1.1.0 range=<2.0.0",
		},
		"a skipped bundle is no provider": {
			source:   []string{"a/stable: 1.0.0 needs=b@1.0.0 needs=c@1.0.0", "b/stable: 1.0.0; 2.0.0 replaces= skips=1.0.0", "c/stable: 1.0.0"},
			packages: []string{"a"}, want: "a/stable: 1.0.0\nc/stable: 1.0.0", findings: "warning missing-dependency",
		},
		"a head that OLMv0 never selects comes with the one that it does": {
			source: []string{"a/stable: 1.0.0; 1.1.0; 1.2.0 olm.deprecated:={}"}, packages: []string{"a"},
			want: "a/stable: 1.1.0 replaces=1.0.0; 1.2.0 replaces=1.1.0",
		},
		"a CEL rule is reported": {
			source: []string{`a/stable: 1.0.0 olm.constraint:={"cel":{"rule":"true"}}`, "b/stable: 1.0.0"}, packages: []string{"a"},
			want: "a/stable: 1.0.0", findings: "warning dependency-not-evaluated",
		},
	} {
		t.Run(name, func(t *testing.T) {
			source := load(catalogtest.Market(c.source...))
			request := Request{Packages: c.packages, Installed: NewInstallations(source.Catalog)}
			if c.config != "" {
				request.Operators = configOf(c.config).Operators[0]
			}
			for _, name := range c.installed {
				if err := request.Installed.AddBundle(name); err != nil {
					t.Fatal(err)
				}
			}
			request.Installed.AddPrevious(load(catalogtest.Market(c.previous...)).Catalog, func(file string) string { return file })
			got := source.filter(t, request)
			if sketch(got.Catalog) != c.want || got.rules() != c.findings {
				t.Errorf("got\n%s\nwant\n%s\nfindings: %v\nwant: %s", sketch(got.Catalog), c.want, got.found, c.findings)
			}
		})
	}
}

func TestFilterRefuses(t *testing.T) {
	source := load(catalogtest.Market("anvil/stable: 1.0.0; 1.2.0", "forked/stable: 1.0.0; 2.0.0 replaces="))
	for config, want := range map[string]string{
		"packages: [{name: anvl}]":                                                 `imageset.yaml:4: unknown package "anvl"; did you mean "anvil"?`,
		"packages: [{name: anvil, channels: [{name: stabel}]}]":                    `did you mean "stable"?`,
		"packages: [{name: anvil, defaultChannel: Stable}]":                        `did you mean "stable"?`,
		"packages: [{name: anvil, minVersion: 1.1.0, maxVersion: 1.1.0}]":          `has no version 1.1.0; nearest: 1.0.0, 1.2.0`,
		"packages: [{name: anvil, channels: [{name: stable, minVersion: 2.0.0}]}]": `has no version >=2.0.0; nearest: 1.2.0`,
		"packages: [{name: forked}]":                                               `has no single head`,
	} {
		if _, err := Filter(source.Catalog, Request{Operators: configOf(config).Operators[0]}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", config, err, want)
		}
	}
}

func TestOLMv1GetsAPathOfItsOwnAroundADeprecatedBundle(t *testing.T) {
	source := load(catalogtest.Sketch(
		"stable: 1.0.0; 1.1.0 replaces=1.0.0 deprecated; 1.1.1 replaces=1.0.0; 1.2.0 replaces=1.1.0 skips=1.1.1").FS("json"))
	in := NewInstallations(source.Catalog)
	in.install("demo", "stable", "demo.v1.0.0", false)
	want := "demo/stable: 1.0.0; 1.1.0 replaces=1.0.0 deprecated; 1.1.1 replaces=1.0.0; 1.2.0 replaces=1.1.0 skips=1.1.1"
	if got := sketch(source.filter(t, Request{Installed: in}).Catalog); got != want {
		t.Errorf("got %s", got)
	}
}

func TestDeprecationsAndUnknownBlobsStayWithTheirPackage(t *testing.T) {
	c := catalogtest.Sketch("stable: 1.0.0 deprecated; 1.1.0 replaces=1.0.0 deprecated", "old: 1.0.0")
	for _, ref := range []fbc.Reference{{Schema: fbc.SchemaPackage}, {Schema: fbc.SchemaChannel, Name: "old"}, {Schema: fbc.SchemaChannel, Name: "stable"}} {
		c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: ref, Message: "gone"})
	}
	files := c.FS("json")
	files["more.json"] = &fstest.MapFile{Data: []byte(`{"schema":"x","package":"demo","name":"ours"}
		{"schema":"x","package":"other","name":"theirs"} {"schema":"x","name":"nobody's"}`)}
	got := load(files).filter(t, Request{Packages: []string{"demo"}})
	pkg := got.Packages[0]
	if pkg.Deprecation == "" || pkg.Channels[0].Deprecation == "" || pkg.Bundles[0].Deprecation == "" {
		t.Errorf("a deprecation is lost: %+v", pkg)
	}
	var unknown []string
	for _, blob := range got.blobs {
		if blob.Schema == "x" {
			unknown = append(unknown, blob.Name)
		}
	}
	if got := strings.Join(unknown, ", "); got != "ours, nobody's" {
		t.Errorf("the unknown blobs are %s", got)
	}
}
