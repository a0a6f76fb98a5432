package mirror

import (
	"fmt"
	"strings"
	"testing"

	"github.com/purser/purser/internal/olm/catalogtest"
	"github.com/purser/purser/internal/olm/cluster"
)

func subscription(pkg, spec, status string) string {
	return fmt.Sprintf("---\n{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {namespace: ns, name: %s}, "+
		"spec: {name: %[1]s, source: s, sourceNamespace: g, %s}, status: {%s}}\n", pkg, spec, status)
}

func csv(name, version string) string {
	return fmt.Sprintf("---\n{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {namespace: ns, name: %s}, "+
		"spec: {version: %s}}\n", name, version)
}

func extension(filter, status string) string {
	return fmt.Sprintf("---\n{apiVersion: olm.operatorframework.io/v1, kind: ClusterExtension, metadata: {name: e}, "+
		"spec: {source: {sourceType: Catalog, catalog: {packageName: a, %s}}}, status: {%s}}\n", filter, status)
}

func installedOn(source fixture, clusters ...string) *Installations {
	var states []*cluster.State
	for _, text := range clusters {
		states = append(states, must(cluster.Read(strings.NewReader(text), "-")))
	}
	in := NewInstallations(source.Catalog)
	return must(in, in.AddClusters(states...))
}

func TestWhatClustersNeed(t *testing.T) {
	source := load(catalogtest.Market("a/stable: 1.0.0; 1.1.0; 1.2.0 range=<1.2.0", "a/fast: 1.0.0; 2.0.0 range=<2.0.0"))
	const atOne = "installedCSV: a.v1.0.0"
	for name, c := range map[string]struct {
		clusters       []string
		want, findings string
	}{
		"a Subscription's channel": {[]string{subscription("a", "channel: fast", atOne) + csv("a.v1.0.0", "1.0.0")},
			"fast: 1.0.0 2.0.0", "note default-channel-moved"},
		"a Subscription with no channel": {[]string{subscription("a", "", atOne)}, "fast: 1.0.0 2.0.0; stable: 1.0.0 1.2.0", ""},
		"a CSV with no Subscription":     {[]string{csv("a.v1.1.0", "1.1.0") + csv("packageserver", "0.0.1")}, "stable: 1.1.0 1.2.0", ""},
		"two clusters with the same names": {
			[]string{subscription("a", "channel: stable", atOne), subscription("a", "channel: stable", "installedCSV: a.v1.1.0")},
			"stable: 1.0.0 1.1.0 1.2.0", ""},
		"one cluster in two files": {[]string{csv("a.v1.0.0", "1.0.0"), subscription("a", "channel: stable", atOne)}, "stable: 1.0.0 1.2.0", ""},
		"a Subscription that has just changed its channel": {[]string{subscription("a", "channel: fast", "installedCSV: a.v1.1.0")},
			"fast: 2.0.0; stable: 1.1.0", "note default-channel-moved"},
		"a Subscription that has installed nothing": {[]string{subscription("a", "channel: stable", "")}, "stable: 1.2.0", ""},
		"a startingCSV":                  {[]string{subscription("a", "channel: stable, startingCSV: a.v1.1.0", "")}, "stable: 1.1.0 1.2.0", ""},
		"a plan that waits for approval": {[]string{subscription("a", "channel: stable", atOne+", currentCSV: a.v1.1.0")}, "stable: 1.0.0 1.1.0 1.2.0", ""},
		"a pruned CSV has its version": {[]string{subscription("a", "channel: stable", "installedCSV: ancient") + csv("ancient", "0.1.0")},
			"stable: 1.2.0", "warning not-in-source"},
		"a channel that is gone": {[]string{subscription("a", "channel: old", atOne)}, "stable: 1.0.0", "warning stranded-installation"},
		"a package that its catalog has lost": {[]string{subscription("a", "channel: stable", "") + subscription("b", "", "")},
			"stable: 1.2.0", "warning not-in-source"},
		"a package of another catalog": {[]string{subscription("a", "channel: stable", "") + csv("b.v1.0.0", "1.0.0")},
			"stable: 1.2.0", "note not-in-source"},
		"an extension": {[]string{extension("channels: [stable]", "install: {bundle: {name: a.v1.0.0, version: 1.0.0}}")},
			"stable: 1.0.0 1.2.0", ""},
		"an extension with a version": {[]string{extension("channels: [stable], version: 1.1.x", "install: {bundle: {name: a.v1.0.0, version: 1.0.0}}")},
			"stable: 1.0.0 1.1.0 1.2.0", ""},
		"an extension whose version the source lacks": {[]string{extension("version: 9.0.0", "")}, "stable: 1.2.0", "warning stranded-installation"},
		"an extension that has installed nothing":     {[]string{extension("", "")}, "fast: 2.0.0", "note default-channel-moved"},
	} {
		t.Run(name, func(t *testing.T) {
			got := source.filter(t, Request{Installed: installedOn(source, c.clusters...)})
			var channels []string
			for _, channel := range got.Packages[0].Channels {
				text := channel.Name + ":"
				for _, e := range channel.Entries {
					text += " " + e.Bundle.Version.String()
				}
				channels = append(channels, text)
			}
			if text := strings.Join(channels, "; "); text != c.want || got.rules() != c.findings {
				t.Errorf("got %s, want %s\nfindings: %v\nwant: %s", text, c.want, got.found, c.findings)
			}
		})
	}
}

func TestAnExtensionKeepsTheChannelThatHasItsUpgrade(t *testing.T) {
	source := load(catalogtest.Market("a/new: 2.0.0", "a/old: 1.0.0", "a/way: 2.0.0 range=<2.0.0"))
	in := installedOn(source, extension("version: 2.0.0", "install: {bundle: {name: a.v1.0.0, version: 1.0.0}}"))
	got := source.filter(t, Request{Installed: in})
	if path, err := in.list[0].resolveIn(got.Catalog); err != nil || len(path) != 1 {
		t.Errorf("it upgrades by way of %v: %v\n%s", path, err, sketch(got.Catalog))
	}
}

func TestAForbiddenListIsRefused(t *testing.T) {
	state := &cluster.State{Gaps: []cluster.Gap{{Kind: cluster.Subscriptions, Forbidden: true}}}
	if err := NewInstallations(load(catalogtest.Market("a/stable: 1.0.0")).Catalog).AddClusters(state); err == nil {
		t.Error("a cluster whose Subscriptions are not known passes for one that has none")
	}
}

// Version 1 of a works only with version 1 of b, and its head only with the head of b, which is two steps away.
// So the shortcut from a's first version to its head can never be taken.
func TestOperatorsThatRequireEachOtherKeepTheStepsThatFit(t *testing.T) {
	source := load(catalogtest.Market(
		"a/stable: 1.0.0 needs=b@1.0.0; 2.0.0 needs=b@2.0.0; 2.1.0 needs=b@2.0.0; 3.0.0 range=<3.0.0 needs=b@3.0.0",
		"b/stable: 1.0.0; 2.0.0; 3.0.0"))
	in := installedOn(source, subscription("a", "channel: stable", "installedCSV: a.v1.0.0")+subscription("b", "channel: stable", "installedCSV: b.v1.0.0"))
	got := source.filter(t, Request{Installed: in})
	if end := strings.Join(resolve(in.namespaces[0], asCatalog(got.Catalog)).Settled(), " "); end != "a.v3.0.0 b.v3.0.0" {
		t.Errorf("the namespace ends on %s:\n%s", end, sketch(got.Catalog))
	}
	if got.summary.Counts.Bundles != 6 || got.rules() != "" {
		t.Errorf("got\n%s\n%v", sketch(got.Catalog), got.found)
	}
}

func TestAnInstallThatSlidesDownItsChannelStillResolves(t *testing.T) {
	source := load(catalogtest.Market("a/stable: 1.0.0; 1.1.0; 1.2.0 range=<1.2.0 needs-api=Absent"))
	in := installedOn(source, subscription("a", "channel: stable", ""))
	got := source.filter(t, Request{Installed: in})
	if end := strings.Join(resolve(in.namespaces[0], asCatalog(got.Catalog)).Settled(), " "); end != "a.v1.1.0" {
		t.Errorf("the namespace ends on %q:\n%s", end, sketch(got.Catalog))
	}
}
