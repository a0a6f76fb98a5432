package mirror

import (
	"slices"
	"strings"
	"testing"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/fbc"
)

func (f fixture) check(t *testing.T, entry string, in *Installations) outcome {
	t.Helper()
	config := configOf(entry)
	return f.carryOut(t, Check(f.Catalog, config, config.Operators[0], in))
}

func TestCheck(t *testing.T) {
	source := load(catalogtest.Market(
		"a/stable: 1.0.0; 1.1.0; 1.2.0", "a/fast: 1.2.0 replaces=1.1.0; 2.0.0",
		"above/stable: 1.0.0 needs=needy@1.0.0",
		"both/stable: 1.0.0 needs=a@<2.0.0 needs=either@>=1.0.0",
		"either/stable: 1.0.0 needs=a@<2.0.0; 2.0.0 needs=a@>=2.0.0",
		"forked/stable: 1.0.0; 2.0.0 replaces=",
		"needy/stable: 1.0.0 needs=a@<1.2.0",
		"orphan/stable: 1.0.0 needs=elsewhere@1.0.0",
		"pre/stable: 1.19.0-x",
		"rebuilt/stable: 1.0.0; 1.0.0+1", "rebuilt/old: 1.0.0",
		"skippy/stable: 1.0.0; 1.1.0 replaces= skips=1.0.0",
	))
	on := func(channel, version string) string {
		return subscription("a", "channel: "+channel, "installedCSV: a.v"+version)
	}
	for name, c := range map[string]struct{ packages, cluster, findings, says string }{
		"heads only is valid": {packages: "{name: a}", cluster: on("stable", "1.1.0")},
		"a pin leaves other channels empty": {packages: "{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}",
			findings: "error invalid-result", says: `channel "fast" of package "a" has no entries`},
		"a pin that every channel has": {packages: "{name: a, minVersion: 1.2.0, maxVersion: 1.2.0}"},
		"a maximum leaves a channel empty": {packages: "{name: a, maxVersion: 1.1.0}",
			findings: "error invalid-result", says: `channel "fast" of package "a" has no entries`},
		"a minimum keeps a bundle that is in no channel": {packages: "{name: a, defaultChannel: fast, channels: [{name: fast, minVersion: 1.1.0}]}",
			findings: "error invalid-result", says: `"a.v1.1.0" is in no channel`},
		"a minimum empties the default": {packages: "{name: a, minVersion: 2.0.0}", findings: "error dead-default-channel", says: "nearest: 1.2.0"},
		"the default is not listed":     {packages: "{name: a, channels: [{name: fast}]}", findings: "error dead-default-channel", says: `"stable"`},
		"the override is not listed": {packages: "{name: a, defaultChannel: fast, channels: [{name: stable}]}",
			findings: "error dead-default-channel", says: `defaultChannel "fast"`},
		"a new default is emptied": {packages: "{name: a, defaultChannel: fast, maxVersion: 1.0.0}",
			findings: "error dead-default-channel", says: "leaves the catalog invalid"},
		"a listed channel is emptied": {packages: "{name: a, channels: [{name: stable}, {name: fast, minVersion: 3.0.0}]}",
			findings: "warning empty-range", says: "nearest: 2.0.0"},
		"a range misses pre-releases": {packages: "{name: pre, minVersion: 0.0.1}", findings: "error dead-default-channel", says: "only if a bound is one"},
		"a package matches nothing":   {packages: "{name: a}, {name: neady}", findings: "error unknown-name", says: `did you mean "needy"?`},
		"a channel matches nothing": {packages: "{name: a, channels: [{name: stable}, {name: fest}]}",
			findings: "error unknown-name", says: `did you mean "fast"?`},
		"a pin matches nothing":    {packages: "{name: a, minVersion: 1.5.0, maxVersion: 1.5.0}", findings: "error unknown-name", says: "1.2.0, 2.0.0"},
		"the source has two heads": {packages: "{name: forked}", findings: "error invalid-result", says: "no single head"},
		"a release is drawn": {packages: "{name: rebuilt, minVersion: 1.0.0, maxVersion: 1.0.0}",
			findings: "warning random-release", says: "in some runs the catalog is invalid"},
		"a version above the maximum stays": {packages: "{name: skippy, maxVersion: 1.0.0}", findings: "warning above-max-version", says: "skippy.v1.1.0"},
		"a dependency is not followed":      {packages: "{name: needy}", findings: "error missing-dependency", says: `requires package "a"`},
		"a dependency is cut away":          {packages: "{name: needy}, {name: a}", findings: "error missing-dependency"},
		"a dependency is kept":              {packages: "{name: needy}, {name: a, channels: [{name: stable, minVersion: 1.1.0}]}"},
		"a dependency of another catalog":   {packages: "{name: orphan}", findings: "warning missing-dependency"},
		"heads only strands":                {packages: "{name: a}", cluster: on("stable", "1.0.0"), findings: "error stranded-installation", says: "from a.v1.0.0"},
		"a minimum serves":                  {packages: "{name: a, channels: [{name: stable, minVersion: 1.0.0}]}", cluster: on("stable", "1.0.0")},
		"a channel is left out": {packages: "{name: a, channels: [{name: stable}]}", cluster: on("fast", "2.0.0"),
			findings: "error stranded-installation", says: `channel "fast"`},
		"a package is left out": {packages: "{name: pre}", cluster: on("fast", "2.0.0"), findings: "error stranded-installation", says: `package "a"`},
		"the cluster is ahead": {packages: "{name: a, channels: [{name: stable, maxVersion: 1.1.0}]}", cluster: on("stable", "1.2.0"),
			findings: "warning stranded-installation", says: "gets no upgrade"},
		"the providers do not fit each other": {packages: "{name: a}, {name: both}, {name: either}",
			findings: "error missing-dependency", says: "all requirements of both.v1.0.0 together"},
		"the providers fit":                  {packages: "{name: a}, {name: both}, {name: either, minVersion: 1.0.0}"},
		"a provider's lack is reported once": {packages: "{name: above}, {name: needy}", findings: "error missing-dependency", says: "needy.v1.0.0 requires"},
		"an extension's range is cut away": {packages: "{name: a}",
			cluster:  extension("channels: [stable], version: 1.1.x", "install: {bundle: {name: a.v1.1.0, version: 1.1.0}}"),
			findings: "error stranded-installation", says: "acceptable to a.v1.1.0 (ClusterExtension e)"},
		"a new extension's version is cut away": {packages: "{name: a}", cluster: extension("version: 1.1.0", ""),
			findings: "error stranded-installation", says: "acceptable to ClusterExtension e"},
		"a new extension's version is in another channel": {packages: "{name: a, defaultChannel: fast, channels: [{name: fast, minVersion: 1.2.0}]}",
			cluster: extension("version: 1.2.0", "")},
		"the source lacks an extension's version": {packages: "{name: a}", cluster: extension("version: 9.0.0", ""),
			findings: "warning stranded-installation", says: "even the source has no bundle"},
		"a startingCSV is cut away": {packages: "{name: a}", cluster: subscription("a", "channel: stable, startingCSV: a.v1.1.0", ""),
			findings: "error stranded-installation", says: "acceptable to a.v1.1.0"},
		"a new Subscription follows the new default": {packages: "{name: a, defaultChannel: fast, channels: [{name: fast}]}",
			cluster: subscription("a", "", "")},
		"an empty channel is reported once": {packages: "{name: a, minVersion: 1.0.0, maxVersion: 1.0.0}",
			cluster: subscription("a", "", ""), findings: "error invalid-result"},
		"the source strands too": {packages: "{name: a}", cluster: on("fast", "1.0.0"), findings: "warning stranded-installation", says: "even the source"},
	} {
		t.Run(name, func(t *testing.T) {
			var in *Installations
			if c.cluster != "" {
				in = installedOn(source, c.cluster)
			}
			got := source.check(t, "packages: ["+c.packages+"]", in)
			says := func(f diag.Finding) bool { return strings.Contains(f.Message, c.says) }
			if got.rules() != c.findings || c.says != "" && !slices.ContainsFunc(got.found, says) {
				t.Errorf("got %v\nwant %s, saying %s", got.found, c.findings, c.says)
			}
			for _, f := range got.found {
				if f.Pos != (diag.Pos{File: "imageset.yaml", Line: 4}) || f.Remedy == "" {
					t.Errorf("not at the configuration's line, or with no remedy: %v", f)
				}
			}
		})
	}
}

func TestTheDeprecationOfAnEmptiedChannelStaysBehind(t *testing.T) {
	c := catalogtest.Sketch("stable: 1.0.0 deprecated; 2.0.0 replaces=1.0.0", "old: 1.0.0")
	c.Deprecations = append(c.Deprecations, fbc.Deprecation{Reference: fbc.Reference{Schema: fbc.SchemaChannel, Name: "old"}, Message: "gone"})
	source := load(c.FS("json"))
	if got := source.check(t, "packages: [{name: demo, channels: [{name: stable}]}]", nil); got.rules() != "" {
		t.Errorf("for a channel that is not listed: %v", got.found)
	}
	if got := source.check(t, "packages: [{name: demo, minVersion: 2.0.0}]", nil); got.rules() != "error invalid-result" {
		t.Errorf("for a channel that is emptied: %v", got.found)
	}
}

func TestImagesAndMetadata(t *testing.T) {
	digest := "registry.example/demo@sha256:" + strings.Repeat("0a", 32)
	c := catalogtest.Sketch("stable: 1.0.0; 2.0.0 replaces=1.0.0; 3.0.0 replaces=2.0.0")
	c.AddProperty("2.0.0", fbc.TypeCSVMetadata, "{}")
	c.Bundles[0].RelatedImages = []fbc.RelatedImage{{Image: "registry.example/tool:v1"}}
	c.Bundles[1].Image, c.Bundles[1].RelatedImages = digest, []fbc.RelatedImage{{Image: digest}}
	c.Bundles[2].Image, c.Bundles[2].RelatedImages = digest, []fbc.RelatedImage{{Image: digest}, {Image: "oci:///tool"}}
	for version, want := range map[string]string{
		"1.0.0": "registry.example/tool:v1: note image-by-tag, warning image-not-copied, warning head-without-metadata",
		"2.0.0": digest + ": ",
		"3.0.0": "oci:///tool " + digest + ": error invalid-result, note image-by-tag, error image-not-copied",
	} {
		got := load(c.FS("json")).check(t, "packages: [{name: demo, minVersion: "+version+", maxVersion: "+version+"}]", nil)
		var rules []string
		for _, f := range got.found {
			rules = append(rules, string(f.Severity)+" "+f.Rule)
		}
		if text := strings.Join(got.summary.Images, " ") + ": " + strings.Join(rules, ", "); text != want {
			t.Errorf("%s: got %s\nwant %s", version, text, want)
		}
	}
}
