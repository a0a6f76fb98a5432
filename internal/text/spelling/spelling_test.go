package spelling_test

import (
	"strings"
	"testing"

	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/text/spelling"
)

func TestCheck(t *testing.T) {
	install, gate, version := spelling.InstallConfig, spelling.OfKind["FeatureGate"], spelling.OfKind["ClusterVersion"]
	mirrors := spelling.Mirrors("imageDigestMirrors")
	for _, c := range []struct {
		keys        spelling.Keys
		text, meant string
	}{
		{install, "capabilitys: {}", "capabilities"},
		{install, "Capabilities: {additionalCapabilities: []}", "additionalEnabledCapabilities"},
		{install, "fips: true\nfeatureset: x\nCapabilities: {baselinecapabilityset: None}", ""},
		{gate, "sepc: {}", "spec"},
		{gate, "spec: {featureset: x}", "featureSet"},
		{gate, "status: {featureGates: [{version: a}, {enabeld: []}]}", "enabled"},
		{gate, "status: {featureGates: [{enabled: [{naem: A}]}]}", "name"},
		{gate, "status: {conditions: [], featureGates: [{enabled: [{name: A, since: b}], disabled: null}]}", ""},
		{version, "spec: {overrides: [{unmanged: true}]}", "unmanaged"},
		{version, "spec: {capabilities: {baselineCapabilitiesSet: None}}", "baselineCapabilitySet"},
		{version, "spec: {channel: a, clusterID: b, upstream: c, desiredUpdate: {}, signatureStores: []}", ""},
		{version, "status: {history: [{state: a}], capabilities: {knownCapabilities: []}}", ""},
		{mirrors, "spec: {imageDigestMirror: []}", "imageDigestMirrors"},
		{mirrors, "spec: {imageDigestMirrors: [{source: a, mirror: [b]}]}", "mirrors"},
		{mirrors, "status: {}\nspec: {imageDigestMirrors: [{source: a, mirrors: [b], mirrorSourcePolicy: c}]}", ""},
	} {
		doc, err := document.One("f", strings.NewReader(c.text))
		if err != nil {
			t.Fatal(err)
		}
		err = c.keys.Check(doc)
		if (err == nil) != (c.meant == "") || err != nil && !strings.HasSuffix(err.Error(), `did you mean "`+c.meant+`"?`) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.meant)
		}
	}
}
