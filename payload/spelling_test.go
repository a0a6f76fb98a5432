package payload

import (
	"errors"
	"strings"
	"testing"

	"github.com/purser/purser/manifest"
)

func TestMisspeltInstallConfigKeys(t *testing.T) {
	for text, want := range map[string]string{
		"capabilites: {}\n": `did you mean "capabilities"`,
		"capabilities:\n  baselineCapabilitiesSet: None\n":           `did you mean "baselineCapabilitySet"`,
		"fips: true\nCapabilities:\n  baselinecapabilityset: None\n": "",
	} {
		err := new(Target).UseInstallConfig("c.yaml", strings.NewReader(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestMisspeltObjectKeys(t *testing.T) {
	for spec, want := range map[string]string{
		"{overides: []}":        `did you mean "overrides"`,
		"{featureSets: x}":      `did you mean "featureSet"`,
		"{channel: stable-4.9}": "",
	} {
		text := "apiVersion: config.openshift.io/v1\nkind: Config\nmetadata: {name: c}\nspec: " + spec
		file, err := manifest.Read("c.yaml", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		var target Target
		m := file.Manifests[0]
		err = errors.Join(target.UseClusterVersion(m), target.UseFeatureGate(m, ""))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}
