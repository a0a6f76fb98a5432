package imageset

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/catalogtest"
)

const header = "kind: ImageSetConfiguration\nmirror:\n  operators:\n"

func read(text string) (*Config, error) {
	doc, err := document.One("isc.yaml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return Read(doc)
}

func TestWhatOcMirrorRefusesInAConfiguration(t *testing.T) {
	pkg := func(text string) string { return header + "  - catalog: c\n    packages:\n    - " + text + "\n" }
	for text, want := range map[string]string{
		pkg("name: a"):                     "",
		pkg("{Name: a, minversion: v1.2}"): "",
		"apiVersion: any\narchiveSize: 4\n" + header + "  - {catalog: c, skipDependencies: true, platforms: []}\n  helm: {}\n": "",
		header + "  - {catalog: c}\n  - {catalog: c, targetTag: other}\n":                                                      "",

		"mirror: {}\n":                                                                `isc.yaml:1: kind is ""`,
		"storageConfig: {}\n" + pkg("name: a"):                                        "isc.yaml:1: storageConfig is a key of oc-mirror v1",
		pkg("name: a\n      chanels: []"):                                             `isc.yaml:7: unknown key "chanels"; did you mean "channels"?`,
		pkg("name: a\n      bundles: []"):                                             `isc.yaml:7: unknown key "bundles"`,
		pkg("name: a\n      name: b"):                                                 `isc.yaml:7: the key "name" repeats`,
		pkg("name: a\n    - name: a"):                                                 `isc.yaml:7: package "a" is also listed at line 6`,
		pkg("{name: a, channels: [{name: s}, {name: s}]}"):                            `channel "s" is also listed`,
		header + "  - {catalog: r/c:1}\n  - {catalog: r/c:2, targetTag: '1'}\n":       `isc.yaml:5: catalog "r/c:1" is also listed`,
		pkg("{name: ''}"):                                                             "the package has no name",
		pkg("{name: a, minVersion: latest}"):                                          `minVersion "latest" is not a valid semantic version`,
		pkg("name: a\n      maxVersion: 4.10"):                                        "isc.yaml:7: mirror.operators.0.packages.0.maxVersion is a number",
		pkg("{name: a, minVersion: 1.0.0, channels: [{name: s, maxVersion: 2.0.0}]}"): "both package",
		pkg("{name: a, minVersion: 1.0.0}") + "    full: true\n":                      `cannot be combined with "full: true"`,
	} {
		got := ""
		if config, err := read(text); err != nil {
			got = err.Error()
		} else {
			for _, p := range config.Problems {
				got += fmt.Sprintf("%s: %s\n", p.Pos, p.Message)
			}
		}
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%sgot %q, want %q", text, got, want)
		}
	}
}

func TestPick(t *testing.T) {
	config, err := read(header + "  - {catalog: r/a:1}\n  - {catalog: r/b:1, targetTag: x}\n  - {catalog: r/b:1, targetCatalog: other}\n")
	if err != nil {
		t.Fatal(err)
	}
	for ref, want := range map[string]int{"r/a:1": 0, "r/b:x": 1, "other": 2} {
		if got, err := config.Pick(ref); got != config.Operators[want] {
			t.Errorf("%s: got %v, %v", ref, got, err)
		}
	}
	for _, ref := range []string{"", "r/b:1"} {
		if _, err := config.Pick(ref); !errors.Is(err, ErrSeveral) {
			t.Errorf("%q: got %v", ref, err)
		}
	}
}

// describe gives "stable(1.0.0 1.1.0) bundles(1.0.0 1.1.0)", or the refusals.
func describe(f *Filtered) string {
	var words []string
	for _, r := range f.Refusals {
		words = append(words, cmp.Or(r.Detail, []string{"", "default gone", "override gone", "default emptied", "no such version"}[r.Cause]))
	}
	if len(words) > 0 {
		return strings.Join(words, ", ")
	}
	for _, c := range f.Channels {
		var versions []string
		for _, e := range c.Entries {
			versions = append(versions, e.Bundle.Version.String())
		}
		words = append(words, fmt.Sprint(c.Name, versions))
	}
	var versions []string
	for _, b := range f.Bundles {
		versions = append(versions, b.Version.String())
	}
	words = append(words, fmt.Sprint("bundles", versions))
	if len(f.Draws) > 0 {
		words = append(words, "at random")
	}
	return strings.Join(words, " ")
}

func TestPredict(t *testing.T) {
	two := []string{"a/s: 1.0.0; 1.1.0; 1.2.0", "a/f: 1.2.0 replaces=1.1.0; 2.0.0"}
	one := func(entries string) []string { return []string{"a/s: " + entries} }
	for name, c := range map[string]struct {
		source      []string
		entry, want string
	}{
		"full with no packages copies even a broken catalog": {one("1.0.0; 2.0.0 replaces="), "full: true", "s[1.0.0 2.0.0] bundles[1.0.0 2.0.0]"},
		"no packages means every one":                        {append(one("1.0.0"), "b/s: 2.0.0"), "", "s[1.0.0] bundles[1.0.0]; s[2.0.0] bundles[2.0.0]"},
		"no channels means every one":                        {two, "packages: [{name: a}]", "f[2.0.0] s[1.2.0] bundles[1.2.0 2.0.0]"},
		"a name that matches nothing is no error": {two, "packages: [{name: a, channels: [{name: s}, {name: x}]}, {name: x}]",
			"s[1.2.0] bundles[1.2.0]"},
		"every version must be strict": {one("1.0; 1.1.0"), "packages: [{name: a}]", `the version of bundle "a.v1.0" is invalid`},
		"the default must be listed":   {two, "packages: [{name: a, channels: [{name: f}]}]", "default gone"},
		"so must its override":         {two, "packages: [{name: a, defaultChannel: f, channels: [{name: s}]}]", "override gone"},
		"an override that is listed":   {two, "packages: [{name: a, defaultChannel: f, channels: [{name: f}]}]", "f[2.0.0] bundles[2.0.0]"},
		"full keeps every entry": {two, "full: true, packages: [{name: a, channels: [{name: s}]}]",
			"s[1.0.0 1.1.0 1.2.0] bundles[1.0.0 1.1.0 1.2.0]"},
		"the head need not be the highest": {one("2.0.0; 1.0.0"), "packages: [{name: a}]", "s[1.0.0] bundles[1.0.0]"},
		"a skipRange makes no head":        {one("1.0.0; 2.0.0 replaces= range=<2.0.0"), "packages: [{name: a}]", "has no single head"},
		"a pin leaves a channel empty":     {two, "packages: [{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}]", "f[] s[1.0.0] bundles[1.0.0]"},
		"a pin must exist":                 {one("1.0.0"), "packages: [{name: a, minVersion: 3.0.0, maxVersion: 3.0.0}]", "no such version"},
		"a pin does not look at the graph": {one("1.0.0; 2.0.0 replaces="), "packages: [{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}]",
			"s[1.0.0] bundles[1.0.0]"},
		"a pin draws among releases": {one("1.0.0; 1.0.0+1"), "packages: [{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}]", "at random"},
		"bounds in other words are a range": {one("1.0.0; 1.0.0+1; 2.0.0"), "packages: [{name: a, minVersion: v1.0.0, maxVersion: 1.0.0}]",
			"s[1.0.0 1.0.0+1] bundles[1.0.0 1.0.0+1]"},
		"a range cuts the chain": {one("1.0.0; 1.1.0; 1.2.0; 1.3.0"), "packages: [{name: a, minVersion: 1.1.0, maxVersion: 1.2.0}]",
			"s[1.1.0 1.2.0] bundles[1.1.0 1.2.0]"},
		"links out of range stay between others": {one("1.1.0; 0.5.0; 1.2.0"), "packages: [{name: a, minVersion: 1.0.0}]",
			"s[1.1.0 0.5.0 1.2.0] bundles[0.5.0 1.1.0 1.2.0]"},
		"only skips in range stay": {one("1.0.0; 1.1.0 replaces=; 1.2.0 replaces= skips=1.0.0 skips=1.1.0"), "packages: [{name: a, minVersion: 1.1.0}]",
			"s[1.1.0 1.2.0] bundles[1.1.0 1.2.0]"},
		"a version above the maximum stays if it alone skips one in range": {one("1.0.0; 1.1.0 replaces= skips=1.0.0; 1.2.0 skips=1.0.0"),
			"packages: [{name: a, maxVersion: 1.0.0}]", "s[1.0.0 1.1.0] bundles[1.0.0 1.1.0]"},
		"a pre-release needs a bound that is one": {one("1.19.0-x"), "packages: [{name: a, minVersion: 0.0.1}]", "default emptied"},
		"with such a bound it matches":            {one("1.19.0-x"), "packages: [{name: a, minVersion: 0.0.1-0}]", "s[1.19.0-x] bundles[1.19.0-x]"},
		"a channel with nothing in range goes":    {two, "packages: [{name: a, maxVersion: 1.0.0}]", "s[1.0.0] bundles[1.0.0]"},
		"but not the original default":            {two, "packages: [{name: a, defaultChannel: f, minVersion: 2.0.0}]", "default emptied"},
		"a name on the chain is kept without an entry": {two, "packages: [{name: a, defaultChannel: f, channels: [{name: f, minVersion: 1.1.0}]}]",
			"f[1.2.0 2.0.0] bundles[1.1.0 1.2.0 2.0.0]"},
		"and may leave its channel empty": {two, "packages: [{name: a, maxVersion: 1.1.0}]", "f[] s[1.0.0 1.1.0] bundles[1.0.0 1.1.0]"},
		"a repeated entry":                {one("1.0.0; 1.0.0 replaces="), "packages: [{name: a}]", "twice"},
		"an edge to itself":               {one("1.0.0 skips=1.0.0; 2.0.0"), "packages: [{name: a}]", "to itself"},
		"no head":                         {one("1.0.0 replaces=2.0.0; 2.0.0"), "packages: [{name: a}]", "has no single head"},
		"a cycle":                         {one("1.0.0 replaces=2.0.0; 2.0.0; 3.0.0"), "packages: [{name: a, minVersion: 1.0.0}]", "has a cycle"},
	} {
		t.Run(name, func(t *testing.T) {
			source, err := catalog.Load(catalogtest.Market(c.source...))
			config, configErr := read(header + "  - {catalog: c, " + c.entry + "}\n")
			if err := cmp.Or(err, configErr); err != nil {
				t.Fatal(err)
			}
			var packages []string
			for _, f := range Predict(source, config.Operators[0]).Packages {
				packages = append(packages, describe(f))
			}
			got := strings.Join(packages, "; ")
			if whole := strings.Contains(c.want, "["); whole && got != c.want || !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAChannelWithNoEntriesIsRefused(t *testing.T) {
	if _, problem := replacesChain(&catalog.Channel{}); problem != "has no entries" {
		t.Errorf("got %q", problem)
	}
}

func TestKeptEntriesAreNotEdited(t *testing.T) {
	source := catalogtest.Sketch("stable: 1.0.0; 1.1.0; 1.2.0 replaces=1.1.0 skips=1.0.0 range=<1.2.0").Model()
	if got := Predict(source, &Operators{}).Packages[0].Channels[0].Entries; len(got) != 1 || got[0] != source.Packages[0].Channels[0].Entries[2] {
		t.Errorf("got %+v", got)
	}
}
